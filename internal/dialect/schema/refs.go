package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// maxInlined bounds what references may add to one schema, since each level of them can double it.
const maxInlined = 256 << 10

// InlineRefs puts what each $ref points to in its place. One that leads nowhere, or back to itself, allows anything.
func InlineRefs(p *rawjson.Patch, root rawjson.Value) {
	in := inliner{root: root, left: maxInlined}
	if inlined := in.write(root, []rawjson.Value{root}); in.found {
		p.Replace(root, inlined)
	}
}

type inliner struct {
	root  rawjson.Value
	left  int
	found bool
}

// write returns s without references. Open holds the schemas that are being written.
func (in *inliner) write(s rawjson.Value, open []rawjson.Value) string {
	if !s.IsObject() {
		return s.Raw()
	}
	p := rawjson.NewPatch(s)
	p.Drop(s, "$defs", "definitions")
	for _, child := range children(s) {
		if !isDefinition(s, child) {
			p.Replace(child, in.write(child, open))
		}
	}
	if ref := s.Get("$ref"); ref.IsString() {
		in.found = true
		p.Remove(ref)
		target := resolve(in.root, ref.Str())
		if in.left -= len(target.Raw()); in.left > 0 && !slices.Contains(open, target) {
			for key, v := range rawjson.Lenient(in.write(target, append(open, target))).Members() {
				if !s.Get(key).Exists() {
					p.Set(s, key, v.Raw())
				}
			}
		}
	}
	return p.String()
}

func isDefinition(s, child rawjson.Value) bool {
	for _, definition := range s.Get("$defs").Or(s.Get("definitions")).Members() {
		if definition == child {
			return true
		}
	}
	return false
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve follows a reference inside root.
func resolve(root rawjson.Value, ref string) rawjson.Value {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return rawjson.Value{}
	}
	for _, step := range steps[1:] {
		items := slices.Collect(root.Items())
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			root = items[i]
		} else {
			root = root.Get(pointerEscapes.Replace(step))
		}
	}
	return root
}
