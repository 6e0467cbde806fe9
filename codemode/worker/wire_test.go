package worker

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"
	"testing"

	"github.com/dsh/dsh/runtime/code"
	"github.com/dsh/dsh/runtime/tool"
)

func wireOf(frames ...frame) []byte {
	var wire bytes.Buffer
	newLink(nil, &wire).send(frames...)
	return wire.Bytes()
}

func TestTheHostRefusesNonsense(t *testing.T) {
	b := newBench(t, `{}`)
	for name, wire := range map[string][]byte{
		"a huge frame":     bytes.Repeat([]byte{0xff}, prefixBytes),
		"an unknown kind":  wireOf(frame{kind: setupFrame}),
		"a broken ending":  wireOf(frame{kind: doneFrame, head: "{"}),
		"a broken result":  wireOf(frame{kind: doneFrame, head: "{}", body: []byte("{")}),
		"too many at once": wireOf(slices.Repeat([]frame{{kind: callFrame, head: "hang"}}, windowCalls+1)...),
	} {
		w := &process{link: newLink(bytes.NewReader(wire), io.Discard), cmd: exec.Command("bash", "-c", ""), exited: make(chan struct{})}
		b.Must(w.cmd.Run())
		close(w.exited)
		var err error
		work := func(c *tool.Call) {
			_, err = code.Service.From(b.Root).(*host).run(t.Context(), w, c, code.Program{}, nil, nil)
		}
		b.Execute(context.WithValue(t.Context(), workKey{}, work), &tool.Call{Name: "host"})
		t.Log(name)
		b.failed(code.Result{}, err, code.Crashed, errProtocol.Error())
	}
}
