package sandbox_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/local"
	"github.com/dsh/dsh/runtime/world/sandbox"
	"github.com/dsh/dsh/tools/shell"
)

func eachWorld(b *testing.B, measure func(*testing.B, *rig.Rig)) {
	for _, w := range []struct {
		name  string
		mount kernel.Mount
	}{
		{"local", kernel.Mount{Plugin: local.Plugin}},
		{"sandbox", kernel.Mount{Plugin: sandbox.Plugin}},
		{"landlock", mount(settings{"backend": "landlock"})},
	} {
		b.Run(w.name, func(b *testing.B) {
			r := rig.New(b, w.mount, shell.Plugin)
			r.Must(os.WriteFile(home.Config("credentials.yml"), nil, 0o600))
			measure(b, r)
		})
	}
}

// BenchmarkBash times a whole call, with the sync of the log, beside bash alone.
func BenchmarkBash(b *testing.B) {
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("bash", "-c", "true").Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	eachWorld(b, func(b *testing.B, r *rig.Rig) {
		call := func() {
			if got := r.Call("bash", `{"command": "true"}`); got.Error != nil {
				b.Fatal(got.Error)
			}
		}
		call()
		for b.Loop() {
			call()
		}
	})
}

func BenchmarkOpen(b *testing.B) {
	eachWorld(b, func(b *testing.B, r *rig.Rig) {
		r.Must(os.WriteFile(r.Workspace+"/file", []byte("text"), 0o644))
		r.Register(tool.Define("scan", "", func(ctx context.Context, call *tool.Call, _ struct{}) (string, error) {
			for files := world.Files.From(call.View); b.Loop(); {
				f, err := files.Open(ctx, r.Workspace+"/file")
				if err != nil {
					return "", err
				}
				_, _ = io.Copy(io.Discard, f)
				f.Close()
			}
			return "", nil
		}))
		if got := r.Call("scan", "{}"); got.Error != nil {
			b.Fatal(got.Error)
		}
	})
}
