package session

import (
	"strings"

	"github.com/dsh/dsh/internal/clip"
	"github.com/dsh/dsh/runtime/llm"
)

// Titled names a session.
var Titled = NewKind[Title]("session/title")

// Title is what a session is called.
type Title struct {
	Title string `json:"title"`
}

const maxTitleBytes = 100

// Title returns the title that an event offers, or "". A session goes by the
// first: the start of its first prompt or, in a script, of its first call.
func (e Event) Title() string {
	var text string
	if t, ok := Titled.Of(e); ok {
		text = t.Title
	} else if s, ok := InboxSpliced.Of(e); ok && s.Target == NextTurn && len(s.Inserted) > 0 {
		text = firstText(s.Inserted[0])
	} else if m, ok := UserMessage.Of(e); ok && m.Source.Kind == "user" {
		text = firstText(m)
	} else if c, ok := ToolCall.Of(e); ok {
		text = c.Name + " " + clip.Head(c.Arguments, maxTitleBytes)
	}
	words := strings.Fields(clip.Head(strings.TrimSpace(text), 10*maxTitleBytes))
	return clip.Short(strings.Join(words, " "), maxTitleBytes)
}

// firstText leaves out the files and data that may follow a prompt.
func firstText(m llm.Message) string {
	for _, b := range m.Content {
		if b.Type == llm.TextBlock {
			return b.Text
		}
	}
	return ""
}
