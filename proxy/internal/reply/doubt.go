package reply

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// This file is for a Reader that is Closed. Runtimes parse more leniently than turnguard does, and not all
// alike. So it looks for any bytes from which one of them might take a call that the guards have not been shown.

// callWords are in every call, however badly it is written, or else it is escaped or in base64.
var callWords = regexp.MustCompile(`(?i)call|tool|function|arguments|partial|input|"bytes"|\\u00`)

// Doubtful reports whether r may hold a call other than those in r.Calls. It is false unless the Reader is Closed.
func (r *Reply) Doubtful() bool {
	if !r.reader.Closed || r.Lost != nil || !r.OK() {
		return false
	}
	s := r.stream
	if s == nil || s.draft == nil {
		return r.doubt
	}
	return r.doubt || s.called && (len(r.Native().Calls)+len(r.Hosted) == 0 || s.broken || s.draft.Doubtful())
}

// Unreadable returns the error that goes out in place of a reply whose calls can be neither cleared nor taken out.
func (r *Reply) Unreadable() *Reply {
	message := "upstream's reply holds a tool call that could not be read whole, so it was not passed on"
	if r.stream != nil && r.stream.failure != "" {
		said := gjson.GetMany(r.stream.failure, "error.message", "response.error.message", "message")
		message += ". Upstream said: " + cmp.Or(said[0].Str, said[1].Str, said[2].Str)
	}
	return r.reader.Error(http.StatusBadGateway, message)
}

// inspect returns what an event does for its reply, taking anything that might be a call for one.
func (r *Reply) inspect(e sse.Event, data rawjson.Value, kind dialect.Kind) dialect.Kind {
	called, misleads := dialect.Inspect(data)
	if misleads || garbled(e, data) && (r.stream.called || callWords.MatchString(e.Raw+e.Data)) ||
		called && kind < dialect.CallOpens {
		r.doubt = true
		return dialect.CallOpens
	}
	if called {
		return dialect.CallOpens
	}
	return kind
}

// garbled reports whether an event has JSON in it that was not read as its one object.
func garbled(e sse.Event, data rawjson.Value) bool {
	return e.Stray || !data.IsObject() && strings.Contains(e.Data, "{")
}

// afterEnd passes on what follows a stream's last event, such as its cost, but nothing that might be a call.
type afterEnd struct {
	frames dialect.Frames
	unread string
}

func (a *afterEnd) Read(p []byte) (int, error) {
	for a.unread == "" {
		e, err := a.frames.Next()
		if err != nil {
			return 0, err
		}
		if !strings.Contains(e.Raw, "{") || !callWords.MatchString(e.Raw+e.Data) {
			a.unread = e.Raw
		}
	}
	n := copy(p, a.unread)
	a.unread = a.unread[n:]
	return n, nil
}
