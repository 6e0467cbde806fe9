package local_test

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/internal/worldtest"
	"github.com/dsh/dsh/runtime/world/local"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestContract(t *testing.T) {
	worldtest.Run(t, func(t *testing.T) *rig.Rig { return rig.New(t, local.Plugin) })
}

func TestPassEnv(t *testing.T) {
	t.Setenv("NPM_TOKEN", "passed")
	t.Setenv("GH_TOKEN", "withheld")
	r := rig.New(t, rig.With(local.Plugin, `{"passEnv": ["NPM_TOKEN"]}`))
	var out strings.Builder
	p, err := world.Processes.From(r.Root).Start(t.Context(), world.Command{Argv: []string{"bash", "-c", "echo $NPM_TOKEN $GH_TOKEN"}, Dir: "/", Stdout: &out})
	r.Must(err)
	if _, err := p.Wait(); err != nil || out.String() != "passed\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
