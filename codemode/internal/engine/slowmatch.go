package engine

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dop251/goja"
)

// A match cannot be interrupted, so it has a time limit: enough for a linear
// scan of its text on a slow machine, and little for a pattern that explodes.
const (
	matchTimeBase    = 5 * time.Second
	matchTimePerChar = time.Microsecond
)

// longText is the length from which a string is worth pinning.
const longText = 1024

// pinnedText remembers the long string that was last searched.
type pinnedText struct {
	original goja.String
	pinned   goja.Value // nil until it is searched again
}

// pinningText speeds up repeated searches of one non-ASCII string. Before each,
// goja compares the string with the last, unit by unit, unless it came from Go.
// So from the second search on it is given a copy that did.
func (r *Runtime) pinningText(search native) native {
	return func(c goja.FunctionCall) goja.Value {
		text, ok := c.Argument(0).(goja.String)
		if !ok || text.Length() < longText || reflect.TypeOf(text).Kind() == reflect.String { // ASCII
			return search(c)
		}
		last := &r.lastSearched
		if last.original == nil || reflect.TypeOf(last.original).Kind() != reflect.TypeOf(text).Kind() ||
			reflect.ValueOf(last.original).Pointer() != reflect.ValueOf(text).Pointer() || last.original.Length() != text.Length() {
			*last = pinnedText{original: text}
			return search(c)
		}
		if last.pinned == nil {
			if last.pinned = r.vm.ToValue(text.String()); !last.pinned.SameAs(text) {
				last.pinned = text // a lone surrogate would not survive
			}
		}
		return search(goja.FunctionCall{This: c.This, Arguments: []goja.Value{last.pinned}})
	}
}

// timedMatch sets the time limit of a match, and rewords the timeout, which
// would quote the whole text.
func (r *Runtime) timedMatch(match native) native {
	compiled := privateAt[*regexp2.Regexp]("pattern", "regexp2Wrapper", "rx")
	return func(c goja.FunctionCall) goja.Value {
		pattern, isObject := c.This.(*goja.Object)
		text, isString := c.Argument(0).(goja.String)
		limit := r.matchTimeBase
		if isString {
			limit += time.Duration(text.Length()) * matchTimePerChar
		}
		if isObject {
			if rx := compiled.in(pattern); rx != nil {
				(*rx).MatchTimeout = limit
			}
		}
		defer func() {
			p := recover()
			if v := reflect.ValueOf(p); v.Kind() == reflect.String && strings.HasPrefix(v.String(), "match timeout") {
				p = r.newError("RangeError", fmt.Sprintf(
					"the regular expression %s gave up after %v of backtracking; avoid nested repeats such as (a+)+, or search a line at a time",
					abridge(c.This.String(), 200), limit.Round(100*time.Millisecond)))
			}
			if p != nil {
				panic(p)
			}
		}()
		return match(c)
	}
}
