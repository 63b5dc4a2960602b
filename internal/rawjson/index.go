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

// maxNodes caps an index at 64 MiB. A body of "[0,0,0,..." would otherwise
// take eight times its own size.
const maxNodes = 4 << 20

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
	escapedKey bool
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
	p := parser{src: src, nodes: (*buf)[:0]}
	err := p.run()
	var root Value
	if err == nil {
		root.doc = &document{src: src, nodes: slices.Clone(p.nodes)}
	}
	if cap(p.nodes) <= 1<<17 {
		*buf = p.nodes
		scratch.Put(buf)
	}
	return root, err
}

// Lenient parses src, and gives the absent Value if it is not JSON.
func Lenient(src string) Value {
	v, _ := Parse(src)
	return v
}

// parser is iterative, so that no input can overflow the stack.
type parser struct {
	src   string
	pos   int
	nodes []node
	depth int
	open  uint32 // the innermost unclosed container; until it closes, its next holds its parent
}

func (p *parser) run() error {
	for {
		entered, err := p.value()
		if err != nil {
			return err
		}
		p.closeContainers(&entered)
		if p.depth == 0 {
			if p.peek(); p.pos < len(p.src) {
				return p.syntax()
			}
			return nil
		}
		if !entered && !p.take(',') {
			return p.syntax()
		}
		if p.src[p.nodes[p.open].start] == '{' && !p.key() {
			return p.syntax()
		}
	}
}

// value reads a scalar, or enters a container.
func (p *parser) value() (entered bool, err error) {
	if len(p.nodes) >= maxNodes {
		return false, ErrTooLarge
	}
	var end int
	switch p.peek() {
	case '{', '[':
		if p.depth++; p.depth > MaxDepth {
			return false, ErrTooDeep
		}
		p.nodes = append(p.nodes, node{start: uint32(p.pos), next: p.open})
		p.open = uint32(len(p.nodes) - 1)
		p.pos++
		return true, nil
	case '"':
		end = scanString(p.src, p.pos+1)
	default:
		end = scanLiteral(p.src, p.pos)
	}
	if end < 0 {
		return false, p.syntax()
	}
	p.leaf(end, false)
	return false, nil
}

func (p *parser) closeContainers(entered *bool) {
	// In ASCII, each closing bracket lies two past its opening one.
	for p.depth > 0 && p.take(p.src[p.nodes[p.open].start]+2) {
		n := &p.nodes[p.open]
		p.open, n.next, n.end = n.next, uint32(len(p.nodes)), uint32(p.pos)
		p.depth--
		*entered = false
	}
}

func (p *parser) key() bool {
	if p.peek() != '"' {
		return false
	}
	end, escaped := scanKey(p.src, p.pos+1)
	if end < 0 {
		return false
	}
	p.leaf(end, escaped)
	return p.take(':')
}

func (p *parser) leaf(end int, escapedKey bool) {
	p.nodes = append(p.nodes, node{uint32(p.pos), uint32(end), uint32(len(p.nodes) + 1), escapedKey})
	p.pos = end
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			return c
		}
	}
	return 0
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) syntax() error {
	return fmt.Errorf("%w at byte %d", ErrSyntax, p.pos)
}
