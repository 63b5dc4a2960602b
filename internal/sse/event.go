// Package sse splits a streamed reply into events without losing a byte of it.
// It reads server-sent events, the JSON array that Gemini streams instead, and Ollama's lines of JSON.
package sse

import "strings"

// Event is one frame of a stream.
type Event struct {
	// Raw is the frame as it came, delimiters included.
	Raw  string
	Name string
	Data string
	// Stray is set if a reader that is less strict, or that goes line by line, could find other JSON in the frame.
	Stray bool
}

// IsComment reports whether e is a comment, which servers send as a keepalive.
func (e Event) IsComment() bool {
	return e.Data == "" && !e.Stray && strings.HasPrefix(e.Raw, ":") && strings.HasSuffix(e.Raw, "\n")
}

// New makes a server-sent event. Data must be JSON, in which a line break is only white space.
func New(name, data string) Event {
	data = oneLine.Replace(data)
	raw := "data: " + data + "\n\n"
	if name != "" {
		raw = "event: " + name + "\n" + raw
	}
	return Event{Raw: raw, Name: name, Data: data}
}

var oneLine = strings.NewReplacer("\r", "", "\n", "")

// With returns e with other data, in the same framing.
func (e Event) With(data string) Event {
	before, after, found := strings.Cut(e.Raw, e.Data)
	if !found { // the data was spread over several lines
		return New(e.Name, data)
	}
	data = oneLine.Replace(data)
	return Event{Raw: before + data + after, Name: e.Name, Data: data}
}

// Then returns an event to follow e, which has an object for its data, in an array if e is in one.
func (e Event) Then(data string) Event {
	next := New("", data)
	if lead, _, _ := strings.Cut(e.Raw, "{"); !strings.Contains(lead, "data:") {
		next.Raw = ",\r\n" + next.Data
	}
	return next
}

// Line makes one line of a stream of JSON lines.
func Line(data string) Event {
	data = oneLine.Replace(data)
	return Event{Raw: data + "\n", Data: data}
}

// AsArray frames events as the elements of one JSON array.
func AsArray(events []Event) []Event {
	framed := make([]Event, 0, len(events)+1)
	lead := "["
	for _, e := range events {
		framed = append(framed, Event{Raw: lead + e.Data, Data: e.Data})
		lead = ",\r\n"
	}
	return append(framed, Event{Raw: "]"})
}

// Join returns the bytes of events.
func Join(events []Event) []byte {
	var out []byte
	for _, e := range events {
		out = append(out, e.Raw...)
	}
	return out
}

func parseEvent(raw string) Event {
	e := Event{Raw: raw}
	rest := strings.TrimLeft(raw, "\ufeff\r\n")
	if strings.HasPrefix(rest, "{") { // Gemini sends errors bare
		e.Data = strings.TrimSpace(rest)
		return e
	}
	var more []string
	if !strings.Contains(rest, "\n") {
		rest = strings.ReplaceAll(rest, "\r", "\n")
	}
	for line := range strings.Lines(rest) {
		field, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case field != "data":
			if field == "event" {
				e.Name = value
			}
			e.Stray = e.Stray || strings.Contains(line, "{") && (field != "" || strings.Contains(line, "data"))
		case e.Data == "":
			e.Data = value
		default:
			more, e.Stray = append(more, value), e.Stray || strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}")
		}
	}
	if len(more) > 0 {
		e.Data += "\n" + strings.Join(more, "\n")
	}
	return e
}

func parseElement(raw string) Event {
	if data := strings.TrimLeft(raw, "[, \t\r\n"); strings.HasPrefix(data, "{") {
		return Event{Raw: raw, Data: data}
	}
	return Event{Raw: raw, Stray: strings.Contains(raw, "{")}
}
