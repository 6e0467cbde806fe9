package compact_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/agent/compact"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/llm/catalog"
	"github.com/dsh/dsh/runtime/llm/chat"
	"github.com/dsh/dsh/runtime/llm/retry"
	"github.com/dsh/dsh/runtime/policy/keyfile"
	"github.com/dsh/dsh/runtime/prompt/instructions"
	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/ui"
	"github.com/dsh/dsh/runtime/world/local"
	"github.com/dsh/dsh/tools/recall"
)

// A fixture is an agent that talks to a strict server through the real adapter.
// Steps get the replies handed to will, and requests for a summary go to summarise.
type fixture struct {
	*rig.Rig
	t         *testing.T
	server    *mockmodel.Server
	summarise func(mockmodel.Request) mockmodel.Reply

	mu      sync.Mutex
	replies []mockmodel.Reply
}

type options struct {
	real, told int // the server's window, and the one that dsh is given
	config     string
}

type emitArgs struct {
	Text  string `json:"text"`
	Times int    `json:"times"`
}

func setup(t *testing.T, o options) *fixture {
	f := &fixture{t: t, summarise: func(mockmodel.Request) mockmodel.Reply { return say("GIST") }}
	f.server = mockmodel.Start(mockmodel.Options{Keyless: true, NoThinking: true, ContextWindow: o.real, Respond: f.respond})
	t.Cleanup(f.server.Close)
	f.Rig = rig.New(t, keyfile.Plugin, local.Plugin, instructions.Plugin, ui.CommandsPlugin, recall.Plugin,
		rig.With(retry.Plugin, `{"initialDelayMs": 0}`),
		chat.Plugin, rig.With(catalog.CustomPlugin, fmt.Sprintf(`{"baseURL": %q, "contextWindow": %d}`, f.server.URL, o.told)),
		rig.With(compact.Plugin, "{"+o.config+"}"))
	f.Agent.SetRoute(llm.Config{Provider: "custom"})
	emit := tool.Define("emit", "Repeats a text.", func(_ context.Context, _ *tool.Call, a emitArgs) (string, error) {
		return strings.Repeat(a.Text, a.Times), nil
	})
	emit.ReadOnly = true
	f.Register(emit)
	return f
}

func isSummary(r mockmodel.Request) bool {
	return strings.Contains(r.Last().Content, "replaced by your summary")
}

func (f *fixture) respond(r mockmodel.Request) mockmodel.Reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	if isSummary(r) {
		return f.summarise(r)
	} else if len(f.replies) == 0 {
		return say("done")
	}
	reply := f.replies[0]
	f.replies = f.replies[1:]
	return reply
}

// will has the model give a reply in each of its next n steps.
func (f *fixture) will(n int, reply mockmodel.Reply) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for range n {
		f.replies = append(f.replies, reply)
	}
}

func say(text string) mockmodel.Reply { return mockmodel.Reply{Text: text} }

// emitting is a reply of calls whose results come to so many tokens each.
func emitting(tokens ...int) (r mockmodel.Reply) {
	for _, n := range tokens {
		r.Calls = append(r.Calls, mockmodel.Call{Name: "emit", Args: emitArgs{"abc ", n}})
	}
	return r
}

func (f *fixture) completes(task string) {
	f.t.Helper()
	f.Must(f.Ask(task).Err())
}

func (f *fixture) fails(task string, words ...string) {
	f.t.Helper()
	err := f.Ask(task).Err()
	if err == nil || llm.AsFailure(err).Code != llm.CodeContextWindow {
		f.t.Fatalf("the turn ended with %v", err)
	}
	f.has(err.Error(), words...)
}

func (f *fixture) command(line string) (string, error) {
	return ui.Commands.From(f.Root).Run(f.t.Context(), line, ui.CommandCall{Agent: f.Agent})
}

func (f *fixture) instruct(text string) {
	f.Must(os.WriteFile(filepath.Join(f.Workspace, "AGENTS.md"), []byte(text), 0o666))
}

// has checks that text holds each of the words, and none that begins with "!".
func (f *fixture) has(text string, words ...string) {
	f.t.Helper()
	for _, word := range words {
		if bare, absent := strings.CutPrefix(word, "!"); strings.Contains(text, bare) == absent {
			f.t.Errorf("want %q in %.3000s", word, text)
		}
	}
}

func (f *fixture) last() string {
	requests := f.server.Requests()
	return textOf(requests[len(requests)-1])
}

func textOf(r mockmodel.Request) string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Content + "\n")
	}
	return text.String()
}

// count returns how many requests asked for a summary, and how many were refused.
func (f *fixture) count() (summaries, refusals int) {
	f.t.Helper()
	for _, r := range f.server.Requests() {
		if isSummary(r) {
			summaries++
		}
		if r.Refusal != "" {
			refusals++
			f.has(r.Refusal, "maximum context length")
		}
	}
	return summaries, refusals
}

func logged[T any](f *fixture, kind session.Kind[T]) (all []T) {
	for _, e := range f.Events() {
		if data, ok := kind.Of(e); ok {
			all = append(all, data)
		}
	}
	return all
}
