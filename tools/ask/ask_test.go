package ask

import (
	"context"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/ui"
)

func TestQuestions(t *testing.T) {
	r := rig.New(t, Plugin)
	ui.Asking.On(r.Root, func(ctx context.Context, q ui.Questions, next kernel.Next[ui.Questions, ui.Answers]) (ui.Answers, error) {
		switch first := q.Questions[0]; first.ID {
		case "pick":
			return ui.Answers{Answers: []ui.Answer{{ID: first.ID, Selected: []string{first.Options[0].Label}}}}, nil
		case "type":
			return ui.Answers{Answers: []ui.Answer{{ID: first.ID, Custom: "mine"}}}, nil
		case "skip":
			return ui.Answers{}, ui.ErrUnanswered
		}
		return next(ctx, q)
	})
	for questions, want := range map[string]string{
		`{"id": "pick", "question": "?", "options": [{"label": "a", "value": 1}], "stray": 1}`: `{"answers":[{"id":"pick","selected":["a"]}]}`,

		`{"id": "type", "question": "?"}`: `{"answers":[{"id":"type","selected":[],"custom":"mine"}]}`,
		`{"id": "skip", "question": "?"}`: "chose not to answer",
		`{"id": "away", "question": "?"}`: "nobody to ask",
		``:                                "from 1 to 10 questions",
		`{"id": "a", "question": " "}`:    "questions[0].question is blank",
		`{"id": "a", "question": "?"}, {"id": "a", "question": "?"}`: `repeats the id "a"`,
		`{"id": "a", "question": "?", "options": [{"label": ""}]}`:   "options[0] needs a label",
	} {
		if got := llm.TextOf(r.Call("ask_user_question", `{"questions": [`+questions+`]}`).Content); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", questions, got)
		}
	}
}
