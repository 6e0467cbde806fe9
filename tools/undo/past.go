package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/clip"
	"github.com/dsh/dsh/internal/quote"
	"github.com/dsh/dsh/internal/retell"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
)

// A past is what undo needs to know of a log.
type past struct {
	turns    []*turn               // those that have not been undone, oldest first
	replaced map[int64]replacement // by the seq of the event that stands for others
}

// A turn is all that happened from a turn/start until the next.
type turn struct {
	number   int
	start    int64
	task     string             // what the person said
	cause    string             // or else what opened it, such as a goal's round
	folder   string             // the workspace in which it changed files, if not the session's own
	changes  map[string]*change // by path
	commands []string
	ranMore  int // commands beyond those that are named
	spoke    bool
	byPlugin bool // the cause is a plugin's message
}

// A change is the latest unbroken run of a turn's edits to a file. To go back
// past a break would destroy what someone else did there.
type change struct {
	before, after string  // hashes; after is empty until an edit has succeeded
	broken        bool    // an earlier run came before it
	next          *string // the start of a run whose first edit has not succeeded
}

type replacement struct {
	sources []int64
	newest  int64 // the seq of the latest original message that went into it
}

const namedCommands = 10

func readPast(ctx context.Context, log *session.Session) (*past, error) {
	p := &past{replaced: map[int64]replacement{}}
	for e, err := range log.Events() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if started, ok := session.TurnStart.Of(e); ok {
			p.turns = append(p.turns, &turn{number: started.Turn, start: e.Seq, changes: map[string]*change{}})
		} else if undone, ok := session.TurnUndone.Of(e); ok {
			for len(p.turns) > 0 && p.turns[len(p.turns)-1].start >= undone.From {
				p.turns = p.turns[:len(p.turns)-1]
			}
		} else if e.SurfaceOp != nil && e.SurfaceOp.Replace {
			r := replacement{sources: e.SourceEventSeqs}
			for _, seq := range r.sources {
				r.newest = max(r.newest, p.newest(seq))
			}
			p.replaced[e.Seq] = r
		} else if len(p.turns) > 0 {
			p.turns[len(p.turns)-1].note(e)
		}
	}
	// A turn that failed before it began is nothing to take back.
	p.turns = slices.DeleteFunc(p.turns, func(t *turn) bool { return !t.spoke && len(t.changes) == 0 })
	return p, nil
}

func (p *past) newest(seq int64) int64 {
	if r, ok := p.replaced[seq]; ok {
		return r.newest
	}
	return seq
}

func (t *turn) note(e session.Event) {
	t.spoke = t.spoke || e.SurfaceOp != nil
	if m, ok := session.UserMessage.Of(e); ok {
		t.heard(m)
	} else if s, ok := fileBefore.Of(e); ok {
		t.changes[s.Path] = cmp.Or(t.changes[s.Path], &change{})
		t.changes[s.Path].next, t.folder = &s.SHA256, s.Workspace
	} else if s, ok := fileAfter.Of(e); ok && t.changes[s.Path] != nil {
		c := t.changes[s.Path]
		if c.next != nil && (c.after == "" || *c.next != c.after) {
			c.before, c.broken = *c.next, c.after != ""
		}
		c.after, c.next = s.SHA256, nil
	} else if call, ok := session.ToolCall.Of(e); ok && call.Name == shellTool {
		t.ran([]byte(call.Arguments))
	} else if call, ok := session.SubCallStart.Of(e); ok && call.Name == shellTool {
		t.ran(call.Arguments)
	} else if call, ok := subagentCommand.Of(e); ok {
		t.name(call.Command)
	}
}

func (t *turn) heard(m llm.Message) {
	switch {
	case m.Source.Kind == "user" && t.task == "":
		t.task = oneLine(llm.TextOf(m.Content))
	case t.cause == "" || t.byPlugin && m.Source.Kind != "plugin": // a plugin may only have added context
		t.cause, t.byPlugin = oneLine(strings.TrimPrefix(llm.TextOf(m.Content), "<"+quote.ReminderTag+">")), m.Source.Kind == "plugin"
	}
}

func (t *turn) ran(arguments []byte) {
	if call := (shellCall{}); json.Unmarshal(arguments, &call) == nil {
		t.name(call.Command)
	}
}

func (t *turn) name(command string) {
	switch command = oneLine(command); {
	case command == "" || slices.Contains(t.commands, command):
	case len(t.commands) < namedCommands:
		t.commands = append(t.commands, command)
	default:
		t.ranMore++
	}
}

func oneLine(text string) string {
	return clip.Line(text, 100)
}

// rewind takes all that tells of the turn out of the history, in one event. A
// summary may have mixed the turn with what came before it. That earlier part
// then comes back as a transcript, since a replacement is a single message.
func (p *past) rewind(ctx context.Context, log *session.Session, t *turn) error {
	nodes := log.Surface()
	first := slices.IndexFunc(nodes, func(n session.Node) bool { return p.newest(n.Seq) >= t.start })
	if first < 0 {
		return nil
	}
	var hidden []int64
	for _, n := range nodes[first:] {
		hidden = append(hidden, n.Seq)
	}
	earlier, err := transcript(ctx, log, p.before(t.start, hidden))
	if err != nil {
		return err
	}

	nothing := llm.Message{ID: llm.NewID(), Role: llm.Assistant, Content: []llm.Block{}, Source: llm.Source{Kind: "plugin", Plugin: "undo"}}
	e := session.AssistantMessage.Event(session.Reply{Step: session.Step{Turn: t.number}, Message: nothing})
	if earlier != "" {
		e = session.UserMessage.Event(llm.PluginText("undo", "This is the conversation so far.\n<transcript>\n"+earlier+"</transcript>"))
	}
	e.SurfaceOp, e.SourceEventSeqs = &session.SurfaceOp{Replace: true, Start: hidden[0], End: hidden[len(hidden)-1]}, hidden
	_, err = log.Append(e)
	return err
}

// before returns the messages, among these and those that they stand for, which
// owe nothing to any event from start on.
func (p *past) before(start int64, seqs []int64) (earlier []int64) {
	for _, seq := range seqs {
		if p.newest(seq) < start {
			earlier = append(earlier, seq)
		} else {
			earlier = append(earlier, p.before(start, p.replaced[seq].sources)...)
		}
	}
	return earlier
}

func transcript(ctx context.Context, log *session.Session, seqs []int64) (string, error) {
	if len(seqs) == 0 {
		return "", nil
	}
	place, entries := map[int64]int{}, make([]string, len(seqs))
	for i, seq := range seqs {
		place[seq] = i
	}
	for e, err := range log.Events() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		if i, wanted := place[e.Seq]; wanted && e.SurfaceOp != nil {
			m, err := e.Message()
			if err != nil {
				return "", err
			}
			entries[i] = retell.Entry(m)
		}
	}
	return strings.Join(entries, ""), nil
}
