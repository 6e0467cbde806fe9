package editor

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/policy"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/runtime/world/local"
)

type args = map[string]any

type fixture struct{ *rig.Rig }

func boot(t *testing.T) fixture { return fixture{rig.New(t, local.Plugin, Plugin)} }

func (f fixture) put(name, contents string) {
	name = filepath.Join(f.Workspace, name)
	f.Must(os.MkdirAll(filepath.Dir(name), 0o755))
	f.Must(os.WriteFile(name, []byte(contents), 0o644))
}

func (f fixture) get(name string) string {
	data, err := os.ReadFile(filepath.Join(f.Workspace, name))
	f.Must(err)
	return string(data)
}

// do returns the text of a call, with W for the workspace.
func (f fixture) do(command, name string, more args) string {
	all := args{"command": command, "path": f.Workspace + "/" + name}
	maps.Copy(all, more)
	return strings.ReplaceAll(llm.TextOf(f.Call("str_replace_editor", all).Content), f.Workspace, "W")
}

func TestView(t *testing.T) {
	f := boot(t)
	f.put("a", "\ufeffone\r\n\ttwo\r\n")
	for _, name := range []string{"d/b", "d/e/too-deep", "d/.hidden", ".git/x", "node_modules/x", "d/__pycache__/x"} {
		f.put(name, "")
	}
	for _, c := range []struct {
		name string
		span []int
		want string
	}{
		{"a", nil, "W/a, lines 1-3 of 3:\n     1  one\n     2  \ttwo\n     3  "},
		{"a", []int{2, 2}, "W/a, lines 2-2 of 3:\n     2  \ttwo"},
		{"a", []int{3, -1}, "W/a, lines 3-3 of 3:\n     3  "},
		{"a", []int{3, 99}, "W/a, lines 3-3 of 3:\n     3  "},
		{"d/b", nil, "W/d/b, lines 1-1 of 1:\n     1  "},
		{"", nil, "Two levels of W, without hidden entries, node_modules and __pycache__:\nd\tW\nf\tW/a\nd\tW/d\nf\tW/d/b\nd\tW/d/e"},
	} {
		if got := f.do("view", c.name, args{"view_range": c.span}); got != c.want {
			t.Errorf("%s %v gives %q, want %q", c.name, c.span, got, c.want)
		}
	}
}

func TestOnlyTheModelsViewIsClipped(t *testing.T) {
	f := boot(t)
	f.put("long", strings.Repeat("éé\n", 10_000))
	view := args{"command": "view", "path": f.Workspace + "/long"}
	shown, note, _ := strings.Cut(llm.TextOf(f.Call("str_replace_editor", view).Content), "<response clipped>")
	if len([]rune(shown)) != 16_000 || !strings.Contains(note, "view_range") {
		t.Errorf("%d characters, and then %q", len([]rune(shown)), note)
	}
	text, _ := json.Marshal(view)
	value, _ := json.Marshal(f.Execute(t.Context(), &tool.Call{Name: "str_replace_editor", Arguments: text, Whole: true}).Value)
	if !strings.HasSuffix(string(value), `\n 10000  éé\n 10001  "`) {
		t.Errorf("a program gets %d bytes", len(value))
	}
}

func TestEditsChangeOnlyTheBytesAskedFor(t *testing.T) {
	f := boot(t)
	insert := func(line int, text string) args {
		return args{"command": "insert", "insert_line": line, "new_str": text}
	}
	for _, c := range []struct {
		before string
		call   args
		after  string
	}{
		{"a\nb\n", args{"old_str": "a", "new_str": "$1 &"}, "$1 &\nb\n"},
		{"a\nb\n", args{"old_str": "a\n"}, "b\n"},
		{"\ufeffa\r\nb\r\nc\n", args{"old_str": "a\nb", "new_str": "a\nx\nb"}, "\ufeffa\r\nx\r\nb\r\nc\n"},
		{"caf\xe9\nb", args{"old_str": "b", "new_str": "c"}, "caf\xe9\nc"},
		{"a\nb\n", insert(0, "x"), "x\na\nb\n"},
		{"a\nb\n", insert(1, "x\ny\n"), "a\nx\ny\nb\n"},
		{"a\nb\n", insert(1, ""), "a\n\nb\n"},
		{"a\nb\n", insert(2, "x"), "a\nb\nx\n"},
		{"a\nb\n", insert(3, "x"), "a\nb\nx\n"},
		{"a\r\nb", insert(2, "x"), "a\r\nb\r\nx"},
		{"", insert(0, "x"), "x\n"},
		{"\ufeffa\r\n", insert(0, "x"), "\ufeffx\r\na\r\n"},
		{"a\r\nb\nc\r\n", insert(2, "x\r\ny"), "a\r\nb\nx\ny\nc\r\n"},
	} {
		f.put("f", c.before)
		if said := f.do("str_replace", "f", c.call); said != "Edited W/f." || f.get("f") != c.after {
			t.Errorf("%v on %q says %q and leaves %q, want %q", c.call, c.before, said, f.get("f"), c.after)
		}
	}
}

