package engine

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// The parser takes just what encoding/json takes, and what it takes is written back as the same value.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,"\u00e9\ud83d\ude00\"\u0000"],"b":{"__proto__":null}}`,
		` [true, false, {"2": {}, "1": [], "2": "é\/\b\f\n\r\t\\", "toJSON": 0}, 9007199254740993, 1E-7, 1e21, -0] `,
		`[{"a":1,"b":"x"},{"a":2,"b":"x"},{"b":3,"a":"\udc00"}]`,
		`[1,]`, `"\ud800`, "\x00", "\"\xff\"", `tru`, `-01`, `1e999`,
	} {
		f.Add([]byte(seed))
	}
	r := start(f, Options{})
	f.Fuzz(func(t *testing.T, data []byte) {
		var again json.RawMessage
		err := r.Do(func(*goja.Runtime) error {
			v, err := r.FromJSON(data)
			if err == nil {
				again, err = r.ToJSON(v)
			}
			return err
		})
		if json.Valid(data) != (err == nil) || err == nil && (!json.Valid(again) || !utf8.Valid(again)) {
			t.Fatalf("%q became %q: %v", data, again, err)
		}
		// Parsers may differ on stray bytes, and on numbers that are too large.
		var want, got any
		if utf8.Valid(data) && json.Unmarshal(data, &want) == nil && (json.Unmarshal(again, &got) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("%q became %q", data, again)
		}
	})
}
