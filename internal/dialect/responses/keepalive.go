package responses

import (
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// keepalive sends real events: Codex does not count comments, and the Node SDK refuses unknown types.
type keepalive struct {
	writer
	response string
}

func (d Dialect) NewKeepalive(r *dialect.Request, opening, last sse.Event) dialect.Keepalive {
	response := rawjson.Lenient(opening.Data).Get("response")
	if !response.IsObject() {
		response = rawjson.Lenient(d.Compose(dialect.Answer{Model: r.Model}))
	}
	p := &keepalive{response: inProgress(response)}
	if last.Data != "" {
		p.next = rawjson.Lenient(last.Data).Get(sequenceNumber).Int() + 1
	}
	return p
}

func (p *keepalive) Next() string {
	if p.next == 0 {
		p.event("response.created", "response", p.response)
	} else {
		p.event("response.in_progress", "response", p.response)
	}
	return p.take()
}

func (p *keepalive) Resume(e sse.Event) string {
	switch data := rawjson.Lenient(e.Data); {
	case kind(data) == "response.created":
	case data.Get("response").IsObject():
		// Clients refuse a second id on one stream.
		response, err := sjson.Set(data.Get("response").Raw(), "id", p.Announced())
		if err != nil {
			return e.Raw
		}
		p.pass(e, "response", response)
	default:
		p.pass(e)
	}
	return p.take()
}

func (p *keepalive) Announced() string { return gjson.Get(p.response, "id").Str }
