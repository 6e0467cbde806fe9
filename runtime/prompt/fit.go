package prompt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/dsh/dsh/internal/quote"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/session"
)

// A Fitting is how to tell the model an assembly, given what it has been told.
type Fitting struct {
	System   string
	Sections []llm.SectionRef // the parts of System
	Updates  []llm.Message    // to be appended to the history
}

// told caches, for one agent, the parts that its history holds.
type told struct {
	through llm.History
	digests map[string]string
}

var toldCache kernel.Local[told]

// Fit compares the assembly with the session's log. The system prompt is the one
// last sent, unless the tools differ, which spoils the cache anyway. A part that
// the history lacks, even because it was compacted away, comes back as an update.
// Only the agent's turn may call it.
func (a Assembly) Fit() Fitting {
	var f Fitting
	if sent, ok := session.RequestHeader.Last(a.Session); ok && slices.EqualFunc(sent.Header.Tools, a.Tools, sameTool) {
		f.System, f.Sections = sent.Header.System, sent.Sections
	} else {
		f.System, f.Sections = join(a.Sections)
	}

	known := map[string]string{}
	for _, ref := range f.Sections {
		known[ref.Name] = ref.Digest
	}
	maps.Copy(known, toldCache.Of(a.Scope).catchUp(a.Session.History()))

	for _, p := range slices.Concat(a.Sections, a.Contexts) {
		if ref := p.ref(); ref.Digest != known[p.Name] {
			if known[p.Name] != "" {
				p.Text = "This replaces the earlier " + p.Name + " section.\n\n" + p.Text
			}
			f.Updates = append(f.Updates, update(ref, p.Text))
		}
		delete(known, p.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if known[name] != "" {
			f.Updates = append(f.Updates, update(llm.SectionRef{Name: name}, "The earlier "+name+" section no longer applies."))
		}
	}
	return f
}

func (t *told) catchUp(history llm.History) map[string]string {
	if t.digests == nil || !history.Extends(t.through) {
		*t = told{digests: map[string]string{}}
	}
	for _, m := range history.From(t.through.Len()) {
		for _, ref := range m.Source.Sections {
			t.digests[ref.Name] = ref.Digest
		}
	}
	t.through = history
	return t.digests
}

func update(ref llm.SectionRef, text string) llm.Message {
	m := llm.PluginText("system-prompt", quote.Reminder(text))
	m.Source.Form, m.Source.Sections = "snapshot", []llm.SectionRef{ref}
	return m
}

func join(parts []Part) (string, []llm.SectionRef) {
	texts, refs := make([]string, len(parts)), make([]llm.SectionRef, len(parts))
	for i, p := range parts {
		texts[i], refs[i] = p.Text, p.ref()
	}
	return strings.Join(texts, "\n\n"), refs
}

func (p Part) ref() llm.SectionRef {
	sum := sha256.Sum256([]byte(p.Text))
	return llm.SectionRef{Name: p.Name, Digest: hex.EncodeToString(sum[:8])}
}

func sameTool(a, b llm.ToolSchema) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
}
