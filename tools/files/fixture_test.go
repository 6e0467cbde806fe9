package files_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/world/local"
	"github.com/dsh/dsh/tools/files"
)

type args = map[string]any

type fixture struct {
	*rig.Rig
	t *testing.T
}

func setup(t *testing.T, more ...any) fixture {
	return fixture{rig.New(t, append(more, local.Plugin, files.Plugin)...), t}
}

func (f fixture) path(name string) string { return filepath.Join(f.Workspace, name) }

func (f fixture) put(name, contents string) {
	f.Must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.Must(os.WriteFile(f.path(name), []byte(contents), 0o644))
}

func (f fixture) get(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.Must(err)
	return string(data)
}

func (f fixture) edit(name, from, to string) tool.Result {
	return f.Call("edit", args{"file_path": name, "old_string": from, "new_string": to})
}

// program makes a call as a program of the given agent does.
func (f fixture) program(a *agent.Agent, name string, arguments args) tool.Result {
	text, _ := json.Marshal(arguments)
	return tool.Service.From(f.Root).Execute(f.t.Context(), &tool.Call{Name: name, Arguments: text, Whole: true, Scope: a.Scope(), Session: a.Session()})
}

// ok returns the text of a call that must succeed, with W for the workspace.
func (f fixture) ok(r tool.Result) string {
	f.t.Helper()
	if r.Error != nil {
		f.t.Fatal(r.Error)
	}
	return strings.ReplaceAll(llm.TextOf(r.Content), f.Workspace, "W")
}

func (f fixture) value(r tool.Result) string {
	f.t.Helper()
	f.ok(r)
	text, err := json.Marshal(r.Value)
	f.Must(err)
	return strings.ReplaceAll(string(text), f.Workspace, "W")
}

func (f fixture) fails(r tool.Result, code, words string) {
	f.t.Helper()
	if r.Error == nil || r.Error.Code != code || !strings.Contains(strings.ReplaceAll(r.Error.Message, f.Workspace, "W"), words) {
		f.t.Errorf("got %#v, want %s with %q", r.Error, code, words)
	}
}

func (f fixture) equal(got, want string) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("got  %.600q\nwant %.600q", got, want)
	}
}
