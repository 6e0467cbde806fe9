package agent_test

import (
	"context"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
)

// asking starts a turn while work is expected, and returns once that turn is over.
func asking(ctx context.Context, r *rig.Rig) (work context.Context, release func(), outcome chan agent.Outcome) {
	work, release = r.Agent.Expect()
	outcome, idle := make(chan agent.Outcome, 1), make(chan struct{}, 2)
	agent.StatusChanged.On(r.Root, func(s agent.Status) {
		if s.Status == "idle" {
			idle <- struct{}{}
		}
	})
	go func() {
		o, _ := r.Agent.Ask(ctx, llm.UserText("go"))
		outcome <- o
	}()
	<-idle
	_, _ = r.Agent.Wait(ctx)
	return work, release, outcome
}

func TestAskWaitsForExpectedWorkToBeHeard(t *testing.T) {
	r := rig.New(t)
	r.Model.Will(rig.Say("started"), rig.Say("heard"))
	_, release, outcome := asking(t.Context(), r)
	r.Must(r.Agent.Steer(llm.UserText("done")))
	release()
	if o := <-outcome; o.Answer != "heard" {
		t.Errorf("got %+v", o)
	}
}

func TestCancellingEndsWhatIsExpected(t *testing.T) {
	r := rig.New(t)
	r.Model.Will(rig.Say("started"))
	ctx, cancel := context.WithCancel(t.Context())
	work, release, outcome := asking(ctx, r)
	defer release()
	cancel()
	if o := <-outcome; o.Reason.Kind != session.Aborted || work.Err() == nil {
		t.Errorf("got %+v, and the work has %v", o, work.Err())
	}
}

func TestAFailedTurnWaitsForNothing(t *testing.T) {
	r := rig.New(t)
	_, release, outcome := asking(t.Context(), r)
	defer release()
	if o := <-outcome; o.Reason.Kind != session.Failed {
		t.Errorf("got %+v", o)
	}
}

func TestAnUrgingIsSentOnlyIfNoReportComes(t *testing.T) {
	for _, want := range []string{"report", "go on"} {
		r := rig.New(t)
		r.Model.Will(rig.Say("started"), rig.Say("heard"))
		_, release, outcome := asking(t.Context(), r)
		if held, err := r.Agent.Urge(llm.UserText("go on")); !held || err != nil || r.Agent.Running() {
			t.Fatalf("held is %v, with %v", held, err)
		}
		if want == "report" {
			r.Must(r.Agent.Steer(llm.UserText(want)))
			_, _ = r.Agent.Wait(t.Context())
		}
		release()
		o, history := <-outcome, r.Agent.Session().History()
		if last := history.From(history.Len() - 3); o.Answer != "heard" || llm.TextOf(last[0].Content) != "started" || llm.TextOf(last[1].Content) != want {
			t.Errorf("got %+v after %+v, want %q", o, last, want)
		}
	}
}
