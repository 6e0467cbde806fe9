package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// ToJSON writes v as JSON, for a tool or a reader outside JavaScript. It follows
// JSON.stringify, but loses less: a Map becomes an object (or its entries, if a
// key is not a string or number), a Set or typed array an array, a BigInt a
// number, a RegExp its text, and an Error its name, message and fields. A cycle,
// a promise or an iterator is an error that says where it is. The JSON is nil
// for undefined, a function or a symbol. Only the JS thread may call ToJSON.
func (r *Runtime) ToJSON(v goja.Value) (json.RawMessage, error) {
	return (&encoder{r: r, root: "the value"}).encode(orUndefined(v))
}

type encoder struct {
	r          *Runtime
	root       string // what errors call the whole value
	markCycles bool

	out  []byte
	open map[*goja.Object]bool
}

// unwritable is a value that has no JSON form. Its path grows, innermost step
// first, as the encoder unwinds.
type unwritable struct {
	problem string
	path    []string
}

func (e *encoder) encode(v goja.Value) (json.RawMessage, error) {
	e.open = map[*goja.Object]bool{}
	var bad *unwritable
	if thrown := e.r.vm.Try(func() { _, bad = e.value(v, "") }); thrown != nil {
		return nil, thrown
	}
	if bad == nil {
		if !utf8.Valid(e.out) { // a string from outside keeps its stray bytes, which JSON may not hold
			e.out = []byte(string(bytes.Runes(e.out)))
		}
		return e.out, nil
	}
	var path strings.Builder
	for i := len(bad.path) - 1; i >= 0; i-- {
		path.WriteString(bad.path[i])
	}
	where := e.root
	if path.Len() > 0 {
		where = abridge(path.String(), 100) + " in " + e.root
	}
	return nil, fmt.Errorf("%s cannot be written as JSON: %s", where, bad.problem)
}

// value appends v, unless it is of a type that JSON leaves out.
func (e *encoder) value(v goja.Value, key string) (written bool, bad *unwritable) {
	if object, ok := v.(*goja.Object); ok {
		if toJSON, ok := goja.AssertFunction(object.Get("toJSON")); ok {
			v = must(toJSON(object, e.r.vm.ToValue(key)))
		}
	}
	switch v := v.(type) {
	case *goja.Object:
		return e.object(v)
	case goja.String:
		e.out = appendQuoted(e.out, v.String())
		return true, nil
	case *goja.Symbol:
		return false, nil
	}
	switch {
	case goja.IsUndefined(v):
		return false, nil
	case goja.IsNumber(v) && (math.IsNaN(v.ToFloat()) || math.IsInf(v.ToFloat(), 0)):
		e.out = append(e.out, "null"...)
	default:
		e.out = append(e.out, v.String()...)
	}
	return true, nil
}

func (e *encoder) object(object *goja.Object) (written bool, bad *unwritable) {
	switch {
	case e.open[object] && e.markCycles:
		e.out = append(e.out, `"[Circular]"`...)
		return true, nil
	case e.open[object]:
		return false, &unwritable{problem: "it contains itself"}
	case len(e.open) >= maxDataDepth:
		return false, &unwritable{problem: fmt.Sprintf("it is nested more than %d levels deep", maxDataDepth)}
	}
	e.open[object] = true
	defer delete(e.open, object)

	switch e.r.kindOf(object) {
	case kindFunction:
		return false, nil
	case kindPromise:
		return false, &unwritable{problem: "it is a promise; await it, or use Promise.all for a list of them"}
	case kindIterator:
		return false, &unwritable{problem: "it is an iterator; collect it with Array.from"}
	case kindBoxed:
		return e.value(e.r.invoke(object, "valueOf"), "")
	case kindRegExp:
		return e.value(e.r.vm.ToValue(object.String()), "")
	case kindArray, kindTypedArray:
		return true, e.list(object)
	case kindArrayBuffer:
		return true, e.list(must(e.r.vm.New(e.r.vm.Get("Uint8Array"), object)))
	case kindSet:
		return true, e.list(e.r.collect(object))
	case kindMap:
		return true, e.entries(e.r.collect(object))
	case kindError:
		keys := []string{"name", "message"}
		for _, key := range object.Keys() {
			if key != "name" && key != "message" {
				keys = append(keys, key)
			}
		}
		return true, e.fields(keys, func(i int) goja.Value { return get(object, keys[i]) })
	}
	keys := object.Keys()
	return true, e.fields(keys, func(i int) goja.Value { return get(object, keys[i]) })
}

func (e *encoder) list(list *goja.Object) *unwritable {
	e.out = append(e.out, '[')
	for i := range lengthOf(list) {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		written, bad := e.value(orUndefined(list.GetIdx(i)), "")
		if bad != nil {
			bad.path = append(bad.path, "["+strconv.FormatInt(i, 10)+"]")
			return bad
		}
		if !written {
			e.out = append(e.out, "null"...)
		}
	}
	e.out = append(e.out, ']')
	return nil
}

// entries writes a Map as an object when its keys can be an object's.
func (e *encoder) entries(entries *goja.Object) *unwritable {
	part := func(entry, i int) goja.Value { return entries.GetIdx(int64(entry)).ToObject(e.r.vm).GetIdx(int64(i)) }
	keys, taken := make([]string, lengthOf(entries)), map[string]bool{}
	for i := range keys {
		key := part(i, 0)
		if !goja.IsString(key) && !goja.IsNumber(key) || taken[key.String()] {
			return e.list(entries)
		}
		keys[i], taken[key.String()] = key.String(), true
	}
	return e.fields(keys, func(i int) goja.Value { return part(i, 1) })
}

func (e *encoder) fields(keys []string, value func(int) goja.Value) *unwritable {
	e.out = append(e.out, '{')
	empty := len(e.out)
	for i, key := range keys {
		start := len(e.out)
		if start > empty {
			e.out = append(e.out, ',')
		}
		e.out = append(appendQuoted(e.out, key), ':')
		written, bad := e.value(value(i), key)
		if bad != nil {
			bad.path = append(bad.path, "."+key)
			return bad
		}
		if !written {
			e.out = e.out[:start]
		}
	}
	e.out = append(e.out, '}')
	return nil
}

// appendQuoted escapes what JSON.stringify escapes and no more.
func appendQuoted(out []byte, s string) []byte {
	out = append(out, '"')
	from := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, from = append(out, s[from:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\bfnrt`[short])
		} else {
			out = fmt.Appendf(out, `\u%04x`, c)
		}
	}
	return append(append(out, s[from:]...), '"')
}
