package todo

import (
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
)

func TestABadListChangesNothing(t *testing.T) {
	r := rig.New(t, rig.With(Plugin, `{"allowParallelInProgress": false}`))
	r.Call("todo_write", list{[]todo{{" kept ", "completed"}}})
	for want, arguments := range map[string]any{
		"todos[1].content is blank": list{[]todo{{"a", "pending"}, {" ", "pending"}}},
		`todos[1] repeats "a"`:      list{[]todo{{"a", "pending"}, {"a ", "completed"}}},
		"only one todo":             list{[]todo{{"a", "in_progress"}, {"b", "in_progress"}}},
		"over 16 KiB":               list{[]todo{{strings.Repeat("a", 20_000), "pending"}}},
		"todos[].status":            list{[]todo{{"a", "done"}}},
		"priority":                  `{"todos": [{"content": "a", "status": "pending", "priority": 1}]}`,
	} {
		if e := r.Call("todo_write", arguments).Error; e == nil || !strings.Contains(e.Message, want) {
			t.Errorf("got %v, want %q", e, want)
		}
	}
	if l, _ := written.Last(r.Agent.Session()); len(l.Todos) != 1 || l.Todos[0].Content != "kept" {
		t.Errorf("the list is %v", l)
	}
	if got := llm.TextOf(r.Call("todo_write", `{"todos": []}`).Content); got != "Updated todo list: 0 pending, 0 in progress, 0 completed." {
		t.Error(got)
	}
}

func TestTheListIsRestatedOnlyIfItIsOlderThanACompaction(t *testing.T) {
	r := rig.New(t, Plugin)
	restatements := func() (n int) {
		r.Model.Will(rig.Say("ok"))
		r.Ask("go on")
		for _, m := range r.Agent.Session().History().From(0) {
			n += strings.Count(llm.TextOf(m.Content), "- [pending] one")
		}
		return n
	}
	r.Must(session.CompactionSummary.Append(r.Agent.Session(), session.Checkpoint{CompactionID: "first"}))
	r.Call("todo_write", list{[]todo{{"one", "pending"}}})
	before := restatements()
	r.Must(session.CompactionSummary.Append(r.Agent.Session(), session.Checkpoint{CompactionID: "second"}))
	if after, later := restatements(), restatements(); before != 0 || after != 1 || later != 1 {
		t.Errorf("restated %d, %d and %d times in all", before, after, later)
	}
}
