package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dsh/dsh/internal/testing/mockmodel"
)

// The commands have half a GiB, so one that takes in all of huge.ts or /dev/zero dies of it.
func TestWhatIsPastALimitIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	aliases := "- &a0 [x]\n"
	for i := range 40 {
		aliases += fmt.Sprintf("- &a%d [*a%d, *a%[2]d]\n", i+1, i)
	}
	var servers []string
	for i := range 1001 {
		servers = append(servers, fmt.Sprintf(`"s%d": {"command": "true"}`, i))
	}
	const bundle = "mkdir -p b $DSH_HOME/profiles/repl; touch b/cordis.patch.yml; "
	for _, c := range []struct {
		command string
		status  int
		says    string
	}{
		{"dsh --patch /dev/zero go", 2, "limit of 1 MiB"},
		{"dsh --patch aliases.yml go", 2, "limit of 200000 values"},
		{"dsh --schema /dev/zero go", 2, "limit of 256 KiB"},
		{"dsh --mcp /dev/zero go", 2, "limit of 16 MiB"},
		{"dsh --mcp servers.json go", 2, "1001 servers"},
		{"dsh --plugin huge.ts go", 2, "huge.ts.*limit of 16 MiB"},
		{"dsh --plugin imports-huge.ts go", 2, "imports-huge.ts:1.*limit of 16 MiB"},
		{"dsh --plugin imports-pipe.ts go", 2, "pipe.ts: it is not a regular file"},
		{"dsh --plugin deep.ts go", 2, "limit of 10000 levels"},
		{"dsh plugin list --profile web --plugin huge.ts", 0, "failed.*limit of 16 MiB"},
		{"dsh run huge.ts", 1, "huge.ts.*limit of 16 MiB"},
		{"dsh run imports-huge.ts", 1, "imports-huge.ts:1.*limit of 16 MiB"},
		{"dsh run deep.ts", 1, "limit of 10000 levels"},
		{"dsh run pipe.ts", 2, "not a regular file"},
		{"dsh </dev/zero", 2, "longer than 4 MiB"},
		{"dsh go <huge.ts", 2, "cannot take stdin: it is over the limit of 256 MiB"},
		{"dsh run -o json -e 'try { input } catch {}' <huge.ts", 2, `"USAGE".*cannot take stdin: it is over the limit of 256 MiB`},
		{"dsh run -e 'return 7' <huge.ts", 0, "^7\n$"},
		{"dsh tool bash - <huge.ts", 2, "limit of 256 MiB"},
		{"dsh -f huge.ts go", 2, "limit of 256 MiB"},
		{"dsh tool bash - <deep.ts", 2, "max depth"},
		{"dsh session import /dev/zero", 2, "no session header"},
		{"dsh --replay huge.ts go", 2, "no session header"},
		{"dsh --replay pipe.ts go", 2, "not a regular file"},
		{"mv huge.ts AGENTS.md; dsh go", 0, "AGENTS.md is left out: it is over the limit of 1 MiB"},
		{"mv pipe.ts $DSH_HOME/AGENTS.md; dsh go", 0, "AGENTS.md is left out.*not a regular file"},
		{bundle + "ln -s $PWD/huge.ts $DSH_HOME/profiles/repl/profile.yml; dsh plugin add ./b", 2, "profile.yml: it is over the limit of 1 MiB"},
		{bundle + "head -c 2000000 huge.ts >b/package.json; dsh plugin add ./b", 2, "package.json: it is over the limit of 1 MiB"},
		{"dsh --patch pipe.ts go 2>&1 | { read -r said; echo $said; echo [] >pipe.ts; cat; }", 0, "waiting for something to write to .*pipe.ts\nok"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, mockmodel.Options{})
			u.model.Will(mockmodel.Reply{Text: "ok"})
			u.write("aliases.yml", aliases)
			u.write("servers.json", `{"mcpServers": {`+strings.Join(servers, ",")+"}}")
			u.write("deep.ts", strings.Repeat("[", 500_000))
			u.write("imports-huge.ts", `import "./huge.ts"`)
			u.write("imports-pipe.ts", `import "./pipe.ts"`)
			u.write("huge.ts", "")
			u.must(os.Truncate(filepath.Join(u.dir, "huge.ts"), 3<<30))
			u.must(syscall.Mkfifo(filepath.Join(u.dir, "pipe.ts"), 0o600))
			if status, out := u.shell("ulimit -d 524288; " + c.command); status != c.status || !regexp.MustCompile(c.says).MatchString(out) {
				t.Errorf("status %d:\n%.2000s", status, out)
			}
		})
	}
}
