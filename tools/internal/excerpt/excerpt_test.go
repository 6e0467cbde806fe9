package excerpt_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/local"
	"github.com/dsh/dsh/tools/internal/excerpt"
)

func TestCutFitsAndLosesNothing(t *testing.T) {
	files := world.Files.From(rig.New(t, local.Plugin).Root)
	for _, unit := range []string{"x", "line\n", "é日本😀", "a\xff"} {
		for _, size := range []int{0, 30, 99, 100, 101, 150, 1000} {
			for _, piece := range []int{1, 77, 5000} {
				text := strings.Repeat(unit, size/len(unit))
				b := excerpt.NewBuffer(t.Context(), files, 100)
				for p := range slices.Chunk([]byte(text), piece) {
					_, _ = b.Write(p)
				}
				var omitted int64
				got, stash := b.Cut(100, func(n int64, _ excerpt.Stash) string { omitted = n; return fmt.Sprintf("<%d>", n) })
				whole := strings.ToValidUTF8(text, "\uFFFD")
				if len(got) > 100 || !utf8.ValidString(got) || (stash == nil) != (got == whole) {
					t.Fatalf("%q in pieces of %d gives %q, %v", text, piece, got, stash)
				}
				if stash == nil {
					continue
				}
				head, tail, _ := strings.Cut(got, fmt.Sprintf("<%d>", omitted))
				if len(head) < 30 || len(tail) < 30 || !strings.HasPrefix(whole, head) || !strings.HasSuffix(whole, tail) {
					t.Errorf("%q in pieces of %d gives %q", text, piece, got)
				}
				if kept, _ := os.ReadFile(stash.Path); string(kept) != text || whole == text && len(head)+len(tail)+int(omitted) != len(text) {
					t.Errorf("%q in pieces of %d omits %d bytes and stashes %q", text, piece, omitted, kept)
				}
			}
		}
	}
}
