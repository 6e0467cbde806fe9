package sqlite

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/runtime/session/internal/sessiontest"
)

func exec(t *testing.T, query string, args ...any) {
	db, err := sql.Open("sqlite", home.State("sessions.db"))
	if err == nil {
		defer db.Close()
		_, err = db.Exec(query, args...)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestContract(t *testing.T) {
	sessiontest.Run(t, sessiontest.Subject{Plugin: Plugin, Name: "sqlite", Overwrite: func(t *testing.T, id string, line int, text string) {
		if line == 1 {
			exec(t, "UPDATE sessions SET header = ? WHERE id = ?", text, id)
		} else {
			exec(t, "UPDATE records SET json = ? WHERE session = ? AND line = ?", text, id, line)
		}
	}})
}

func TestTheDatabaseIsMadeOnFirstUseAndIsPrivate(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/a ?#% folder/sessions.db"
	s := &store{path: path}
	defer s.close()
	if _, err := s.List(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Fatalf("%v: %v", info, err)
	}
}

func TestANewerLayoutIsRefused(t *testing.T) {
	r := rig.New(t, Plugin)
	if _, err := os.Stat(home.State("sessions.db")); err == nil {
		t.Fatal("a store that is not used made its database")
	}
	exec(t, "PRAGMA user_version = 2")
	if _, err := session.Backend("sqlite").From(r.Root).List(); err == nil || !strings.Contains(err.Error(), "upgrade dsh") {
		t.Fatal(err)
	}
}
