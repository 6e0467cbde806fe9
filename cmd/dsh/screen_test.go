package main

import (
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

// A screen is a terminal whose output an emulator obeys, so that a test sees what a person would.
type screen struct {
	*terminal
	vt  *vt.Emulator
	raw string // all that has been written to it
}

// repl starts dsh at 80 columns, and waits for its prompt.
func (u *user) repl(args ...string) *screen {
	u.t.Helper()
	s := u.onScreen(u.command(args...))
	s.idle()
	return s
}

func (u *user) onScreen(cmd *exec.Cmd) *screen {
	u.t.Helper()
	return &screen{terminal: u.onTerminalOf(cmd, 80, 24), vt: vt.NewEmulator(80, 24)}
}

// text returns the scrollback and the screen, with no space at the end of a row.
func (s *screen) text() string {
	var rows []string
	for _, line := range s.vt.Scrollback().Lines() {
		rows = append(rows, line.String())
	}
	rows = append(rows, strings.Split(s.vt.String(), "\n")...)
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n") + "\n"
}

// until waits for a whole frame of which something is true.
func (s *screen) until(what string, holds func(text string) bool) {
	s.t.Helper()
	for s.left(ansi.SetModeSynchronizedOutput, ansi.ResetModeSynchronizedOutput) || !holds(s.text()) {
		select {
		case more, open := <-s.output:
			if !open {
				s.t.Fatalf("dsh ended without showing %s:\n%s", what, s.text())
			}
			s.raw += more
			_, _ = s.vt.WriteString(more)
		case <-time.After(time.Minute):
			s.t.Fatalf("the screen does not show %s:\n%s", what, s.text())
		}
	}
}

// left reports whether a mode has been set and not reset.
func (s *screen) left(set, reset string) bool {
	return strings.LastIndex(s.raw, set) > strings.LastIndex(s.raw, reset)
}

// shows waits for texts, in that order. In them, ⋯ stands for the rest of a row or any part of it.
func (s *screen) shows(texts ...string) {
	s.t.Helper()
	pattern := strings.NewReplacer("⋯", ".*", "\x00", "(?s:.*)").Replace(regexp.QuoteMeta(strings.Join(texts, "\x00")))
	s.until(strings.Join(texts, " and then "), regexp.MustCompile(pattern).MatchString)
}

// lacks looks at the screen as it is, and does not wait.
func (s *screen) lacks(text string) {
	s.t.Helper()
	if strings.Contains(s.text(), text) {
		s.t.Errorf("the screen shows %q:\n%s", text, s.text())
	}
}

// idle waits until nothing is running.
func (s *screen) idle() {
	s.t.Helper()
	s.until("an idle prompt", func(text string) bool {
		return strings.Contains(text, "›") && !strings.Contains(text, "Ctrl-C stops")
	})
}

// enter types a line, and waits until it has ended with these texts on the screen.
func (s *screen) enter(line string, texts ...string) {
	s.t.Helper()
	s.send(line + "\r")
	s.shows(texts...)
	s.idle()
}

// holds waits for the prompt to have just this text, above one row of footer.
func (s *screen) holds(text string) {
	s.t.Helper()
	prompt := strings.TrimRight("› "+strings.ReplaceAll(text, "\n", "\n  "), " ")
	s.until("the prompt "+prompt, regexp.MustCompile(`\n`+regexp.QuoteMeta(prompt)+`\n.*\n$`).MatchString)
}

// painted checks that text was written in a style, given as the parameters of an SGR sequence.
func (s *screen) painted(style, text string) {
	s.t.Helper()
	if !strings.Contains(s.raw, "\x1b["+style+"m"+text) {
		s.t.Errorf("%q was not painted %s", text, style)
	}
}

func (s *screen) resize(columns int) {
	s.t.Helper()
	if err := pty.Setsize(s.pty, &pty.Winsize{Rows: 24, Cols: uint16(columns)}); err != nil {
		s.t.Fatal(err)
	}
	s.vt.Resize(columns, 24)
}

func (s *screen) quit() {
	s.t.Helper()
	s.send("\x04")
	s.exits(0)
}

func saying(text string) mockmodel.Reply { return mockmodel.Reply{Text: text} }

func pasted(text string) string { return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd }

// sent returns how many messages of the latest request hold a text.
func (u *user) sent(text string) (n int) {
	requests := u.model.Requests()
	for _, m := range requests[len(requests)-1].Messages {
		if strings.Contains(m.Content, text) {
			n++
		}
	}
	return n
}
