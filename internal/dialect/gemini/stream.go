package gemini

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

type stream struct {
	envelope, candidate, content dialect.Draft
	// others holds the calls of further candidates.
	others []string
	// pieces is the call whose arguments are still coming, or nil.
	pieces                      *piecedCall
	alternatives, failed, doubt bool
}

func (Dialect) Delta(event rawjson.Value) string {
	return transcript.Content(partsOf(event)).Written()
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

// Done is true only after an error: the stream has no end marker, and usage can follow the finish reason.
func (s *stream) Done() bool { return s.failed }

func (s *stream) Doubtful() bool {
	return s.doubt || s.pieces != nil || !s.candidate.Has("finishReason")
}

func (s *stream) Add(_ sse.Event, chunk rawjson.Value) dialect.Kind {
	if chunk.Get("error").Exists() {
		s.failed = true
		return dialect.Failure
	}
	for name, v := range chunk.Members() {
		if name != "candidates" {
			s.envelope.Set(name, v.Raw())
		}
	}
	first := candidate(chunk)
	s.alternatives = s.alternatives || first.Get("index").Int() != 0 || chunk.Get("candidates").Len() > 1
	for name, v := range first.Members() {
		if name != "content" {
			s.candidate.Set(name, v.Raw())
		}
	}
	kind := dialect.Idle
	for part := range partsOf(chunk).Items() {
		kind = max(kind, s.addPart(part))
	}
	for other := range chunk.Get("candidates").Items() {
		for part := range other.Get("content").Get("parts").Items() {
			if other != first && functionCall.of(part).Exists() {
				kind, s.others = dialect.CallOpens, append(s.others, part.Raw())
			}
		}
	}
	if kind != dialect.CallOpens && first.Get("finishReason").Exists() {
		return dialect.Closing
	}
	return kind
}

func (s *stream) addPart(part rawjson.Value) dialect.Kind {
	if call := functionCall.of(part); call.Exists() {
		s.addCall(part, call)
		return dialect.CallOpens
	}
	text, signature := part.Get("text"), thoughtSignature.of(part)
	parts := s.content.Items("parts")
	if n := len(parts); text.IsString() && n > 0 && parts[n-1].Has("text") && !parts[n-1].Has(thoughtSignature.camel) &&
		!parts[n-1].Has(functionCall.camel) &&
		parts[n-1].Raw("thought") == part.Get("thought").Raw() {
		parts[n-1].Extend("text", text)
		if signature.Exists() {
			parts[n-1].Set(thoughtSignature.camel, signature.Raw())
		}
	} else if !text.IsString() || text.Filled() || signature.Exists() {
		s.content.NewItem("parts").SetAll(part)
	}
	if text.IsString() && !text.Filled() {
		return dialect.Idle
	}
	return dialect.Content
}

func (s *stream) Body() string {
	if s.failed {
		s.candidate.Delete("finishReason")
	}
	s.content.Set("role", `"model"`)
	s.candidate.Set("content", s.content.String())
	candidates := []string{s.candidate.String()}
	if s.alternatives {
		candidates = append(candidates, rawjson.Object("content", content("model", s.others...)))
	}
	s.envelope.Set("candidates", rawjson.Array(candidates...))
	return s.envelope.String()
}
