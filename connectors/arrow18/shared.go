package arrow18

import (
	"reflect"
	"slices"

	memory18 "github.com/apache/arrow-go/v18/arrow/memory"
	memory17 "github.com/apache/arrow/go/v17/arrow/memory"
)

// buffer is a *memory.Buffer of either version.
type buffer[B any] interface {
	comparable
	Bytes() []byte
	Parent() B
}

// lasting gives bytes that stay valid after the buffer is released: its own if the garbage collector looks after them,
// and otherwise a copy. To hold a reference instead would keep all of a stream in C's memory for good, and to drop it
// with the frame would free the strings that were taken from its cells.
func lasting[B buffer[B]](b B) []byte {
	var none B
	root := b
	for root.Parent() != none {
		root = root.Parent()
	}
	// Arrow has no call that tells the allocator. Should this field go, all is copied, which is safe.
	allocator := reflect.ValueOf(root).Elem().FieldByName("mem")
	known := allocator.Kind() == reflect.Interface
	if known && (allocator.IsNil() || slices.Contains(collected, allocator.Elem().Type())) {
		return b.Bytes()
	}
	own := memory17.NewGoAllocator().Allocate(len(b.Bytes())) // which is aligned
	copy(own, b.Bytes())
	return own
}

var collected = []reflect.Type{reflect.TypeFor[*memory17.GoAllocator](), reflect.TypeFor[*memory18.GoAllocator]()}

func byID[ID comparable, T interface{ ID() ID }](types ...T) map[ID]T {
	all := map[ID]T{}
	for _, t := range types {
		all[t.ID()] = t
	}
	return all
}

// The keys under which a field holds an extension type.
const extensionName, extensionData = "ARROW:extension:name", "ARROW:extension:metadata"

// metadata is that of a field, in order.
type metadata struct{ keys, values []string }

func (m metadata) get(key string) string {
	if at := slices.Index(m.keys, key); at >= 0 {
		return m.values[at]
	}
	return ""
}

func (m metadata) withExtension(name, data string) metadata {
	m = m.withoutExtension()
	return metadata{append(m.keys, extensionName, extensionData), append(m.values, name, data)}
}

func (m metadata) withoutExtension() (rest metadata) {
	for i, key := range m.keys {
		if key != extensionName && key != extensionData {
			rest.keys, rest.values = append(rest.keys, key), append(rest.values, m.values[i])
		}
	}
	return rest
}
