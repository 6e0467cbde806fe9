package main

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

// longReader is a user whose model reads notes.txt so many times, then searches
// for what it was first told, in a window of 16,000 tokens.
func longReader(t *testing.T, reads int64, summary func() mockmodel.Reply) *user {
	var step atomic.Int64
	u := newUser(t, mockmodel.Options{ContextWindow: 16_000, Respond: func(r mockmodel.Request) mockmodel.Reply {
		if strings.Contains(r.Last().Content, "replaced by your summary") {
			return summary()
		}
		switch n := step.Add(1); {
		case n == 1:
			return calling("bash", map[string]any{"command": "echo the password is $((6*7))"})
		case n <= reads:
			return calling("read", map[string]any{"file_path": "notes.txt"})
		case n == reads+1:
			return calling("run_code", map[string]any{"code": `return tools.session_search({query: "PASSWORD is"})`})
		}
		return mockmodel.Reply{Text: "done"}
	}})
	u.write("notes.txt", strings.Repeat("a line of the notes that the model reads\n", 80))
	u.write("AGENTS.md", "RULE: indent with tabs")
	u.write(u.home+"/cordis.patch.yml", "- {id: repeat-tool-reminder, disabled: true}")
	return u
}

func gist() mockmodel.Reply { return mockmodel.Reply{Text: "GIST"} }

func TestCompactionCarriesALongTurnThrough(t *testing.T) {
	for _, flags := range [][]string{{"--context-window", "16000"}, nil} {
		u := longReader(t, 30, gist)
		if stdout, stderr := u.run(0, append(flags, "TASK: read on")...); stdout != "done\n" || strings.Contains(stderr, "warning: the conv") {
			t.Errorf("%v: printed %q and %q", flags, stdout, stderr)
		}
		requests := u.model.Requests()
		for _, words := range []string{"GIST", "TASK: read on", "RULE: indent with tabs", "the password is 42"} {
			if last := requests[len(requests)-1].Body; !strings.Contains(string(last), words) {
				t.Errorf("%v: the last request lacks %q", flags, words)
			}
		}
	}
}

func TestAWindowSmallerThanThePromptFailsAtOnce(t *testing.T) {
	u := newUser(t, mockmodel.Options{ContextWindow: 500})
	if _, stderr := u.run(1, "--context-window", "500", "hello"); !strings.Contains(stderr, "the system prompt and the tools") || len(u.model.Requests()) != 1 {
		t.Errorf("after %d requests it says %q", len(u.model.Requests()), stderr)
	}
}

func TestEmptySummariesEndTheRun(t *testing.T) {
	var asked atomic.Int64
	u := longReader(t, 30, func() mockmodel.Reply { asked.Add(1); return mockmodel.Reply{} })
	if _, stderr := u.run(1, "--context-window", "16000", "read on"); !strings.Contains(stderr, "summary was empty") || asked.Load() > 4 {
		t.Errorf("after %d empty summaries it says %q", asked.Load(), stderr)
	}
}

func TestAKillDuringASummaryLosesNothing(t *testing.T) {
	var asked atomic.Int64
	u := longReader(t, 30, func() mockmodel.Reply { return mockmodel.Reply{Text: "GIST", Stall: asked.Add(1) == 1} })
	cmd := u.command("--context-window", "16000", "read on")
	u.must(cmd.Start())
	<-u.model.Stalled()
	u.must(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	if stdout, _ := u.run(0, "--context-window", "16000", "-c", "go on"); stdout != "done\n" {
		t.Errorf("printed %q", stdout)
	}
}
