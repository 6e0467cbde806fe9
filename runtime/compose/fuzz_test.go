package compose_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/dsh/dsh/runtime/compose"
)

// A patch of any bytes gives an error that names it, or else loads and dumps as YAML.
// It means the same when it is saved with a byte order mark and CRLF.
func FuzzPatch(f *testing.F) {
	f.Add(`- {id: llm-deepseek, config: {api-key: "${KEY:-none}", timeout: 5s, models: [{id: m}], rules: [ok], extra: &a {b: [1]}, headers: {<<: {c: d}}}}`)
	f.Add("\ufeff- id: extra\r\n  disabled: !expr 1 > 2\r\n  inject: [llm]\r\n  config: {maxSteps: !!js 1 + 1}\r\n")
	f.Add("- insert:\n    - {id: g, group: true, config: [{name: extra}]}\n- {id: g, insert: [{name: tool-fs}]}\n- {id: code, insert: [{name: extra}]}\n")
	f.Add("# note\n- id: llm-deepseek\n  config:\n    extra:\n      a: &a [1, ~, 0x1f]\n      b: [*a, *a]\n      c: |\n        $${text}\n---\n")
	source, err := os.Getwd()
	if err != nil {
		f.Fatal(err)
	}
	fixture := setup(f)
	f.Chdir(source) // the fuzzer keeps its finds under the current folder
	path := filepath.Join(fixture.dir, "p.yml")
	f.Fuzz(func(t *testing.T, patch string) {
		dump := func(patch string) (string, error) {
			if err := os.WriteFile(path, []byte(patch), 0o600); err != nil {
				t.Fatal(err)
			}
			var text strings.Builder
			c, err := compose.Load(fixture.dist, compose.Options{Profile: "headless", Patches: []string{path}})
			if err == nil {
				err = c.Dump(&text)
			}
			return text.String(), err
		}
		text, err := dump(patch)
		if err != nil {
			if !strings.Contains(err.Error(), "p.yml") {
				t.Fatal(err)
			}
			return
		}
		if err := yaml.Unmarshal([]byte(text), new(yaml.Node)); err != nil {
			t.Fatalf("the dump is not YAML: %v\n%s", err, text)
		}
		if strings.ContainsAny(patch, "\r\ufeff\ufffd") { // the last stands for any stray byte, as in UTF-16
			return
		}
		if again, err := dump("\ufeff" + strings.ReplaceAll(patch, "\n", "\r\n")); again != text {
			t.Fatalf("saved on Windows it gave %v and\n%s\nin place of\n%s", err, again, text)
		}
	})
}
