package keyfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/dsh/dsh/runtime/policy"
)

var _ policy.Keeper = (*keeper)(nil)

func (k *keeper) Store(_ context.Context, name, secret string) (where string, err error) {
	return k.store(name, entry{secret: secret}, strconv.Quote(secret))
}

func (k *keeper) StoreCommand(ctx context.Context, name, command string) (where string, err error) {
	if _, err := k.output(ctx, name, command); err != nil {
		return "", err
	}
	return k.store(name, entry{command: command}, "{command: "+strconv.Quote(command)+"}")
}

// store changes one line, so the rest of the file stays as its owner wrote it, in UTF-8.
func (f file) store(name string, e entry, written string) (where string, err error) {
	target := string(f)
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	dir, err := os.Open(filepath.Dir(target))
	if err != nil {
		return "", err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}

	before, err := f.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	secrets, err := f.parse(before)
	if err != nil {
		return "", err
	}
	want := map[string]entry{}
	maps.Copy(want, secrets)
	want[name] = e
	after := withEntry(before, name, written)
	if got, _ := f.parse(after); !maps.Equal(got, want) {
		return "", fmt.Errorf("%s is not written as one NAME: secret to a line, so set %s in it by hand", f, name)
	}
	return string(f), replace(target, after)
}

func withEntry(text, name, value string) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := strings.SplitAfter(text, "\n")
	for i, line := range lines {
		if key, old, ok := strings.Cut(line, ":"); ok && strings.Trim(key, " \"'") == name {
			end := newline
			if at := strings.Index(old, " #"); at >= 0 && strings.Count(old[:at], `"`)%2+strings.Count(old[:at], "'")%2 == 0 {
				end = old[at:]
			}
			lines[i] = key + ": " + value + end
			return strings.Join(lines, "")
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + name + ": " + value + newline
}

// replace never leaves a file that is half written, or open to others.
func replace(path, text string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".credentials-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
