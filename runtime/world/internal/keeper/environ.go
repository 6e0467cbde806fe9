package keeper

import (
	"os"
	"slices"
	"strings"

	"github.com/dsh/dsh/runtime/policy"
)

var secretWords = []string{"KEY", "SECRET", "TOKEN", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "_HEADERS"}

func looksSecret(name string) bool {
	// This names a setting, and git stops if it is missing.
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	name = strings.ToUpper(name)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

// environment returns dsh's own without its secrets, and with added on top.
func (p *Pool) environment(dir string, added []string) []string {
	keys := policy.Concealed(p.scope)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		isKey := func(key policy.Secret) bool { return key.Variable == name || key.Value != "" && key.Value == value }
		return (looksSecret(name) || slices.ContainsFunc(keys, isKey)) && !slices.Contains(p.passEnv, name)
	})
	if os.Getenv("SHELL") == "" {
		env = append(env, "SHELL=/bin/sh") // or bash looks it up in the user database at each start
	}
	for _, entry := range append([]string{"PWD=" + dir}, added...) {
		prefix := entry[:strings.IndexByte(entry, '=')+1]
		if prefix != "" {
			env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, prefix) }), entry)
		}
	}
	return env
}
