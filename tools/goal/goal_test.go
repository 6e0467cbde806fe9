package goal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/runtime/ui"
)

type fixture struct {
	*rig.Rig
	t *testing.T
}

func boot(t *testing.T) fixture { return fixture{rig.New(t, ui.CommandsPlugin, Plugin), t} }

func (f fixture) state() value { return f.Call("get_goal", "{}").Value.(value) }

func (f fixture) expect(want string) {
	f.t.Helper()
	v := f.state()
	if got := fmt.Sprintf("%s %s, %d rounds, %d requests", v.Goal.Phase, v.Activation, v.Goal.RoundsStarted, len(f.Model.Requests())); got != want {
		f.t.Errorf("got  %s\nwant %s", got, want)
	}
}

// command runs a /goal line, and waits for the work that it starts.
func (f fixture) command(input string) (string, error) {
	text, err := ui.Commands.From(f.Root).Run(f.t.Context(), "/goal "+input, ui.CommandCall{Agent: f.Agent})
	_, _ = f.Agent.Wait(f.t.Context())
	return text, err
}

// updating is a reply that calls update_goal on the current revision.
func (f fixture) updating(fields string) rig.Reply {
	return func(ctx context.Context, r llm.Request) llm.Stream {
		last, _ := changed.Last(f.Agent.Session())
		return rig.Calls("update_goal", fmt.Sprintf(`{"goal_id": %q, "revision": %d, %s}`, last.Goal.ID, last.Goal.Revision, fields))(ctx, r)
	}
}

func (f fixture) failures() string {
	var codes []string
	for _, e := range f.Events() {
		if r, ok := session.ToolResult.Of(e); ok && r.Error != nil {
			codes = append(codes, r.Error.Code)
		}
	}
	return strings.Join(codes, " ")
}

var (
	creating = rig.Calls("create_goal", `{"objective": "ship it", "max_goal_rounds": 0}`)
	stop     = rig.Say("so far")
)

func TestRoundsMayNotDoWhatIsForAPerson(t *testing.T) {
	f := boot(t)
	if got := llm.TextOf(f.Call("get_goal", "{}").Content); got != `{"goal":null}` {
		t.Errorf("got %s", got)
	}
	giveUp := f.updating(`"action": "blocked", "blocked_reason": "no key"`)
	f.Model.Will(creating, creating, stop,
		f.updating(`"action": "edit", "objective": "less"`), f.updating(`"action": "pause"`), creating, giveUp, stop,
		rig.Calls("update_goal", `{"goal_id": "other", "revision": 1, "action": "complete"}`), giveUp, stop,
		f.updating(`"action": "blocked"`), giveUp, stop)
	f.Must(f.Ask("keep at it").Err())
	f.expect("blocked disarmed, 3 rounds, 14 requests")
	if got, want := f.failures(), "GOAL_WRONG_PHASE"+strings.Repeat(" GOAL_NEEDS_HUMAN", 4)+" GOAL_STALE_REVISION GOAL_NEEDS_HUMAN INVALID_ARGS"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	f.Model.Will(f.updating(`"action": "edit", "objective": "less"`), f.updating(`"action": "resume"`), stop, f.updating(`"action": "complete"`), stop)
	f.Must(f.Ask("aim for less").Err())
	f.expect("complete disarmed, 4 rounds, 19 requests")
	if g := f.state().Goal; g.Objective != "less" || g.Revision != 5 || g.BlockedReason != nil || g.MaxGoalRounds != 256 {
		t.Errorf("got %+v", g)
	}
}

func TestOnlyAPersonsTurnCreatesAGoal(t *testing.T) {
	f := boot(t)
	f.Model.Will(stop, creating, stop, creating, stop)
	f.Ask("hello")
	if r := f.Call("create_goal", `{"objective": "between turns"}`); r.Error == nil {
		t.Error("a goal was created between turns")
	}
	_, err := f.Agent.Ask(t.Context(), llm.PluginText("jobs", "/goal a job has ended"))
	f.Must(err)
	child, err := agent.Service.From(f.Root).Create(agent.Options{Parent: f.Agent})
	f.Must(err)
	_, err = child.Ask(t.Context(), llm.UserText("/goal work"))
	f.Must(err)
	if _, ofChild := changed.Last(child.Session()); ofChild || f.state().Goal != nil {
		t.Error("there is a goal")
	}
}

