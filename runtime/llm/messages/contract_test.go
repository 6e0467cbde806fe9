package messages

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
		return []any{keyfile.Plugin, Plugin, rig.With(catalog.CustomPlugin, `{"api": "messages",`+config[1:])}
	},
	Provider: "custom", Model: "claude-opus-5-5", Capped: "max_tokens", Events: eventsOf,
}

func TestContract(t *testing.T) { llmtest.Run(t, subject) }

func FuzzReply(f *testing.F) {
	llmtest.Fuzz(f, subject, llmtest.Events(
		`{"type":"message_start","message":{"usage":{"input_tokens":9,"cache_read_input_tokens":2,"cache_creation_input_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"d"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"f","input":{"a":[1]}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_details":{"explanation":"e"}},"usage":{"output_tokens":3}}`,
	).Body,
		`{"type":"message","content":[{"type":"thinking","thinking":"a","signature":"s"},{"type":"text","text":"b"}],"stop_reason":"end_turn"}`)
}
