package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

const (
	upKey, leftKey      = "\x1b[A", "\x1b[D"
	altEnter, altLeft   = "\x1b\r", "\x1b[1;3D"
	ctrlC, ctrlR, ctrlA = "\x03", "\x12", "\x01"
)

func TestHistoryLastsAcrossRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.model.Will(saying("one"), saying("two"))
	s := u.repl()
	s.enter("修复 the parser"+altEnter+"then test\\\rit", "\none\n")
	if got := u.sent("修复 the parser\nthen test\nit"); got != 1 {
		t.Errorf("the lines did not arrive as one message: %s", u.model.Requests()[0].Body)
	}
	s.enter("something else", "\ntwo\n")
	s.quit()

	s = u.repl()
	s.send(upKey)
	s.holds("something else")
	s.send(ctrlC + ctrlR + "修复")
	s.holds("修复 the parser\nthen test\nit")
	s.send("xyz")
	s.shows("no match: 修复xyz")
}

func TestAPasteArrivesWholeAndNeverSubmitsItself(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.model.Will(saying("received"))
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "line %d\tof 粘贴 🙂\n", i+1)
	}
	s := u.repl()
	for piece := range slices.Chunk([]byte(pasted(strings.ReplaceAll(text.String(), "\n", "\r"))), 1021) {
		s.send(string(piece))
	}
	s.send("the end")
	s.shows("line 500    of 粘贴 🙂\n  the end\n  line 501 of 501")
	if len(u.model.Requests()) > 0 {
		t.Fatal("the paste submitted itself")
	}
	s.enter("", "received")
	if len(u.model.Requests()) != 1 || u.sent(text.String()+"the end") != 1 {
		t.Errorf("the model was sent %s", u.model.Requests()[0].Body)
	}
}

func TestTheTextCanBeEditedInAnEditor(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.write("editor.sh", `printf 'editing> '; read more; printf '\r\n%s\r\n' "$more" >>"$1"; test "$more" != fail`)
	u.env = append(u.env, "EDITOR=sh editor.sh")
	s := u.repl()
	s.send("/edit first\r")
	s.shows("editing>")
	s.send("second\r")
	s.holds("first\nsecond")
	s.send("\x07")
	s.shows("editing> second", "editing>")
	s.send("fail\r")
	s.shows("the editor sh editor.sh failed")
	s.holds("first\nsecond")
}

func TestTabCompletesAndAtAttaches(t *testing.T) {
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.write("docs/my notes.txt", "the contents of the notes")
	u.write("a b/c.txt", "")
	u.model.Will(saying("read it"))
	s := u.repl()
	for _, c := range [][2]string{
		{"/perm\t", "/permissions"},
		{"/model \t\t" + ctrlA, "/model deepseek/deepseek-flash"},
		{"/preset mi\t", "/preset minimal"},
		{"> await tools.gre\t", "> await tools.grep("},
		{"!cat do\t\t", "!cat 'docs/my notes.txt'"},
		{"!cat a\t\t", "!cat 'a b/c.txt'"},
		{"!./do\t", "!./docs/"},
		{`!wc <docs/my\ n` + "\t", "!wc <'docs/my notes.txt'"},
		{"one three" + altLeft + "two \x1b[15~" + ctrlA + "zero ", "zero one two three"},
	} {
		s.send(c[0])
		s.holds(c[1])
		s.send(ctrlC)
	}
	s.send("/co\t")
	s.shows("  /compact ⋯Summarise", "  /context", "  /cost")
	s.send("\t\t\x1b[C")
	s.holds("/context")
	s.send(ctrlC)
	s.enter("see @do\t\tand @gone.txt", `› see @"docs/my notes.txt" and`, "There is no file gone.txt", "attached docs/my notes.txt", "read it")
	if u.sent("the contents of the notes") != 1 {
		t.Errorf("the model was sent %s", u.model.Requests()[0].Body)
	}
}

func TestWideTextStreamsAndIsEditedAtAnyWidth(t *testing.T) {
	t.Parallel()
	const wide = "汉字和👨‍👩‍👧混排🇨🇳e\u0301"
	u := newUser(t, mockmodel.Options{})
	u.model.Will(mockmodel.Reply{Text: "- " + wide + "\n\n| " + wide + " | b |\n|--|--|\n| 一 | " + wide, Stall: true}, saying("the end"))
	s := u.repl()
	s.send("开始🙂" + leftKey)
	s.until("the cursor on the emoji", func(text string) bool {
		return strings.Contains(text, "› 开始🙂") && s.vt.CursorPosition().X == 6
	})
	s.send("\r")
	s.shows("一")

	var typed string
	for width := 1; width <= 80; width++ {
		s.resize(width)
		frames := strings.Count(s.raw, "\x1b[?2026l")
		// Two characters are typed, and the first is deleted from behind the second. Ctrl-E is a key for liner.
		s.send("👨‍👩‍👧宽" + leftKey + "\x7f\x1b[C\x05")
		typed += "宽"
		s.until("another frame", func(string) bool { return strings.Count(s.raw, "\x1b[?2026l") > frames })
	}
	s.send("\r")
	s.shows("next: 宽")
	u.model.Release()
	s.shows("the end")
	if got := u.model.Requests()[1].Last().Content; got != typed {
		t.Errorf("the model was sent %q", got)
	}
}
