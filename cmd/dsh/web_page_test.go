package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
	"github.com/dsh/dsh/internal/testing/testenv"
)

// TestWebPage runs testdata/web/scenarios.mjs in Chromium. With DSH_SHOTS set to a folder, it leaves pictures of each view there.
func TestWebPage(t *testing.T) {
	node, chromium := testenv.Need(t, "node"), testenv.Need(t, "chromium")
	if _, err := os.Stat(filepath.Join(testenv.Root(), "node_modules", "playwright-core")); err != nil {
		testenv.Lacks(t, "the packages of npm ci")
	}
	t.Parallel()
	u := newUser(t, mockmodel.Options{})
	u.env = append(u.env, "DEEPSEEK_API_KEY=") // the first scenario stores one
	u.dir = filepath.Join(filepath.Dir(u.home), "src", "ledger")
	u.write("panel.ts", "import { h,\n  type Page } from 'dsh/web'; export default () => {};")
	example := filepath.Join(testenv.Root(), "scripts", "web", "changes.ts")
	s := u.serve("--plugin", "panel.ts", "--plugin", example, "--ask", `tool == "bash" && args.command contains "install"`)

	// The scenarios script the model through this.
	director := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		script, _ := io.ReadAll(r.Body)
		replies, err := mockmodel.ParseScript(script)
		switch u.model.Will(replies...); {
		case err != nil:
			t.Error(err)
		case r.Method != http.MethodPost:
			t.Errorf("the page loaded %s", r.URL)
		case r.URL.Path == "/release":
			u.model.Release()
		case r.URL.Path == "/last":
			requests := u.model.Requests()
			_, _ = w.Write(requests[len(requests)-1].Body)
		}
	}))
	defer director.Close()
	defer u.model.Close()

	setting, err := json.Marshal(map[string]string{
		"link": s.link, "director": director.URL, "chromium": chromium, "workspace": u.dir, "key": mockmodel.Key, "shots": os.Getenv("DSH_SHOTS"),
	})
	u.must(err)
	cmd := exec.CommandContext(t.Context(), node, filepath.Join("testdata", "web", "scenarios.mjs"))
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = u.env, strings.NewReader(string(setting)), t.Output(), t.Output()
	u.must(cmd.Run())
}
