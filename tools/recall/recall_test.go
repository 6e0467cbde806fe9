package recall_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/tools/recall"
)

type args = map[string]any

func show(r *rig.Rig, text string) int64 {
	e, err := r.Agent.Session().Append(session.UserMessage.Shown(llm.UserText(text)))
	r.Must(err)
	return e.Seq
}

func drop(r *rig.Rig, seq int64) {
	e := session.UserMessage.Shown(llm.PluginText("test", "a summary"), seq)
	e.SurfaceOp = &session.SurfaceOp{Replace: true, Start: seq, End: seq}
	_, err := r.Agent.Session().Append(e)
	r.Must(err)
}

func call(r *rig.Rig, a args) string { return llm.TextOf(r.Call("session_search", a).Content) }

func expect(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("want %s in %.2000s", pattern, text)
	}
}

func TestSearch(t *testing.T) {
	r := rig.New(t, recall.Plugin)
	drop(r, show(r, strings.Repeat("İ the padding\n", 3000)+"The PORT is 8443"+strings.Repeat(" more", 3000)))
	show(r, "the port is closed")
	show(r, "昨天数据库连接失败了")

	found := call(r, args{"query": "the Port"})
	expect(t, found, `^\[seq 0, user\] ….* The PORT is 8443 more .*…\n\[seq 2, user\] the port is closed\n`)
	if len(found) > 700 {
		t.Errorf("the excerpts come to %d bytes", len(found))
	}
	expect(t, call(r, args{"query": "连接 数据库", "seq": 0}), `^\[seq 3, user\] 昨天数据库连接失败了\n`)
	expect(t, call(r, args{"query": "port 9999"}), `^No message`)
	expect(t, call(r, args{"query": " "}), `give query`)
	expect(t, call(r, args{"query": "port", "offset": -1}), `offset must`)
}

func TestSearchIsPagedAndPassesOverItselfAndUndoneTurns(t *testing.T) {
	r := rig.New(t, recall.Plugin)
	for i := range 12 {
		show(r, fmt.Sprint("sheep ", i))
	}
	undone := show(r, "sheep undone")
	drop(r, undone)
	r.Must(session.TurnUndone.Append(r.Agent.Session(), session.Undone{From: undone}))
	r.Model.Will(rig.Calls("session_search", args{"query": "sheep"}), rig.Say("ok"))
	r.Ask("count")
	expect(t, call(r, args{"query": "sheep"}), `^\[seq 11, user\] sheep 11\n(\[.*\n){9}.*offset 10`)
	expect(t, call(r, args{"query": "sheep", "offset": 10}), `^.*sheep 1\n.*sheep 0\n\(Give`)
	expect(t, call(r, args{"query": "sheep", "offset": 99}), `^No message`)
}

func TestFetch(t *testing.T) {
	r := rig.New(t, recall.Plugin)
	whole := strings.Repeat("日本語", 5000)
	drop(r, show(r, whole))
	got := ""
	page := regexp.MustCompile(`^\[seq 0, user\] (.*)\n(?:.*offset (\d+))?`)
	for offset := "0"; offset != ""; {
		match := page.FindStringSubmatch(llm.TextOf(r.Call("session_search", `{"seq": 0, "offset": `+offset+`}`).Content))
		got, offset = got+match[1], match[2]
	}
	if got != whole {
		t.Errorf("the pages come to %d bytes of %d", len(got), len(whole))
	}
	for _, seq := range []int{-1, 2, 999} {
		expect(t, call(r, args{"seq": seq}), `no message has seq`)
	}
}
