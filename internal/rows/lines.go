package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// These bound one row, so that a file with no newline cannot exhaust memory. The
// first row is a header, so a file that is no log is refused early.
const maxHeaderBytes, maxRowBytes = 1 << 20, 1 << 30

// A Line is one row of a file.
type Line struct {
	Text     []byte // valid until the next line is read
	Number   int
	Finished bool  // by a newline
	offset   int64 // of its first byte
}

// Lines yields the lines that are not blank. A line that cannot be read ends them.
func Lines(r *bufio.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		var long []byte
		for l := (Line{Number: 1}); ; l.Number++ {
			text, err := r.ReadSlice('\n')
			for long = long[:0]; errors.Is(err, bufio.ErrBufferFull); {
				if len(long) == 0 {
					long = append(long, text...)
				} else if l.Number == 1 && len(long) > maxHeaderBytes {
					err = errors.New("it is longer than 1 MiB, so it is no session header")
					break
				} else if len(long) > maxRowBytes {
					err = errors.New("it is longer than 1 GiB")
					break
				}
				text, err = r.ReadSlice('\n')
				long = append(long, text...)
				text = long
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(l, fmt.Errorf("line %d: %w", l.Number, err))
				return
			}
			l.Text, l.Finished = bytes.TrimPrefix(text, []byte("\ufeff")), err == nil
			if len(bytes.TrimSpace(l.Text)) > 0 && !yield(l, nil) || !l.Finished {
				return
			}
			l.offset += int64(len(text))
		}
	}
}
