// Package bytematch runs everyday regular expressions over text that has one
// byte for each character. goja's engine first widens the whole text to runes,
// and then interprets; this works in place, several times faster. It takes that
// engine's own parse of a pattern, and leaves to it whatever is hard or slow.
package bytematch

import (
	"strings"

	"github.com/dlclark/regexp2/v2/syntax"
)

const (
	// A search may take this many steps, and more for each byte ahead of it.
	baseSteps, stepsPerByte = 4096, 32
	// maxRepeats bounds the repeats of groups in one match, since each takes stack.
	maxRepeats = 2000
)

// A Pattern is a compiled expression. It is not safe for concurrent use.
type Pattern struct {
	start step

	// The search in progress.
	text    string
	groups  []int
	steps   int // left
	repeats int
	covered int // no match starts at or before this
}

// Compile returns nil if the expression looks around, refers back, or repeats
// a group that can be empty.
func Compile(source string, options syntax.RegexOptions) *Pattern {
	tree, err := syntax.Parse(source, syntax.ParseOptions{RegexOptions: options})
	if err != nil || tree.Capnumlist != nil { // which lists group numbers that have gaps
		return nil
	}
	c := compiler{Pattern: &Pattern{groups: make([]int, 2*tree.Captop)}}
	if c.start = c.node(tree.Root, step{run: func(int) bool { return true }}); c.refused {
		return nil
	}
	return c.Pattern
}

// Find returns the start and end of each group in the first match at or after
// from, or only at from if sticky is set. They are -1 for a group that took no
// part, and last until the next call. There are none if there is no match.
// Unless sure is set the search was given up, as too long.
func (p *Pattern) Find(text string, from int, sticky bool) (groups []int, sure bool) {
	p.text, p.steps = text, baseSteps+stepsPerByte*(len(text)-from)
	for i := range p.groups {
		p.groups[i] = -1
	}
	found := false
	for at := from; !found && p.steps > 0; at = p.covered + 1 {
		if !sticky && !p.start.anchored {
			at = p.start.seek(text, at)
		} else if at > from {
			break
		}
		if at > len(text) {
			break
		}
		p.covered = at
		found = p.start.run(at)
	}
	if p.text = ""; !found {
		return nil, p.steps > 0
	}
	return p.groups, p.steps > 0
}

// A step matches the rest of a pattern.
type step struct {
	run func(at int) bool

	// What any match begins with, as far as that is known.
	anchored bool
	prefix   string
	first    *byteSet
}

// seek returns the next place where the step may match, or one past the end.
func (s *step) seek(text string, at int) int {
	switch {
	case at > len(text):
	case s.prefix != "":
		if i := strings.Index(text[at:], s.prefix); i >= 0 {
			return at + i
		}
		return len(text) + 1
	case s.first != nil:
		for at < len(text) && !s.first[text[at]] {
			at++
		}
	}
	return at
}

// then returns a step that begins as s does.
func (s step) then(run func(at int) bool) step {
	s.run = run
	return s
}

type byteSet [256]bool

// union treats nil as the set of everything.
func union(a, b *byteSet) *byteSet {
	if a == nil || b == nil {
		return nil
	}
	both := *a
	for i, in := range b {
		both[i] = both[i] || in
	}
	return &both
}
