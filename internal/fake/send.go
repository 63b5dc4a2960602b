package fake

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/tidwall/gjson"
)

// event is one frame of a stream.
type event struct {
	stage Stage
	name  string
	data  raw
}

// named is an event that takes its name from its data's type.
func named(stage Stage, format string, args ...any) event {
	data := jsonf(format, args...)
	return event{stage, gjson.GetBytes(data, "type").Str, data}
}

func (p *Provider) send(ctx context.Context, w http.ResponseWriter, wire wire, x Exchange) {
	pause := func(stage Stage) {
		if x.Reply.Pause != nil {
			x.Reply.Pause(ctx, stage)
		}
	}
	pause(Headers)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Request-Id", fmt.Sprintf("req_%d", p.serial.Add(1)))
	out := &output{Writer: w, response: w}
	if p.Gzip {
		w.Header().Set("Content-Encoding", "gzip")
		out.Writer = gzip.NewWriter(w)
	}

	switch fail := x.Reply.Fail; {
	case fail != nil && (fail.At == Headers || !x.Stream):
		body, _ := failure(wire, fail, 0)
		maps.Copy(w.Header(), fail.Header)
		w.WriteHeader(fail.Status)
		fmt.Fprintf(out, "%s", body)
	case x.Stream:
		out.stream(wire, x, pause)
	default:
		body, _ := wire.render(x.Request, x.Reply)
		fmt.Fprintf(out, "%s", body)
	}
	if zip, ok := out.Writer.(*gzip.Writer); ok {
		zip.Close()
	}
}

func failure(wire wire, f *Failure, n int) (raw, event) {
	if f.Drop {
		panic(http.ErrAbortHandler)
	}
	body, e := wire.failure(f, n)
	if f.Body != "" {
		body, e.data = raw(f.Body), raw(f.Body)
	}
	return body, e
}

// output is a response body, compressed or not.
type output struct {
	io.Writer
	response http.ResponseWriter
}

func (o *output) flush() {
	if zip, ok := o.Writer.(*gzip.Writer); ok {
		zip.Flush()
	}
	http.NewResponseController(o.response).Flush()
}

func (o *output) stream(wire wire, x Exchange, pause func(Stage)) {
	array := x.Dialect == Gemini && x.URL.Query().Get("alt") != "sse"
	frames, binary := wire.(framer)
	switch {
	case binary:
		o.response.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	case x.Dialect == Ollama:
		o.response.Header().Set("Content-Type", "application/x-ndjson")
	case !array:
		o.response.Header().Set("Content-Type", "text/event-stream")
	}
	o.flush()
	_, events := wire.render(x.Request, x.Reply)
	separator := "["
	for n, e := range events {
		pause(e.stage)
		failed := x.Reply.Fail != nil && e.stage >= x.Reply.Fail.At
		if failed {
			_, e = failure(wire, x.Reply.Fail, n)
		}
		switch {
		case binary:
			frames.frame(o, e)
		case x.Dialect == Ollama:
			fmt.Fprintf(o, "%s\n", e.data)
		case array:
			fmt.Fprintf(o, "%s%s", separator, e.data)
			separator = ",\r\n"
		case e.name != "":
			fmt.Fprintf(o, "event: %s\ndata: %s\n\n", e.name, e.data)
		default:
			fmt.Fprintf(o, "data: %s\n\n", e.data)
		}
		o.flush()
		if failed {
			break
		}
	}
	if array {
		fmt.Fprint(o, "]")
	}
}
