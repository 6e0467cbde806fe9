package chat

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// Events that differ in one place, as a stream's do, decode through the stencil as they would without it.
func FuzzStencil(f *testing.F) {
	f.Add(`{"id":"x","choices":[{"index":0,"delta":{"content":`, `"a"|"b"|"\n\u00e9"|""|null|"c","refusal":"d"`, `,"reasoning_content":null}}]}`)
	f.Add(`{"choices":[{"delta":{"reasoning_content": `, `"a"|"b"|"c"`, `,"reasoning":""}}],"usage":{"total_tokens":1}}`)
	f.Add(`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":`, `"{"|"\"a"|"b"|{}`, `}}]}}]}`)
	f.Add(`{"contents":`, `"a"|"b"|"c"`, `,"choices":[{"delta":{"Content":"a"}}]}`)
	f.Add(`{"choices":[{"delta":{"content":`, `"a"|"b"|"c"`, `,"Contents":"a"}}]}`)
	f.Fuzz(func(t *testing.T, before, values, after string) {
		var d decoder
		for value := range strings.SplitSeq(values, "|") {
			data, want := []byte(before+value+after), new(event)
			refusal := json.Unmarshal(data, want)
			if got, err := d.decode(data); (err == nil) != (refusal == nil) || err == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gave %+v and %v, want %+v and %v", data, got, err, want, refusal)
			}
		}
	})
}
