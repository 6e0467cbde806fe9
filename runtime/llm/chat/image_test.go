package chat

import (
	"testing"

	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/llm/internal/llmtest"
)

func TestImagesOfResultsFollowTheLastResult(t *testing.T) {
	f := custom(t, `"images": true`)
	calls := llm.Message{Role: llm.Assistant, Source: llm.Source{Provider: "custom", Model: "m"}}
	for _, id := range []string{"a", "b", "c"} {
		calls.Content = append(calls.Content, llm.Block{Type: llm.ToolCallBlock, ID: id, Name: "f"})
	}
	lost := llm.Block{Type: llm.ImageBlock, Attachment: &llm.Attachment{ID: "lost"}}
	req := f.Sealed(f.Request(
		llm.Message{Role: llm.User, Content: append(llm.Text("look"), f.Image("one"), lost, llm.Block{Type: llm.ImageBlock})},
		calls, llmtest.Result("a", llm.Text("x\ny")[0], f.Image("two")), llmtest.Result("b", f.Image("six")), llmtest.Result("c", lost),
	))

	first := f.Sent(req)
	const omitted = `{"type":"text","text":"[an image, which cannot be shown here]"}`
	llmtest.Equal(t, llmtest.Transcript(append(first.Messages[:1:1], first.Messages[2:]...)...), `{"role":"user","content":[{"type":"text","text":"look"},`+
		`{"type":"image_url","image_url":{"url":"data:image/png;base64,b25l"}},`+omitted+","+omitted+`]}
{"role":"tool","content":"x\ny\n[an image, shown below]","tool_call_id":"a"}
{"role":"tool","content":"[an image, shown below]","tool_call_id":"b"}
{"role":"tool","content":"[an image, which cannot be shown here]","tool_call_id":"c"}
{"role":"user","content":[`+
		`{"type":"text","text":"From the result of the call a:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,dHdv"}},`+
		`{"type":"text","text":"From the result of the call b:"},{"type":"image_url","image_url":{"url":"data:image/png;base64,c2l4"}}]}`)

	req.Digest, req.Messages = "", req.Messages.Append(llm.UserText("and then"))
	req.Attachments = func(string) ([]byte, error) { t.Error("an image was read twice"); return nil, nil }
	llmtest.Equal(t, f.Sent(req).Extends(first), true)
}
