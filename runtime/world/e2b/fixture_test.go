package e2b_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/dsh/dsh/internal/testing/mocke2b"
	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/policy/keyfile"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/e2b"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type config = map[string]any

// boot returns a tree whose world is at the server, whatever the environment says.
func boot(t *testing.T, server string, changes config) *rig.Rig {
	t.Setenv("E2B_API_KEY", mocke2b.Key)
	r := rig.New(t, keyfile.Plugin)
	c := config{"address": "e2b://base", "apiUrl": server, "sandboxUrl": server, "env": config{"DSH_HOME": os.Getenv("DSH_HOME")}}
	maps.Copy(c, changes)
	text, _ := json.Marshal(c)
	r.Load(rig.With(e2b.Plugin, string(text)))
	return r
}

type fixture struct {
	*testing.T
	*rig.Rig
	server *mocke2b.Server
}

func setUp(t *testing.T, changes config) fixture {
	server := mocke2b.Start(t, false)
	return fixture{t, boot(t, server.URL, changes), server}
}

// bash returns what a script prints, or else the error.
func (f fixture) bash(script string) string { return f.bashUnder(f.Context(), script, func() {}) }

// bashUnder calls meanwhile once the script has printed something.
func (f fixture) bashUnder(ctx context.Context, script string, meanwhile func()) string {
	out := &witness{first: meanwhile}
	p, err := world.Processes.From(f.Root).Start(ctx, world.Command{Argv: []string{"bash", "-c", script}, Stdout: out})
	if err == nil {
		_, err = p.Wait()
	}
	if err != nil {
		return err.Error()
	}
	return out.text
}

type witness struct {
	first func()
	text  string
}

func (w *witness) Write(p []byte) (int, error) {
	if w.text == "" {
		w.first()
	}
	w.text += string(p)
	return len(p), nil
}

func (f fixture) expect(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Errorf("%q is not in %q", want, got)
		}
	}
}

// sandboxes expects so many to have been made, and returns the last.
func (f fixture) sandboxes(n int) *mocke2b.Sandbox {
	f.Helper()
	all := f.server.Sandboxes()
	if len(all) != n {
		f.Fatalf("%d sandboxes were made, want %d", len(all), n)
	} else if n == 0 {
		return nil
	}
	return all[n-1]
}
