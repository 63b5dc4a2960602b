package recording

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// har reads the calls to a model among entries, which start at offset.
func (f *file) har(entries gjson.Result, offset int) error {
	var others, bodiless int
	for _, entry := range entries.Array() {
		target, err := url.Parse(entry.Get("request.url").Str)
		switch {
		case err != nil || !strings.EqualFold(entry.Get("request.method").Str, http.MethodPost) ||
			!guarded(target.EscapedPath()):
			others++
		case entry.Get("request.postData.text").Str == "" || entry.Get("response.content.text").Str == "":
			bodiless++
		default:
			convert := func(v gjson.Result) ([]*Exchange, error) { return fromHAR(v, target) }
			if err := f.add(offset+entry.Index-entries.Index, entry, convert); err != nil {
				return err
			}
		}
	}
	if others > 0 {
		f.warn(fmt.Sprintf("%s: entries left out because they are not calls to a model: %d", f.path, others))
	}
	if bodiless > 0 {
		f.warn(fmt.Sprintf("%s: calls left out because they were saved without their bodies: %d", f.path, bodiless))
	}
	return nil
}

func fromHAR(entry gjson.Result, target *url.URL) ([]*Exchange, error) {
	content := entry.Get("response.content")
	request, requestErr := harBody(entry.Get("request.postData"))
	response, responseErr := harBody(content)
	if err := errors.Join(requestErr, responseErr); err != nil {
		return nil, fmt.Errorf("a body is marked as base64: %w", err)
	}
	reply := Reply{
		Status: int(entry.Get("response.status").Int()),
		Header: keep(harHeader(entry.Get("response.headers")).Get, replyHeaders),
		Wait:   harTime(entry.Get("timings.wait")),
		Body:   response,
	}
	reply.Header["content-type"] = cmp.Or(reply.Header["content-type"], content.Get("mimeType").Str, jsonType)
	// HAR keeps no time for each event, so they are spread evenly.
	events := response.Events()
	for i, event := range events {
		at := reply.Wait + harTime(entry.Get("timings.receive"))*Micros(i+1)/Micros(len(events))
		reply.Chunks = append(reply.Chunks, Chunk{at, len(event)})
	}
	header := harHeader(entry.Get("request.headers"))
	e := untouched(target.RequestURI(), request, reply)
	e.Time, e.Conversation = entry.Get("startedDateTime").Time(), header.Get("X-Turnguard-Conversation")
	e.Request.Header = keep(header.Get, requestHeaders)
	e.mask(credentials(header, target.RawQuery))
	return []*Exchange{e}, nil
}

func harBody(content gjson.Result) (Body, error) {
	if content.Get("encoding").Str == "base64" {
		return base64.StdEncoding.DecodeString(content.Get("text").Str)
	}
	return Body(content.Get("text").Str), nil
}

func harHeader(pairs gjson.Result) http.Header {
	header := http.Header{}
	for _, pair := range pairs.Array() {
		header.Add(pair.Get("name").Str, pair.Get("value").Str)
	}
	return header
}

// harTime reads milliseconds, where -1 means unknown.
func harTime(v gjson.Result) Micros { return Micros(max(v.Float(), 0) * 1000) }
