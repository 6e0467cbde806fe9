package engine

import (
	"reflect"
	"unsafe"

	"github.com/dop251/goja"
)

// A private is a path to an unexported field behind a goja object. Some of goja's
// costs can be mended no other way short of a fork. Names and types are checked
// for each kind of object, so with a goja of another layout the mend is skipped
// and the native behaviour stays; the tests then fail, to say so.
type private[T any] struct {
	path []string
	// The way to the field in the last kind of object, since finding by name is slow.
	kind    reflect.Type
	offsets []uintptr // a pointer is followed between each two; nil if there is no such field
}

func privateAt[T any](path ...string) private[T] { return private[T]{path: path} }

var selfField, _ = reflect.TypeFor[goja.Object]().FieldByName("self")

// in returns the address of the field, or nil if the object has none such.
func (p *private[T]) in(object *goja.Object) *T {
	if selfField.Index == nil {
		return nil
	}
	self := reflect.ValueOf(object).Elem().Field(selfField.Index[0]).Elem()
	if kind := self.Type(); kind != p.kind {
		p.kind, p.offsets = kind, p.find(kind)
	}
	if p.offsets == nil {
		return nil
	}
	at := unsafe.Add(self.UnsafePointer(), p.offsets[0])
	for _, offset := range p.offsets[1:] {
		if at = *(*unsafe.Pointer)(at); at == nil {
			return nil
		}
		at = unsafe.Add(at, offset)
	}
	return (*T)(at)
}

func (p *private[T]) find(t reflect.Type) (offsets []uintptr) {
	if t.Kind() != reflect.Pointer {
		return nil
	}
	for _, name := range p.path {
		if t.Kind() == reflect.Pointer {
			t, offsets = t.Elem(), append(offsets, 0)
		}
		if t.Kind() != reflect.Struct {
			return nil
		}
		field, _ := t.FieldByName(name)
		if field.Index == nil {
			return nil
		}
		for _, i := range field.Index { // through the structs that it is embedded in
			if t.Kind() != reflect.Struct {
				return nil
			}
			offsets[len(offsets)-1] += t.Field(i).Offset
			t = t.Field(i).Type
		}
	}
	if t != reflect.TypeFor[T]() {
		return nil
	}
	return offsets
}

func is[T comparable](p *T, want T) bool { return p != nil && *p == want }
