package engine

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"
)

// A search is one call of a regular expression's method, in its quick form.
type search struct {
	*quickMatcher
	*quickPattern
	regexp  *goja.Object
	subject goja.String
	text    string     // the subject
	second  goja.Value // argument
}

// next finds one match, going by lastIndex and moving it where the flags say so.
func (s search) next() (groups []int, sure bool) {
	if !s.global && !s.sticky {
		return s.Find(s.text, 0, false)
	}
	last := s.regexp.Get("lastIndex")
	if !goja.IsNumber(last) {
		return nil, false
	}
	end := 0
	if groups, sure = s.Find(s.text, int(min(max(last.ToInteger(), 0), int64(len(s.text)+1))), s.sticky); groups != nil {
		end = groups[1]
	}
	return groups, sure && s.regexp.Set("lastIndex", end) == nil
}

// each visits every match, and reports whether it came to the end.
func (s search) each(visit func(groups []int)) bool {
	for from := 0; from <= len(s.text); {
		groups, sure := s.Find(s.text, from, false)
		if groups == nil || !sure {
			return sure
		}
		visit(groups)
		from = max(groups[1], groups[0]+1)
	}
	return true
}

// captures appends the text of each group.
func (s search) captures(to []goja.Value, groups []int) []goja.Value {
	for ; len(groups) > 0; groups = groups[2:] {
		if groups[0] < 0 {
			to = append(to, goja.Undefined())
		} else {
			to = append(to, s.subject.Substring(groups[0], groups[1]))
		}
	}
	return to
}

func (s search) test() goja.Value {
	if groups, sure := s.next(); sure {
		return s.vm.ToValue(groups != nil)
	}
	return nil
}

func (s search) exec() goja.Value {
	groups, sure := s.next()
	if !sure {
		return nil
	} else if groups == nil {
		return goja.Null()
	}
	items, named := s.captures(make([]goja.Value, 0, len(groups)/2), groups), goja.Undefined()
	if s.names != nil {
		object := s.vm.CreateObject(nil)
		for i, name := range s.names {
			if name != "" && (object.Get(name) == nil || groups[2*i] >= 0) { // alternatives may share a name
				check(object.DefineDataProperty(name, items[i], goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
			}
		}
		named = object
	}
	return s.ofMatch(items, s.vm.ToValue(groups[0]), s.subject, named)
}

func (s search) match() goja.Value {
	if !s.global {
		return s.exec()
	}
	var found []goja.Value
	switch {
	case s.sticky || !s.each(func(groups []int) { found = s.captures(found, groups[:2]) }) || s.regexp.Set("lastIndex", 0) != nil:
		return nil
	case found == nil:
		return goja.Null()
	}
	return s.of(found)
}

// replace knows only a replacement that is plain text.
func (s search) replace() goja.Value {
	if reflect.TypeOf(s.second) != asciiText || s.sticky || strings.Contains(s.second.String(), "$") {
		return nil
	}
	var result strings.Builder
	from, sure := 0, false
	put := func(groups []int) {
		if result.Cap() == 0 {
			result.Grow(len(s.text))
		}
		result.WriteString(s.text[from:groups[0]])
		result.WriteString(s.second.String())
		from = groups[1]
	}
	var groups []int
	if s.global {
		sure = s.each(put) && s.regexp.Set("lastIndex", 0) == nil
	} else if groups, sure = s.next(); groups != nil {
		put(groups)
	}
	switch {
	case !sure:
		return nil
	case from == 0 && result.Len() == 0:
		return s.subject
	}
	result.WriteString(s.text[from:])
	return s.vm.ToValue(result.String())
}

func (s search) split() goja.Value {
	if s.text == "" || !goja.IsUndefined(s.second) {
		return nil
	}
	pieces, from := make([]goja.Value, 0, 8), 0
	if !s.each(func(groups []int) {
		if groups[1] > from && groups[0] < len(s.text) {
			pieces, from = s.captures(append(pieces, s.subject.Substring(from, groups[0])), groups[2:]), groups[1]
		}
	}) {
		return nil
	}
	return s.of(append(pieces, s.subject.Substring(from, len(s.text))))
}