func TestAnEditGoesThroughALink(t *testing.T) {
	f := boot(t)
	f.put("target", "old")
	f.Must(os.Symlink("target", f.Workspace+"/link"))
	f.do("str_replace", "link", args{"old_str": "old", "new_str": "new"})
	if to, err := os.Readlink(f.Workspace + "/link"); to != "target" || f.get("target") != "new" {
		t.Errorf("the link leads to %q (%v), which holds %q", to, err, f.get("target"))
	}
}

func TestMistakesSayHowToRepairTheCallAndChangeNothing(t *testing.T) {
	f := boot(t)
	const contents = "one\ntwo \xe9\none\n"
	f.put("file", contents)
	f.put("binary", "\x00")
	for want, got := range map[string]string{
		"path must be absolute; did you mean W/file?":  f.do("view", "", args{"path": "file"}),
		"did you mean W/file?":                         f.do("view", "fiel", nil),
		"binary data":                                  f.do("view", "binary", nil),
		"first is from 1 to 4":                         f.do("view", "file", args{"view_range": []int{5, 6}}),
		"must be [first, last]":                        f.do("view", "file", args{"view_range": []int{1}}),
		"leave out view_range":                         f.do("view", "", args{"view_range": []int{1, 2}}),
		"command":                                      f.do("undo_edit", "file", nil),
		"never overwritten":                            f.do("create", "file", args{"file_text": ""}),
		"create needs file_text":                       f.do("create", "new", nil),
		"not of a folder":                              f.do("create", "new/", args{"file_text": ""}),
		"old_str occurs 2 times in W/file (line 1, 3)": f.do("str_replace", "file", args{"old_str": "one"}),
		"line numbers that view puts":                  f.do("str_replace", "file", args{"old_str": "     1  one\n     2  two"}),
		"not empty":                                    f.do("str_replace", "file", args{"new_str": "x"}),
		"new_str must be ASCII":                        f.do("insert", "file", args{"insert_line": 0, "new_str": "é"}),
		"a line up to 4":                               f.do("insert", "file", args{"insert_line": 5, "new_str": "x"}),
		"needs insert_line":                            f.do("insert", "file", args{"new_str": "x"}),
	} {
		if !strings.HasPrefix(got, "Error: ") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if f.get("file") != contents {
		t.Errorf("the file holds %q", f.get("file"))
	}
}

func TestListenersHearOfEachAccessAndApproversSeeTheDiff(t *testing.T) {
	f := boot(t)
	var heard []string
	world.Observed.On(f.Root, func(world.Access) { heard = append(heard, "observed") })
	for name, intent := range map[string]kernel.Waterfall[world.Access, struct{}]{"write": world.WriteIntent, "edit": world.EditIntent} {
		intent.On(f.Root, func(ctx context.Context, a world.Access, next kernel.Next[world.Access, struct{}]) (struct{}, error) {
			heard = append(heard, name)
			return next(ctx, a)
		})
	}
	tool.PreExecute.On(f.Root, func(context.Context, *tool.Call, kernel.Next[*tool.Call, tool.Decision]) (tool.Decision, error) {
		return tool.Decision{Kind: tool.Ask}, nil
	})
	var shown string
	policy.Approval.On(f.Root, func(_ context.Context, r policy.Request, _ kernel.Next[policy.Request, policy.Answer]) (policy.Answer, error) {
		shown = r.Detail
		return policy.Answer{Outcome: policy.AllowedOnce}, nil
	})
	if got := f.do("create", "new/file", args{"file_text": "a\n"}); got != "Created W/new/file." {
		t.Error(got)
	}
	f.do("view", "new/file", nil)
	f.do("insert", "new/file", args{"insert_line": 1, "new_str": "b"})
	if want := []string{"write", "observed", "observed", "edit", "observed"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q", heard)
	}
	if !strings.HasSuffix(shown, "\n a\n+b\n") || f.get("new/file") != "a\nb\n" {
		t.Errorf("showed %q, and wrote %q", shown, f.get("new/file"))
	}
}
