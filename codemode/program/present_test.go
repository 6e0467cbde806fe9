package program_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/tool"
)

func request(r *rig.Rig) (req llm.Request, offered string) {
	r.Model.Will(rig.Say("ok"))
	r.Ask("hello")
	all := r.Model.Requests()
	req = all[len(all)-1]
	for _, t := range req.Tools {
		offered += t.Name + " "
	}
	return req, strings.TrimSpace(offered)
}

func registerMany(r *rig.Rig, n int) {
	type query struct {
		Project string `json:"project"`
		Limit   int    `json:"limit,omitempty"`
	}
	for i := range n {
		r.Register(tool.Define(fmt.Sprintf("mcp__tracker__list_%d", i), "List the tickets of a project. "+strings.Repeat("More about it. ", 50),
			func(context.Context, *tool.Call, query) ([]string, error) { return []string{"T-1"}, nil }))
	}
}

func TestModes(t *testing.T) {
	for config, want := range map[string]struct{ offered, declared string }{
		`{}`:                 {"bash edit read run_code write", "grep(args: {pattern: string"},
		`{"native": []}`:     {"run_code", "read(args: {file_path: string"},
		`{"mode": "both"}`:   {"bash edit glob grep read run_code write", "grep(args): Promise<{matches: "},
		`{"mode": "native"}`: {"bash edit glob grep read write", ""},
	} {
		req, offered := request(boot(t, config))
		if offered != want.offered || strings.Contains(req.System, "run_code") != (want.declared != "") {
			t.Errorf("%s offers %s, with the prompt:\n%s", config, offered, req.System)
		}
		wantAll(t, req.System, want.declared)
	}
}

func TestADeclaredToolCanBeCalledDirectly(t *testing.T) {
	r := boot(t, `{"native": []}`)
	r.Must(os.WriteFile(r.Workspace+"/a.txt", []byte("needle\n"), 0o600))
	r.Model.Will(rig.Calls("read", `{"file_path": "a.txt"}`), rig.Say("done"))
	r.Ask("read it")
	messages := r.Model.Requests()[1].Messages.From(0)
	wantAll(t, llm.TextOf(messages[len(messages)-1].Content[0].Content), "1: needle")
}

func TestManyToolsStayWithinTheBudget(t *testing.T) {
	bare, _ := request(boot(t, `{"declarationBytes": 0}`))
	r := boot(t, `{}`)
	registerMany(r, 300)
	req, _ := request(r)
	if grown := len(req.System) - len(bare.System); grown > 5100 {
		t.Errorf("300 tools add %d bytes", grown)
	}
	wantAll(t, req.System, "bash(args): Promise<", "grep(args: ", " more.")
	wantAll(t, shown(run(r, `const [t] = await tools.$search("tracker 299"); return t.name + await tools[t.name]({project: "p"})`)), "list_299T-1")
}

func TestALaterToolArrivesAsAMessage(t *testing.T) {
	r := boot(t, `{}`)
	first, _ := request(r)
	registerMany(r, 1)
	second, _ := request(r)
	if second.System != first.System || !second.Messages.Extends(first.Messages) {
		t.Error("the second request does not repeat the first")
	}
	messages := second.Messages.From(0)
	wantAll(t, llm.TextOf(messages[len(messages)-1].Content), "mcp__tracker__list_0(args: {project: string, limit?: number}): Promise<string[]>")
}

func TestAToolOnDemandIsFoundOnlyBySearch(t *testing.T) {
	bare, _ := request(boot(t, `{}`))
	r := boot(t, `{}`)
	hover := tool.Define("hover", "Show the type of a symbol.", func(context.Context, *tool.Call, struct{}) (string, error) { return "int", nil })
	hover.OnDemand = true
	r.Register(hover)
	if req, _ := request(r); strings.Contains(req.System, "hover") || !strings.Contains(bare.System, "$search") {
		t.Errorf("the prompt is:\n%s", req.System)
	}
	wantAll(t, shown(run(r, `const [t] = await tools.$search("symbol"); return t.name + await tools[t.name]()`)), "hoverint")
}
