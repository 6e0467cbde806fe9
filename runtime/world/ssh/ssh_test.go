package ssh_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/internal/testing/sshd"
	"github.com/dsh/dsh/internal/testing/testenv"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/internal/worldtest"
	"github.com/dsh/dsh/runtime/world/ssh"
	"github.com/dsh/dsh/tools/shell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// serve returns a tree with no world yet, and a server for it.
func serve(t *testing.T) (*rig.Rig, *sshd.Server) {
	testenv.Need(t, sshd.Program)
	r := rig.New(t)
	server, err := sshd.Start(t.TempDir(), "DSH_HOME="+os.Getenv("DSH_HOME"))
	r.Must(err)
	t.Cleanup(server.Close)
	t.Cleanup(r.Root.Dispose)
	return r, server
}

func load(r *rig.Rig, address string, args ...string) *rig.Rig {
	config, _ := json.Marshal(map[string]any{"address": address, "args": args})
	r.Load(rig.With(ssh.Plugin, string(config)))
	return r
}

func boot(t *testing.T) *rig.Rig {
	r, server := serve(t)
	return load(r, "ssh://"+sshd.Host, "-F", server.Config)
}

func TestContract(t *testing.T) { worldtest.Run(t, boot) }

func TestATildeIsTheHomeThere(t *testing.T) {
	r, server := serve(t)
	r.Must(os.MkdirAll(server.Home+"/my app/src", 0o700))
	home, err := filepath.EvalSymlinks(server.Home)
	r.Must(err)
	far := world.Elsewhere.From(load(r, "ssh://"+sshd.Host+"/~/my app", "-F", server.Config).Root)
	for dir, want := range map[string]string{"": "/my app", "src": "/my app/src", "~": "", "~/my app/src": "/my app/src"} {
		if got, err := far.Enter(t.Context(), dir); got != home+want {
			t.Errorf("%q is %q (%v), want %q", dir, got, err, home+want)
		}
	}
}

// cabled returns a tree with the tools, whose connection the test can watch and cut.
func cabled(t *testing.T) (*rig.Rig, *sshd.Server, *sshd.Cable) {
	r, server := serve(t)
	cable, err := server.Cable()
	r.Must(err)
	t.Cleanup(cable.Close)
	t.Cleanup(r.Root.Dispose)
	load(r, "ssh://"+sshd.Host, cable.Args...).Load(shell.Plugin)
	return r, server, cable
}

func bash(r *rig.Rig, command string) string {
	return strings.TrimSpace(llm.TextOf(r.Call("bash", map[string]string{"command": command}).Content))
}

func TestALostConnectionLeavesTheOutcomeUnknownAndIsMadeAgain(t *testing.T) {
	r, _, cable := cabled(t)
	worldtest.Lose(t, r, cable.Cut)
	if n := cable.Connections.Load(); n != 2 {
		t.Errorf("there were %d connections, want one before the cut and one after", n)
	}

	cable.Close()
	bash(r, "touch made") // which may be the call that finds out
	if got := bash(r, "touch made"); !strings.Contains(got, "cannot reach ssh://far") {
		t.Errorf("with no way back a call gives %q", got)
	} else if _, err := os.Stat(r.Workspace + "/made"); err == nil {
		t.Error("the command ran")
	}
}

func TestALostConnectionIsNotTheEndOfAFile(t *testing.T) {
	r, _, cable := cabled(t)
	r.Must(os.WriteFile(r.Workspace+"/large", make([]byte, 8<<20), 0o600))
	file, err := world.Files.From(r.Root).Open(t.Context(), r.Workspace+"/large")
	r.Must(err)
	defer file.Close()
	cable.Cut()
	if data, err := io.ReadAll(file); !strings.Contains(fmt.Sprint(err), "outcome unknown: the connection to ssh://far") {
		t.Errorf("got %d bytes, %v", len(data), err)
	}
}

func TestWhatALoginPrintsIsNoOutput(t *testing.T) {
	r, server, _ := cabled(t)
	r.Must(os.WriteFile(server.Home+"/.bashrc", []byte("echo welcome; printf sorry >&2"), 0o600))
	if got := bash(r, "echo one"); got != "one" {
		t.Errorf("got %q", got)
	}
}

// Each of these takes the far side a while to kill, and together they take longer than one may.
func TestManyCancelsAtOnceKeepTheConnection(t *testing.T) {
	r := boot(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var all sync.WaitGroup
	for range 24 {
		said, stdout := io.Pipe()
		p, err := world.Processes.From(r.Root).Start(ctx, world.Command{Argv: []string{"bash", "-c", `trap "" TERM; echo; exec sleep 100`}, Stdout: stdout})
		r.Must(err)
		_, err = said.Read([]byte{0})
		r.Must(err)
		all.Go(func() {
			if exit, err := p.Wait(); exit.Signal != "SIGKILL" {
				t.Errorf("got %+v, %v", exit, err)
			}
		})
	}
	cancel()
	all.Wait()
}
