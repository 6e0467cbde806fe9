package engine

import (
	"errors"
	"slices"
	"strconv"

	"github.com/dop251/goja"
	"github.com/dop251/goja/unistring"
)

// arrays reaches into goja's plain arrays, which its own methods change a
// property at a time: draining 10,000 with shift takes it a second.
type arrays struct {
	vm                    *goja.Runtime
	properties            private[map[unistring.String]goja.Value]
	order                 private[[]unistring.String] // of the properties
	values                private[[]goja.Value]
	length                private[uint32]
	filled, special       private[int] // special elements have attributes or accessors
	extensible, resizable private[bool]
}

func newArrays(vm *goja.Runtime) *arrays {
	return &arrays{
		vm, privateAt[map[unistring.String]goja.Value]("baseObject", "values"), privateAt[[]unistring.String]("propNames"),
		privateAt[[]goja.Value]("values"), privateAt[uint32]("length"),
		privateAt[int]("objCount"), privateAt[int]("propValueCount"),
		privateAt[bool]("extensible"), privateAt[bool]("lengthProp", "writable"),
	}
}

// of returns an array that owns items.
func (a *arrays) of(items []goja.Value) *goja.Object {
	array := a.vm.NewArray()
	values, length, filled := a.values.in(array), a.length.in(array), a.filled.in(array)
	if values == nil || length == nil || filled == nil {
		for _, item := range items {
			check(array.Set(strconv.FormatInt(lengthOf(array), 10), item))
		}
		return array
	}
	*values, *length, *filled = items, uint32(len(items)), len(items)
	return array
}

// ofMatch returns what RegExp.prototype.exec does.
func (a *arrays) ofMatch(items []goja.Value, index, input, groups goja.Value) *goja.Object {
	array := a.of(items)
	properties, names := a.properties.in(array), a.order.in(array)
	if properties == nil || names == nil {
		check(errors.Join(array.Set("index", index), array.Set("input", input), array.Set("groups", groups)))
		return array
	}
	(*properties)["index"], (*properties)["input"], (*properties)["groups"] = index, input, groups
	*names = append(*names, "index", "input", "groups")
	return array
}

// edit replaces the elements of a plain array that has no hole at its head, and
// reports whether this was one.
func (a *arrays) edit(this goja.Value, change func([]goja.Value) []goja.Value) bool {
	array, ok := this.(*goja.Object)
	if !ok || array.ClassName() != "Array" {
		return false
	}
	items, length, filled := a.values.in(array), a.length.in(array), a.filled.in(array)
	if items == nil || filled == nil || len(*items) == 0 || (*items)[0] == nil || !is(length, uint32(len(*items))) ||
		!is(a.special.in(array), 0) || !is(a.extensible.in(array), true) || !is(a.resizable.in(array), true) {
		return false
	}
	*items = change(*items)
	*filled += len(*items) - int(*length)
	*length = uint32(len(*items))
	return true
}

func (a *arrays) shift(slow native) native {
	return func(c goja.FunctionCall) (head goja.Value) {
		if a.edit(c.This, func(items []goja.Value) []goja.Value {
			head, items[0] = items[0], nil
			return items[1:]
		}) {
			return head
		}
		return slow(c)
	}
}

func (a *arrays) unshift(slow native) native {
	return func(c goja.FunctionCall) goja.Value {
		if a.edit(c.This, func(items []goja.Value) []goja.Value { return slices.Insert(items, 0, c.Arguments...) }) {
			return c.This.(*goja.Object).Get("length")
		}
		return slow(c)
	}
}

// boundedFlat refuses a cyclic array, on which goja would overflow Go's stack.
func (r *Runtime) boundedFlat(flat native) native {
	var descend func(v goja.Value, depth int)
	descend = func(v goja.Value, depth int) {
		if list, ok := v.(*goja.Object); ok && r.kindOf(list) == kindArray {
			r.checkDepth(depth)
			for i := range lengthOf(list) {
				descend(list.GetIdx(i), depth+1)
			}
		}
	}
	return func(c goja.FunctionCall) goja.Value {
		if c.Argument(0).ToFloat() > maxDataDepth {
			descend(c.This, 0)
		}
		return flat(c)
	}
}
