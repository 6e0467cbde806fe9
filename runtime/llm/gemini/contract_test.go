package gemini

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
		return []any{keyfile.Plugin, Plugin, rig.With(catalog.CustomPlugin, `{"api": "gemini",`+config[1:])}
	},
	Provider: "custom", Model: "gemini-3-flash", Capped: "MAX_TOKENS", Events: eventsOf,
}

func TestContract(t *testing.T) { llmtest.Run(t, subject) }

func FuzzReply(f *testing.F) {
	llmtest.Fuzz(f, subject, llmtest.Events(
		`{"candidates":[{"index":0,"content":{"parts":[{"text":"a","thought":true},{"text":"","thoughtSignature":"s"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","args":{"a":[1]}},"thoughtSignature":"t"}]},"finishReason":"MAX_TOKENS"}]}`,
		`{"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":2,"candidatesTokenCount":3,"thoughtsTokenCount":1}}`,
	).Body,
		`{"candidates":[{"content":{"parts":[{"text":"a"}]},"finishReason":"STOP"}],"promptFeedback":{"blockReason":""}}`)
}
