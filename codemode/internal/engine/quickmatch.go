package engine

import (
	"reflect"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
	"github.com/dop251/goja"

	"github.com/dsh/dsh/codemode/internal/engine/internal/bytematch"
)

// The two of goja's kinds of string that hold a Go string.
var (
	asciiText    = reflect.TypeOf(goja.StringFromUTF16([]uint16{'a'}))
	importedText = reflect.TypeOf(new(goja.Runtime).ToValue("too long to be scanned at once"))
)

// maxPatterns is how many compiled patterns are kept.
const maxPatterns = 256

// A quickMatcher gives searches to [bytematch] before goja has them.
type quickMatcher struct {
	*arrays
	prototype *goja.Object
	builtin   goja.Value // its exec
	compiled  private[*regexp2.Regexp]
	standard  private[bool]
	patterns  map[*regexp2.Regexp]*quickPattern // nil for those that are left to goja
}

type quickPattern struct {
	*bytematch.Pattern
	global, sticky bool
	names          []string // of the groups, if any has one
}

func newQuickMatcher(a *arrays, prototype *goja.Object) *quickMatcher {
	return &quickMatcher{
		a, prototype, prototype.Get("exec"),
		privateAt[*regexp2.Regexp]("pattern", "regexp2Wrapper", "rx"), privateAt[bool]("standard"), map[*regexp2.Regexp]*quickPattern{},
	}
}

// first tries a method's quick form, which returns nil if it has changed nothing
// and cannot answer.
func (q *quickMatcher) first(quick func(search) goja.Value) func(native) native {
	return func(slow native) native {
		return func(c goja.FunctionCall) goja.Value {
			s := search{quickMatcher: q, second: c.Argument(1)}
			s.regexp, _ = c.This.(*goja.Object)
			if s.subject, _ = c.Argument(0).(goja.String); s.regexp != nil && oneBytePerCharacter(s.subject) {
				if s.text, s.quickPattern = s.subject.String(), q.patternOf(s.regexp); s.quickPattern != nil {
					if v := quick(s); v != nil {
						return v
					}
				}
			}
			return slow(c)
		}
	}
}

func oneBytePerCharacter(s goja.String) bool {
	kind := reflect.TypeOf(s)
	return kind == asciiText || kind == importedText && s.Length() == len(s.String())
}

// untouched reports whether a program has left alone how the object searches.
func (q *quickMatcher) untouched(regexp *goja.Object) bool {
	return is(q.standard.in(regexp), true) && regexp.Prototype() == q.prototype && q.prototype.Get("exec") == q.builtin
}

func (q *quickMatcher) patternOf(regexp *goja.Object) *quickPattern {
	rx := q.compiled.in(regexp)
	if rx == nil || !q.untouched(regexp) {
		return nil
	}
	p, known := q.patterns[*rx]
	if !known {
		if len(q.patterns) == maxPatterns {
			clear(q.patterns)
		}
		p = compileQuick(*rx, regexp.Get("flags").String())
		q.patterns[*rx] = p
	}
	return p
}

func compileQuick(rx *regexp2.Regexp, flags string) *quickPattern {
	options := syntax.ECMAScript
	for _, flag := range flags {
		options |= map[rune]syntax.RegexOptions{'m': syntax.Multiline, 's': syntax.Singleline, 'i': syntax.IgnoreCase, 'u': syntax.Unicode}[flag]
	}
	p := &quickPattern{Pattern: bytematch.Compile(rx.String(), options), global: strings.Contains(flags, "g"), sticky: strings.Contains(flags, "y")}
	if p.Pattern == nil {
		return nil
	}
	if names := rx.GetGroupNames(); slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		p.names = names
	}
	return p
}

// spareCopies keeps matchAll, which copies its pattern with the same flags, from
// compiling it again each time.
func (q *quickMatcher) spareCopies(class *goja.Object) {
	field := privateAt[func([]goja.Value, *goja.Object) *goja.Object]("construct")
	construct := field.in(class)
	if construct == nil {
		return
	}
	slow := *construct
	*construct = func(args []goja.Value, target *goja.Object) *goja.Object {
		if len(args) == 2 && (target == nil || target == class) {
			if regexp, ok := args[0].(*goja.Object); ok && q.untouched(regexp) && args[1].StrictEquals(regexp.Get("flags")) {
				args = args[:1]
			}
		}
		return slow(args, target)
	}
}
