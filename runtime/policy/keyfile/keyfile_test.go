package keyfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/policy"
)

func save(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(path, mode); err != nil {
		t.Fatal(err)
	}
}

func TestTheEnvironmentComesFirst(t *testing.T) {
	secrets := policy.Secrets.From(rig.New(t, Plugin).Root)
	path := home.Config("credentials.yml")
	check := func(want string) {
		t.Helper()
		got, err := secrets.Lookup(t.Context(), "TEST_KEY")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	t.Setenv("TEST_KEY", " ")
	check("")
	save(t, path, "TEST_KEY: filed", 0o600)
	check("filed")
	save(t, path, "TEST_KEY: filed", 0o640)
	check(path + " is open to other users; run: chmod 600 '" + path + "'")
	t.Setenv("TEST_KEY", "set\r\n")
	check("set")

	t.Setenv("TEST_KEY", "")
	path = t.TempDir()
	secrets = &keeper{file: file(path)}
	check(path + " must be a regular file of at most 1 MiB")
}

func lookUp(t *testing.T, text string) (secret, problem string) {
	t.Setenv("TEST_KEY", "")
	path := filepath.Join(t.TempDir(), "credentials.yml")
	save(t, path, text, 0o600)
	secret, err := (&keeper{file: file(path)}).Lookup(t.Context(), "TEST_KEY")
	if err != nil {
		problem = strings.TrimPrefix(err.Error(), path)
	}
	return secret, problem
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeffTEST_KEY: sk-1\r\n\r\nOTHER: x\r\n": "sk-1",
		"# keys\n  TEST_KEY  :   sk-1 \t # mine\n": "sk-1",
		`" TEST_KEY": " sk-1\n"`:                   "sk-1",
		"OTHER: &k sk-1\nTEST_KEY: *k":             "sk-1",
		"TEST_KEY: 0012e3":                         "0012e3",
		"TEST_KEY: ~":                              "",
		"OTHER: x":                                 "",
		"# nothing yet\n":                          "",
		"---\n":                                    "",
	} {
		if secret, problem := lookUp(t, text); secret != want || problem != "" {
			t.Errorf("%q gave %q and %q, want %q", text, secret, problem, want)
		}
	}
}

func TestErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"TEST_KEY=5ecret":            ":1: not a mapping",
		"A: b\nTEST_KEY: a: 5ecret":  ":2: not valid YAML",
		"TEST_KEY: *5ecret":          ": not valid YAML",
		"TEST_KEY: !5ecret":          ":1: the secret is not text",
		"A: b\nrefs:\n  KEY: 5ecret": ":2: the secret is not text",
		"5ecret: a\n5ecret: b":       ":2: this name is also on an earlier line",
	} {
		if _, problem := lookUp(t, text); !strings.Contains(problem, want) || strings.Contains(problem, "5ecret") {
			t.Errorf("%q gave %q, want %q", text, problem, want)
		}
	}
}

func TestAKeyFromACommand(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	secrets := policy.Secrets.From(rig.New(t, Plugin).Root)
	for entry, want := range map[string]string{
		`{command: "echo ran >>count; echo one; echo login: me"}`: "one",
		"\r\n  command: printf ' two\\r\\n'\r\n":                  "two",
		`{command: "echo 5ecret; echo 5ecret >&2; exit 4"}`:       "the command for TEST_KEY failed (exit status 4); run it in a shell to see why",
		`{command: "true"}`: "the command for TEST_KEY printed no key",
		`{command: "yes"}`:  "the command for TEST_KEY failed",
		`{comand: "true"}`:  "credentials.yml:1: the secret is not text",
	} {
		save(t, home.Config("credentials.yml"), "TEST_KEY: "+entry, 0o600)
		for range 2 {
			got, err := secrets.Lookup(t.Context(), "TEST_KEY")
			if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %q and %v, want %q", entry, got, err, want)
			}
		}
	}
	if count, _ := os.ReadFile(filepath.Join(home.User(), "count")); string(count) != "ran\n" {
		t.Errorf("the command left %q", count)
	}
}
