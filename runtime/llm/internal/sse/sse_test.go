package sse

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(in io.Reader) (events string, err error) {
	for r := NewReader(bufio.NewReaderSize(in, 16)); ; {
		e, err := r.Next()
		if err != nil {
			return events, err
		}
		events += fmt.Sprintf("%s(%s)", e.Name, e.Data)
		if e.Unfinished {
			events += "?"
		}
	}
}

func TestEventsWithEveryLineEnding(t *testing.T) {
	for stream, want := range map[string]string{
		"data: a\n\ndata:b\n\n":                         "(a)(b)",
		"\ufeffdata: a\n\n":                             "(a)",
		"event: e\ndata: a\ndata:  b\n\ndata: c\n\n":    "e(a\n b)(c)",
		": comment\n\n\nid: 1\nretry: 5\ndata: a:b\n\n": "(a:b)",
		"event: unused\n\ndata:\n\ndata: a\n\n":         "(a)",
		"data: longer than the reader's buffer\n\n":     "(longer than the reader's buffer)",
		"data: a\n\ndata: b\n":                          "(a)(b)?",
		"data: a\n\n{\n \"error\": 1\n}\n":              "(a)({\n \"error\": 1\n})?",
		"data: a":                                       "(a)?",
		"":                                              "",
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(stream, "\n", ending)
			for _, in := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
				if got, err := readAll(in); got != want || !errors.Is(err, io.EOF) {
					t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
				}
			}
		}
	}
}

func TestABrokenStreamGivesNoPartOfAnEvent(t *testing.T) {
	got, err := readAll(io.MultiReader(strings.NewReader("data: a\n\ndata: b"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if got != "(a)" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAnEventIsBounded(t *testing.T) {
	for _, piece := range []string{strings.Repeat("x", 4096), "data: " + strings.Repeat("x", 4096) + "\n"} {
		_, err := NewReader(bufio.NewReader(strings.NewReader(strings.Repeat(piece, MaxEventBytes/4096+2)))).Next()
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

// Any bytes give the same events whatever their line endings and however they are split.
// Cutting the stream short changes no event that was finished, and data survives a round trip.
func FuzzEvents(f *testing.F) {
	f.Add("\ufeffevent: e\r\ndata: a\rdata:b\n\n: comment\n{\n \"error\": 1\n}\n", uint16(20))
	f.Add("event: unused\n\ndata:\n\nid: 1\nretry: 5\ndata:  a:b\r\n\r\ndata\ndata\n\ndata: [DONE]", uint16(50))
	f.Fuzz(func(t *testing.T, stream string, cut uint16) {
		plain := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
		want, _ := readAll(strings.NewReader(plain))
		head := stream[:int(cut)%(len(stream)+1)]
		for _, in := range []io.Reader{
			iotest.OneByteReader(strings.NewReader(stream)),
			iotest.DataErrReader(strings.NewReader(stream)),
			io.MultiReader(strings.NewReader(head), strings.NewReader(stream[len(head):])),
		} {
			if got, err := readAll(in); got != want || !errors.Is(err, io.EOF) {
				t.Fatalf("got %q and %v, want %q", got, err, want)
			}
		}
		got, err := readAll(io.MultiReader(strings.NewReader(head), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if !strings.HasPrefix(want, got) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("cut short it gave %q and %v, and whole %q", got, err, want)
		}
		sent := "data: " + strings.ReplaceAll(plain, "\n", "\ndata: ") + "\n\n"
		if got, _ := readAll(strings.NewReader(sent)); plain != "" && got != "("+plain+")" {
			t.Fatalf("sent as data it came back as %q", got)
		}
	})
}
