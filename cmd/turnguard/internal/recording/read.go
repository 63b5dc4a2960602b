package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/input"
)

// ReadFile reads a recording, JSON lines of plain exchanges or of
// conversations, or a HAR file, any of them gzipped. The path "-" is standard
// input. It tells warn of whatever it leaves out.
func ReadFile(path string, warn func(string)) ([]*Exchange, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, data: data, warn: warn, line: 1}
	if err := f.read(); err != nil {
		return nil, err
	}
	if len(f.exchanges) == 0 {
		return nil, fmt.Errorf("%s: it holds no exchange with a model", path)
	}
	return f.exchanges, nil
}

// file is a sequence of JSON values, on a line each or not, and what has been read from it.
type file struct {
	path      string
	data      []byte
	warn      func(string)
	exchanges []*Exchange
	// line is the number of the line that holds data[counted].
	line, counted int
}

// place names the line that holds offset, which must not be before the last one asked for.
func (f *file) place(offset int) string {
	f.line += bytes.Count(f.data[f.counted:offset], []byte("\n"))
	f.counted = offset
	return fmt.Sprintf("%s:%d", f.path, f.line)
}

func (f *file) read() error {
	for record := range input.Records(f.data) {
		if record.Err != nil {
			return f.unreadable(record.Offset, record.Err)
		}
		if err := f.value(gjson.ParseBytes(record.Text), record.Offset); err != nil {
			return err
		}
	}
	return nil
}

// unreadable explains why no value starts at start.
func (f *file) unreadable(start int, err error) error {
	rest := f.data[start:]
	if errors.Is(err, io.ErrUnexpectedEOF) && len(f.exchanges) > 0 && !bytes.Contains(rest, []byte("\n")) {
		f.warn(f.place(start) + ": left out the last line, which is unfinished")
		return nil
	}
	// In JSON lines the fault is in the line that began the value, wherever the parser noticed it.
	var syntax *json.SyntaxError
	if len(f.exchanges) == 0 && errors.As(json.Unmarshal(rest, new(json.RawMessage)), &syntax) {
		start += max(int(syntax.Offset)-1, 0)
	}
	return fmt.Errorf("%s: not valid JSON: %w", f.place(start), err)
}

// value reads v, which starts at offset.
func (f *file) value(v gjson.Result, offset int) error {
	if v.IsArray() {
		for _, item := range v.Array() {
			if err := f.value(item, offset+item.Index-v.Index); err != nil {
				return err
			}
		}
		return nil
	}
	if entries := v.Get("log.entries"); entries.IsArray() {
		return f.har(entries, offset+entries.Index-v.Index)
	}
	switch {
	case v.Get("version").Exists():
		return f.add(offset, v, fromRecording)
	case v.Get("request").Exists():
		return f.add(offset, v, fromPlain)
	case v.Get("messages").IsArray():
		return f.add(offset, v, fromConversation)
	}
	const expected = `a recording ("version"), an exchange ("request"), a conversation ("messages") or HAR ("log")`
	return fmt.Errorf("%s: expected %s", f.place(offset), expected)
}

// add converts v, which starts at offset, and keeps the result.
func (f *file) add(offset int, v gjson.Result, convert func(gjson.Result) ([]*Exchange, error)) error {
	place := f.place(offset)
	exchanges, err := convert(v)
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	for i, e := range exchanges {
		if err := e.validate(); err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		e.Source = place
		if len(exchanges) > 1 {
			e.Source, e.Conversation = fmt.Sprintf("%s#%d", place, i+1), place
		}
	}
	f.exchanges = append(f.exchanges, exchanges...)
	return nil
}

func fromRecording(v gjson.Result) ([]*Exchange, error) {
	if version := v.Get("version"); version.Num != Version {
		return nil, fmt.Errorf("the recording's version is %s, and this turnguard reads version %d", version.Raw, Version)
	}
	e := &Exchange{Version: Version}
	// Tools that rewrite JSON may spell the version 1.0, which no int takes.
	line := struct {
		*Exchange
		Version float64     `json:"version"`
		Time    *loggedTime `json:"time"`
	}{Exchange: e, Time: (*loggedTime)(&e.Time)}
	err := json.Unmarshal([]byte(v.Raw), &line)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("the recording's %q cannot be %s", strings.TrimPrefix(wrong.Field, "Exchange."), wrong.Value)
	}
	return []*Exchange{e}, err
}

// loggedTime also takes the forms in which databases and log shippers write a time again.
type loggedTime time.Time

func (t *loggedTime) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			*t = loggedTime(parsed)
			return nil
		}
	}
	return fmt.Errorf(`the recording's "time" is %.40q, and must be like 2026-05-15T15:00:00Z`, text)
}
