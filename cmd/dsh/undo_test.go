package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

func TestUndoAsksAtTheTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.model.Will(calling("write", map[string]any{"file_path": "new.txt", "content": "red \x1b[31m"}), mockmodel.Reply{Text: "done"})
	u.run(0, "write it")
	for _, answer := range []struct {
		keys   string
		status int
	}{{"\x03", 130}, {"\r", 0}, {"y\r", 0}} {
		if !exists(filepath.Join(u.dir, "new.txt")) {
			t.Fatal("the file was removed without a yes")
		}
		term := u.terminal("session", "undo")
		term.expect(`-red \x1b[31m`)
		term.expect("Undo turn 1? [y/N]")
		term.send(answer.keys)
		term.exits(answer.status)
	}
	if exists(filepath.Join(u.dir, "new.txt")) {
		t.Error("the file is still there")
	}
}

func TestAPreviewOfUndoLeavesTheLogAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.model.Will(calling("run_code", map[string]any{"code": "await tools.write({file_path: 'a', content: 'a'})"}), mockmodel.Reply{Text: "done"})
	u.run(0, "write it")
	_, before := u.onlyLog()
	u.run(0, "session", "undo", "--dry-run")
	u.fails(2, []string{"session", "undo"}, "pass --yes")
	if _, after := u.onlyLog(); !bytes.Equal(before, after) {
		t.Fatalf("the log gained %s", after[len(before):])
	}
}

func TestAnUnreadableLatestSessionIsNotPassedOver(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.model.Will(mockmodel.Reply{Text: "done"})
	u.run(0, "one")
	_, log := u.onlyLog()
	const id = "0123456789abcdef"
	older, earlier := u.logs()[0], time.Now().Add(-time.Hour)
	u.must(os.Chtimes(older, earlier, earlier))
	later := filepath.Join(older, "..", "..", id, "session.jsonl")
	u.must(os.Mkdir(filepath.Dir(later), 0o700))

	u.must(os.WriteFile(later, []byte(`{"type":"session","version":99,"cwd":"/elsewhere"}`+"\n"), 0o600))
	u.run(0, "session", "undo", "--dry-run")
	for _, text := range [][]byte{bytes.Replace(log, []byte(`"version":1`), []byte(`"version":99`), 1), log[1:]} {
		u.must(os.WriteFile(later, text, 0o600))
		u.fails(2, []string{"-c", "two"}, id, "cannot be read")
		u.fails(2, []string{"session", "undo", "-y"}, id, "cannot be read")
	}
	u.run(0, "session", "rm", id)
	u.run(0, "session", "undo", "--dry-run")
}