func TestATurnThatDoesNotCompleteDisarms(t *testing.T) {
	for name, spoil := range map[string]func(fixture) rig.Reply{
		"failure": func(fixture) rig.Reply { return rig.Chunks(llm.Failed(errors.New("down"))) },
		"budget":  func(fixture) rig.Reply { return rig.Chunks(llm.Failed(&llm.Failure{Code: agent.CodeLimit})) },
		"cancel": func(f fixture) rig.Reply {
			return func(ctx context.Context, _ llm.Request) llm.Stream {
				f.Agent.Cancel(session.Cause{Kind: "user"}, false)
				return rig.Chunks(llm.Failed(ctx.Err()))(ctx, llm.Request{})
			}
		},
		"cancel as the turn ends": func(f fixture) rig.Reply {
			session.Logged.On(f.Root, func(e session.Entry) {
				if end, ok := session.TurnEnd.Of(e.Event); ok && end.Turn == 2 {
					f.Agent.Cancel(session.Cause{Kind: "user"}, false)
				}
			})
			return stop
		},
		"cancel between rounds": func(f fixture) rig.Reply {
			agent.StatusChanged.On(f.Root, func(s agent.Status) {
				if s.Status == "idle" && len(f.Model.Requests()) == 2 && f.Agent.Steered() {
					f.Agent.Cancel(session.Cause{Kind: "user"}, false)
				}
			})
			return stop
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := boot(t)
			f.Model.Will(stop, spoil(f), stop, f.updating(`"action": "complete"`), stop)
			_, err := f.command("ship it")
			f.Must(err)
			f.Ask("a question")
			f.expect("active disarmed, 2 rounds, 3 requests")
			_, err = f.command("resume")
			f.Must(err)
			f.expect("complete disarmed, 3 rounds, 5 requests")
		})
	}
}

func TestAResumeDisarmsEvenWithARoundInTheInbox(t *testing.T) {
	f := boot(t)
	f.Must(changed.Append(f.Agent.Session(), change{&goal{ID: "g", Phase: active, Objective: "ship it", MaxGoalRounds: 9}}))
	f.Must(f.Agent.Session().Enqueue(session.NextStep, ticket()))
	f.Agent.Close()
	var err error
	f.Agent, err = agent.Service.From(f.Root).Create(agent.Options{Resume: f.Agent.ID()})
	f.Must(err)
	f.Model.Will(stop)
	f.Must(f.Ask("hello").Err())
	f.expect("active disarmed, 0 rounds, 1 requests")
}

func TestTheCommand(t *testing.T) {
	f := boot(t)
	f.Must(planMode.Append(f.Agent.Session(), mode{true}))
	for _, c := range [][2]string{
		{"", "There is no goal"}, {"pause", "there is no goal"}, {strings.Repeat("x", 20_000), "over 16 KiB"},
		{"ship it", "wait for plan mode"}, {"puase", "a slip"}, {"stop", "a slip"},
		{"Pause", "Goal (paused, 0 of 256 rounds): ship it"}, {"resume", "(active"}, {"clear", "There is no goal"},
	} {
		if text, err := f.command(c[0]); !strings.Contains(fmt.Sprint(text, err), c[1]) {
			t.Errorf("/goal %.20s gave %q, %v", c[0], text, err)
		}
	}
	if n := len(f.Model.Requests()); n > 0 {
		t.Errorf("%d rounds ran in plan mode", n)
	}
}

func TestNoRoundStartsWhileAReportIsExpected(t *testing.T) {
	f := boot(t)
	_, release := f.Agent.Expect()
	defer release()
	f.Model.Will(stop)
	_, err := f.command("ship it")
	f.Must(err)
	f.expect("active armed, 1 rounds, 1 requests")
	f.Agent.Cancel(session.Cause{Kind: "user"}, false)
	f.expect("active disarmed, 1 rounds, 1 requests")
}
