package gemini

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// piecedCall is a call that Vertex streams in pieces: first its name, then values by their paths, then an empty part.
type piecedCall struct {
	call *dialect.Draft
	args string
	// path is where the string in text goes, once its last piece has come.
	path string
	text strings.Builder
}

var (
	partialArgs  = key{"partialArgs", "partial_args"}
	willContinue = key{"willContinue", "will_continue"}
	// plainPath is what is read of JSONPath: plain names, and indexes small enough to be real.
	plainPath = regexp.MustCompile(`^\$(?:\.[\pL_][\pL\d_-]*|\[\d{1,4}\])+$`)
)

// addCall adds a whole call, or a piece of one.
func (s *stream) addCall(part, call rawjson.Value) {
	continues, pieces := willContinue.of(call).True(), partialArgs.of(call)
	if call.Get("name").Filled() {
		s.doubt = s.doubt || s.pieces != nil && s.pieces.path != "" // in the middle of a string
		s.endPieces()
		whole := s.content.NewItem("parts")
		if whole.SetAll(part); !continues && !pieces.Exists() {
			return
		}
		whole.Delete(functionCall.camel)
		whole.Delete(functionCall.snake)
		s.pieces = &piecedCall{call: whole.Object(functionCall.camel), args: "{}"}
		s.pieces.call.Set("name", call.Get("name").Raw())
		s.pieces.call.Set("id", call.Get("id").Raw())
	}
	if s.pieces == nil || call.Get("args").Filled() {
		s.doubt = s.doubt || call.Filled()
		return
	}
	for piece := range pieces.Items() {
		s.doubt = !s.pieces.add(piece) || s.doubt
	}
	if !continues {
		s.endPieces()
	}
}

func (s *stream) endPieces() {
	if p := s.pieces; p != nil {
		s.doubt = !p.endString() || s.doubt
		p.call.Set("args", p.args)
	}
	s.pieces = nil
}

// add reports whether the piece has one meaning.
func (p *piecedCall) add(piece rawjson.Value) bool {
	path, text := piece.Get("jsonPath").Str(), piece.Get("stringValue")
	if !plainPath.MatchString(path) {
		return false
	}
	path = strings.NewReplacer("$.", "", "[", ".", "]", "").Replace(path)
	if p.path != "" && (path != p.path || !text.IsString()) {
		return false // the string before it has not ended
	}
	if !text.IsString() {
		if value := piece.Get("numberValue").Or(piece.Get("boolValue")); value.Exists() {
			return p.set(path, value.Raw())
		}
		return p.set(path, "null")
	}
	p.path = path
	p.text.WriteString(text.Str())
	return willContinue.of(piece).True() || p.endString()
}

func (p *piecedCall) endString() bool {
	path, text := p.path, p.text.String()
	p.path = ""
	p.text.Reset()
	return path == "" || p.set(path, rawjson.Quote(text))
}

// set refuses a second value for one path: some clients join the two, and some keep the last.
func (p *piecedCall) set(path, raw string) bool {
	if gjson.Get(p.args, path).Exists() {
		return false
	}
	args, err := sjson.SetRaw(p.args, path, raw)
	p.args = args
	return err == nil
}
