package background_test

import (
	"context"
	"strings"
	"testing"

	"github.com/dsh/dsh/internal/testing/rig"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/world/local"
	"github.com/dsh/dsh/tools/internal/background"
)

func TestAReadNeverSplitsACharacter(t *testing.T) {
	call := &tool.Call{View: rig.New(t, local.Plugin).Root}
	u := background.NewUnread(context.Background(), call)
	var reads []string
	take := func() {
		text, err := u.Take().For(t.Context(), call)
		if err != nil {
			t.Fatal(err)
		}
		reads = append(reads, text)
	}
	for _, b := range []byte("é😀\xe2") {
		_, _ = u.Write([]byte{b})
		take()
	}
	u.Close()
	take()
	take()
	if got := strings.Join(reads, "|"); got != "|é||||😀||\uFFFD|" {
		t.Errorf("got %q", got)
	}
}
