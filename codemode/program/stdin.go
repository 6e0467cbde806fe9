package program

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/dsh/dsh/internal/patient"
	"github.com/dsh/dsh/runtime/code"
	"github.com/dsh/dsh/runtime/ui"
)

// A stdin ends its script as a usage error if it has what a program cannot take.
type stdin struct {
	from       io.Reader
	size, read int64 // size is 0 unless it is a regular file
}

func newStdin(ctx context.Context, in ui.Invocation) *stdin {
	return &stdin{from: patient.Stdin(ctx, in.Stdin, in.Stderr, "the script reads it, and -n gives it an empty one"), size: patient.Left(in.Stdin)}
}

func (s *stdin) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	first := s.read == 0
	switch s.read += int64(n); {
	case max(s.size, s.read) > code.MaxInputBytes:
		return 0, badInput(fmt.Sprintf("it is over the limit of %d MiB; filter or split it", code.MaxInputBytes>>20))
	case first && (bytes.HasPrefix(p[:n], []byte("\xff\xfe")) || bytes.HasPrefix(p[:n], []byte("\xfe\xff"))):
		return 0, badInput("it is UTF-16; pipe it through iconv -f UTF-16 -t UTF-8")
	}
	return n, err
}

func badInput(why string) error {
	return &code.Failure{Kind: code.Exception, Code: codeBadInput, Message: "cannot take stdin: " + why}
}
