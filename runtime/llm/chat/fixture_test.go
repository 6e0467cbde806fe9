package chat

import (
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
	"github.com/dsh/dsh/runtime/llm/catalog"
	"github.com/dsh/dsh/runtime/llm/internal/llmtest"
)

func TestMain(m *testing.M) { llmtest.Main(m) }

// deepSeek and custom take the keys of a config, without the braces.
func deepSeek(t testing.TB, keys string) *llmtest.Fixture {
	return subject(catalog.DeepSeekPlugin, "deepseek", "").Keyed(t, keys)
}

func custom(t testing.TB, keys string) *llmtest.Fixture {
	return subject(catalog.CustomPlugin, "custom", "").Start(t, mockmodel.Options{Keyless: true, NoThinking: true}, keys)
}

const done = "[DONE]"

func deltaOf(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }
func textOf(text string) string    { return deltaOf(`"content":` + llmtest.Quoted(text)) }
func callsOf(list string) string   { return deltaOf(`"tool_calls":[` + list + `]`) }
func finishOf(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}
