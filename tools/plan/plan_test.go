package plan

import (
	"context"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/policy"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/ui"
	"github.com/dsh/dsh/runtime/world"
)

// boot has tools that say whether they were narrowed, and approves whatever is asked.
func boot(t *testing.T, config string) *rig.Rig {
	r := rig.New(t, ui.CommandsPlugin, rig.With(Plugin, config))
	for _, name := range []string{"bash", "look", "deploy", "trusted"} {
		probe := tool.Define(name, "", func(ctx context.Context, _ *tool.Call, _ struct{}) (bool, error) { return world.Narrowed(ctx), nil })
		probe.ReadOnly = name == "look"
		r.Register(probe)
	}
	policy.Approval.On(r.Root, func(context.Context, policy.Request, kernel.Next[policy.Request, policy.Answer]) (policy.Answer, error) {
		return policy.Answer{Outcome: policy.AllowedPattern}, nil
	})
	return r
}

const free, held = "false false false false", "true true DENIED DENIED"

func expect(t *testing.T, r *rig.Rig, a *agent.Agent, want string) {
	t.Helper()
	var got []string
	for _, name := range []string{"bash", "look", "deploy", "trusted"} {
		result := tool.Service.From(r.Root).Execute(t.Context(), &tool.Call{Name: name, Scope: a.Scope(), Session: a.Session()})
		if result.Error != nil {
			result.Content = llm.Text(result.Error.Code)
		}
		got = append(got, llm.TextOf(result.Content))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func run(t *testing.T, r *rig.Rig, line string) {
	_, err := ui.Commands.From(r.Root).Run(t.Context(), line, ui.CommandCall{Agent: r.Agent})
	r.Must(err)
	_, err = r.Agent.Wait(t.Context())
	r.Must(err)
}

func childOf(r *rig.Rig, parent *agent.Agent) *agent.Agent {
	child, err := agent.Service.From(r.Root).Create(agent.Options{Parent: parent})
	r.Must(err)
	return child
}

func TestNoListenerOverrulesTheMode(t *testing.T) {
	r := boot(t, `{"active": true, "alsoAllow": ["trusted"]}`)
	tool.PreExecute.Prepend(r.Root, func(context.Context, *tool.Call, kernel.Next[*tool.Call, tool.Decision]) (tool.Decision, error) {
		return tool.Decision{Kind: tool.Ask}, nil
	})
	expect(t, r, r.Agent, "true true DENIED true")
	if e := r.Call(toolName, arguments{"# Plan"}).Error; e == nil || e.Code != codeUnreviewed || !own(r.Agent.Session()) {
		t.Errorf("an approval ended plan mode: %v", e)
	}
}

func TestSubagentsAreBound(t *testing.T) {
	r := boot(t, `{}`)
	earlier := childOf(r, childOf(r, r.Agent))
	expect(t, r, earlier, free)
	run(t, r, "/plan")
	later := childOf(r, r.Agent)
	expect(t, r, earlier, held)
	expect(t, r, r.NewAgent(), free)

	ui.Asking.On(r.Root, func(context.Context, ui.Questions, kernel.Next[ui.Questions, ui.Answers]) (ui.Answers, error) {
		return ui.Answers{Answers: []ui.Answer{{Selected: []string{approve}}}}, nil
	})
	r.Model.Will(rig.Calls(toolName, arguments{"# Mine"}))
	if outcome, err := later.Ask(t.Context(), llm.UserText("/plan off")); err != nil || outcome.Answer != "# Mine" {
		t.Errorf("got %+v, %v", outcome, err)
	}
	run(t, r, "/plan off")
	expect(t, r, earlier, free)
	expect(t, r, later, held)
}

func TestAPersonReviewsThePlan(t *testing.T) {
	r := boot(t, `{}`)
	var answer ui.Answer
	ui.Asking.On(r.Root, func(_ context.Context, q ui.Questions, _ kernel.Next[ui.Questions, ui.Answers]) (ui.Answers, error) {
		if !strings.Contains(q.Questions[0].Question, "# Plan\nsteps") || answer.ID == "dismissed" {
			return ui.Answers{}, ui.ErrUnanswered
		}
		return ui.Answers{Answers: []ui.Answer{answer}}, nil
	})
	submit := func(plan string, given ui.Answer, want, state string) {
		t.Helper()
		answer = given
		if got := llm.TextOf(r.Call(toolName, arguments{plan}).Content); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		expect(t, r, r.Agent, state)
	}
	const plan = "# Plan\nsteps"
	yes := ui.Answer{Selected: []string{approve}}
	submit(plan, yes, "not in plan mode", free)
	r.Model.Will(rig.Say("thinking"))
	run(t, r, "/plan Off by one in the pager")
	if sent := r.Model.Requests()[0].Messages.From(0); llm.TextOf(sent[0].Content) != "Off by one in the pager" {
		t.Errorf("the task was %v", sent[0])
	}
	submit("steps", yes, "opens with a title", held)
	submit(plan, ui.Answer{ID: "dismissed"}, "did not approve", held)
	submit(plan, ui.Answer{Selected: []string{decline}}, "did not approve", held)
	submit(plan, ui.Answer{Custom: "yes, but use Redis"}, "They say: yes, but use Redis", held)
	submit(plan, yes, "approved", free)
}

func TestAReportDoesNotDisplaceAnUnreviewedPlan(t *testing.T) {
	r := boot(t, `{}`)
	report := llm.PluginText("job", "it has ended")
	for _, c := range []struct {
		message llm.Message
		reply   rig.Reply
		want    string
	}{
		{llm.UserText("/plan a cache"), rig.Calls(toolName, arguments{"# First"}), "# First"},
		{report, rig.Say("It changes nothing."), "# First\n\nIt changes nothing."},
		{report, rig.Calls(toolName, arguments{"# Second"}), "# Second"},
		{llm.UserText("why?"), rig.Say("Because."), "Because."},
	} {
		r.Model.Will(c.reply)
		c.message.ID = llm.NewID()
		if got, err := r.Agent.Ask(t.Context(), c.message); err != nil || got.Err() != nil || got.Answer != c.want {
			t.Errorf("got %+v, %v; want %q", got, err, c.want)
		}
	}
}
