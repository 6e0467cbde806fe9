package search_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/testenv"
)

// BenchmarkGrep searches Go's own source, beside ripgrep doing the same.
func BenchmarkGrep(b *testing.B) {
	f := setup(b, nil)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	f.Must(err)
	src := strings.TrimSpace(string(goroot)) + "/src"
	for _, c := range []struct{ name, pattern string }{
		{"literal", "ErrUnexpectedEOF"},
		{"common-letters", "interested"},
		{"any-case", "(?i)deadline exceeded"},
		{"regexp", `func \(\w+ \*Reader\) \w+`},
		{"alternatives", "SIGWINCH|Mkfifo|zoneinfo"},
	} {
		b.Run(c.name+"/dsh", func(b *testing.B) {
			for b.Loop() {
				f.shown(f.program("grep", args{"pattern": c.pattern, "path": src}))
			}
		})
		b.Run(c.name+"/rg", func(b *testing.B) {
			rg := testenv.Need(b, "rg")
			for b.Loop() {
				_, err := exec.Command(rg, "--no-config", "--line-number", c.pattern, src).Output()
				f.Must(err)
			}
		})
	}
}
