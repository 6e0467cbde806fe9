package responses

import (
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/llm/catalog"
	"github.com/dsh/dsh/runtime/llm/internal/llmtest"
	"github.com/dsh/dsh/runtime/policy/keyfile"
)

func TestMain(m *testing.M) { llmtest.Main(m) }

var subject = llmtest.Subject{
	Tree: func(config string) []any {
		return []any{keyfile.Plugin, Plugin, rig.With(catalog.CustomPlugin, `{"api": "responses",`+config[1:])}
	},
	Provider: "custom", Model: "gpt-6", Capped: "max_output_tokens", Events: eventsOf,
}

func TestContract(t *testing.T) { llmtest.Run(t, subject) }

func FuzzReply(f *testing.F) {
	llmtest.Fuzz(f, subject, llmtest.Events(
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"r"}}`,
		`{"type":"response.reasoning_summary_text.delta","item_id":"r","summary_index":1,"delta":"a"}`,
		`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r","summary":[{"type":"summary_text","text":"a"}],"encrypted_content":"e"}}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","call_id":"c","name":"f","arguments":{"a":[1]}}}`,
		`{"type":"response.function_call_arguments.done","output_index":1,"arguments":"{}"}`,
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"},"usage":{"input_tokens":9,"output_tokens":3}}}`,
	).Body,
		`{"object":"response","status":"completed","error":null,"output":[{"type":"message","id":"m","phase":"p","content":[{"text":"a","refusal":"b"}]}]}`)
}
