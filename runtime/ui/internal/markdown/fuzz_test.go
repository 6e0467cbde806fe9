package markdown

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Any text renders alike however it streams, in rows that can do nothing to a terminal but style it.
func FuzzRender(f *testing.F) {
	f.Add("## Title\r\n\n* one **two `three`** ~~four~~\n  1. _five_ [six](https://a.b/c) \\* <a.b>\n> > 汉🙂\n---\n", uint8(20), uint8(3))
	f.Add("|a|b|\n|:-|-:|\n|汉字|x\\|y|\n\n ```go\n\tcode\x1b]0;title\a\n```\n![a](\x1b[2J)\u202e", uint8(5), uint8(0))
	style := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, text string, width, size uint8) {
		var pieces []string
		for piece := range slices.Chunk([]rune(text), int(size)+1+len(text)/16) { // each is a frame, which draws the whole of the open line
			pieces = append(pieces, string(piece))
		}
		rows := render(int(width)+1, strings.Join(pieces, ""))
		if streamed := render(int(width)+1, pieces...); !slices.Equal(streamed, rows) {
			t.Fatalf("streamed it is %q, and whole %q", streamed, rows)
		}
		for _, row := range rows {
			if !utf8.ValidString(row) || strings.ContainsFunc(style.ReplaceAllString(row, ""), unicode.IsControl) {
				t.Fatalf("a control character or a stray byte is in %q", row)
			}
		}
	})
}
