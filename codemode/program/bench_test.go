package program_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/prompt"
	"github.com/dsh/dsh/runtime/tool"
)

func mustRun(b *testing.B, r *rig.Rig, code string) {
	if result := run(r, code); result.Error != nil {
		b.Fatal(result.Error)
	}
}

func BenchmarkColdRunCode(b *testing.B) {
	r := boot(b, `{}`)
	for b.Loop() {
		r.Agent = r.NewAgent()
		mustRun(b, r, `return 1`)
		r.Agent.Close()
	}
}

func BenchmarkWarmRunCode(b *testing.B) {
	r := boot(b, `{}`)
	mustRun(b, r, ``)
	for b.Loop() {
		mustRun(b, r, `const n: number[] = [1, 2, 3]; console.log(n.length); return n.map(x => x * 2)`)
	}
}

// BenchmarkSubCall times calls that are awaited one by one, with their logging.
func BenchmarkSubCall(b *testing.B) {
	for name, call := range map[string]string{"nothing": `tools.nothing()`, "read": `tools.read({file_path: "a.txt"})`} {
		b.Run(name, func(b *testing.B) {
			r := boot(b, `{}`)
			nothing := tool.Define("nothing", "", func(context.Context, *tool.Call, struct{}) (int, error) { return 0, nil })
			nothing.ReadOnly, nothing.Concurrent = true, tool.Always
			r.Register(nothing)
			r.Must(os.WriteFile(r.Workspace+"/a.txt", []byte("text\n"), 0o600))
			mustRun(b, r, "await "+call)
			b.ResetTimer()
			mustRun(b, r, fmt.Sprintf("for (let n = 0; n < %d; n++) await %s", b.N, call))
		})
	}
}

func BenchmarkRead100MB(b *testing.B) {
	r := boot(b, `{}`)
	r.Must(os.WriteFile(r.Workspace+"/big.log", []byte(strings.Repeat(strings.Repeat("x", 99)+"\n", 1e6)), 0o600))
	for b.Loop() {
		mustRun(b, r, `return (await tools.read({file_path: "big.log"})).text.length`)
	}
}

func BenchmarkAssembleWith300Tools(b *testing.B) {
	r := boot(b, `{}`)
	registerMany(r, 300)
	for b.Loop() {
		_, err := prompt.Service.From(r.Root).Assemble(b.Context(), prompt.Subject{Scope: r.Agent.Scope(), Session: r.Agent.Session()})
		r.Must(err)
	}
}
