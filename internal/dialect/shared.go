package dialect

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Placeholder is transcript.Placeholder as JSON.
const Placeholder = `"` + transcript.Placeholder + `"`

const ownMark = "tg0"

// FreshID returns a new id, which Own recognises.
func FreshID(prefix string) string { return prefix + ownMark + strings.ToLower(rand.Text()) }

// Own reports whether FreshID made id, with a prefix that ends in an underscore.
func Own(id string) bool {
	_, rest, _ := strings.Cut(id, "_")
	return strings.HasPrefix(rest, ownMark)
}

// List returns the elements of an array, or none if there are more than Read accepts.
func List(array rawjson.Value) []rawjson.Value {
	n := array.Len()
	if n > maxItems {
		return nil
	}
	return slices.AppendSeq(make([]rawjson.Value, 0, n), array.Items())
}

// Raws returns the elements of an array as JSON.
func Raws(array rawjson.Value) []string {
	var raws []string
	for item := range array.Items() {
		raws = append(raws, item.Raw())
	}
	return raws
}

// Edited returns v as JSON, after edit.
func Edited(v rawjson.Value, edit func(*rawjson.Patch)) string {
	p := rawjson.NewPatch(v)
	edit(p)
	return p.String()
}

// Filter removes the elements of array that keep refuses, and counts the rest.
func Filter(p *rawjson.Patch, array rawjson.Value, keep func(rawjson.Value) bool) (kept int) {
	for item := range array.Items() {
		if keep(item) {
			kept++
		} else {
			p.Remove(item)
		}
	}
	return kept
}

// Ending classes a reply from whether it ended normally.
func Ending(normal bool, calls []transcript.Call) transcript.Ending {
	switch {
	case !normal:
		return transcript.Unfinished
	case len(calls) > 0:
		return transcript.Called
	}
	return transcript.Stopped
}

// Attachments names the files among the parts of a user's turn.
func Attachments(parts rawjson.Value) []string {
	var names []string
	for part := range parts.Items() {
		names = appendFileNames(names, part)
		for key, v := range part.Members() {
			switch key {
			case "file", "source", "image_url", "fileData", "file_data", "inlineData", "inline_data":
				names = appendFileNames(names, v)
			}
		}
	}
	return names
}

func appendFileNames(names []string, object rawjson.Value) []string {
	for key, v := range object.Members() {
		switch key {
		case "filename", "file_id", "file_url", "title", "url", "image_url", "fileUri", "file_uri", "displayName", "display_name":
			if v.IsString() && !strings.HasPrefix(v.Raw(), `"data:`) {
				names = append(names, v.Str())
			}
		}
	}
	return names
}

// Session returns the id that a gateway's client puts in the body, if any.
func Session(root rawjson.Value) string {
	return root.Get("session_id").Or(root.Get("litellm_session_id")).Str()
}

// OpenAIError is the error object of both OpenAI dialects.
func OpenAIError(status int, message string) string {
	kind := `"invalid_request_error"`
	if status >= http.StatusInternalServerError {
		kind = `"server_error"`
	}
	code := strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "_"))
	return rawjson.Object("message", rawjson.Quote(message), "type", kind, "param", "null", "code", rawjson.Quote(code))
}

// Usage returns token counts as a JSON object, under the dialect's names. Total may be "".
func Usage(u transcript.Usage, input, output, total string) string {
	pairs := []string{input, strconv.Itoa(u.Input), output, strconv.Itoa(u.Output)}
	if total != "" {
		pairs = append(pairs, total, strconv.Itoa(u.Input+u.Output))
	}
	return rawjson.Object(pairs...)
}

// SetString gives a member that is there already another string, or removes it if text is "".
func SetString(p *rawjson.Patch, member rawjson.Value, text string) {
	if text == "" {
		p.Remove(member)
	} else {
		p.Replace(member, rawjson.Quote(text))
	}
}

// Sources returns the Source of each call.
func Sources(calls []transcript.Call) []rawjson.Value {
	sources := make([]rawjson.Value, len(calls))
	for i := range calls {
		sources[i] = calls[i].Source
	}
	return sources
}

// ErrorHeader returns the headers of one of turnguard's own errors.
func ErrorHeader(d Dialect, status int) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	if name := d.Traits().ErrorName; name != nil {
		header.Set("X-Amzn-Errortype", name(status))
	}
	return header
}
