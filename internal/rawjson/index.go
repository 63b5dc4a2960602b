// Package rawjson indexes a JSON document in one pass and patches it in another,
// so that every byte no edit touches reaches the other side as it came.
package rawjson

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 512

// maxNodes caps an index at 16 MB. A body of "[0,0,0,..." would otherwise
// take eight times its own size.
const maxNodes = 1_000_000

// Reasons for which Parse refuses a document.
var (
	ErrSyntax   = errors.New("invalid JSON")
	ErrTooDeep  = fmt.Errorf("JSON is nested more than %d levels deep", MaxDepth)
	ErrTooLarge = fmt.Errorf("JSON has more than %d keys and values", maxNodes)
)

// A node is one key or value. Nodes lie in document order, so a container's
// children follow it.
type node struct {
	start, end uint32 // byte offsets
	next       uint32 // the first node after this one's subtree
	// keys has the keyBit of a key, and of all an object's keys, so that
	// looking for an absent member seldom reads any of them.
	keys uint16
}

// anyKey marks a key that must be decoded before it can be compared.
const anyKey = 1<<16 - 1

// keyBit is the same for a name in any letter case.
func keyBit(name string) uint16 {
	if name == "" {
		return 1
	}
	return 1 << ((len(name) + int(name[0]|0x20)) & 15)
}

type document struct {
	src       string
	nodes     []node
	ambiguous atomic.Bool
}

var scratch = sync.Pool{New: func() any { return new([]node) }}

// ParseBytes is Parse without a copy: b must not change while the Value, or
// any string taken from it, is in use.
func ParseBytes(b []byte) (Value, error) {
	return Parse(unsafe.String(unsafe.SliceData(b), len(b)))
}

// Parse validates and indexes src.
func Parse(src string) (Value, error) {
	if uint64(len(src)) > math.MaxUint32 {
		return Value{}, ErrTooLarge
	}
	buf := scratch.Get().(*[]node)
	nodes, err := index(src, (*buf)[:0])
	var root Value
	if err == nil {
		root.doc = &document{src: src, nodes: slices.Clone(nodes)}
	}
	if cap(nodes) <= 1<<17 {
		*buf = nodes
		scratch.Put(buf)
	}
	return root, err
}

// Lenient parses src, and gives the absent Value if it is not JSON.
func Lenient(src string) Value {
	v, _ := Parse(src)
	return v
}
