package mocke2b_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/internal/testing/mocke2b"
	"github.com/dsh/dsh/internal/testing/testenv"
)

func TestTheOfficialClientTakesItForE2B(t *testing.T) {
	node := testenv.Need(t, "node")
	if _, err := os.Stat(filepath.Join(testenv.Root(), "node_modules", "e2b")); err != nil {
		testenv.Lacks(t, "e2b (npm ci)")
	}
	client := exec.CommandContext(t.Context(), node, "testdata/client.mjs")
	client.Env = mocke2b.Start(t, false).Env
	if out, err := client.CombinedOutput(); err != nil || string(out) != "done\n" {
		t.Fatalf("%v\n%s", err, out)
	}
}
