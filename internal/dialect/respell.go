package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The rules in this file write the same history in the form that a stricter server takes.

// joinTexts makes one string of each content that is a list of texts.
func (w rewriting) joinTexts() {
	for item := range w.History.Items() {
		if content := w.content(item); w.layout.Strings && content.IsArray() && onlyText(content) {
			var texts []string
			for part := range content.Items() {
				text, _ := transcript.PartText(part)
				texts = append(texts, text.Str())
			}
			w.patch.Replace(content, rawjson.Quote(strings.Join(texts, "\n\n")))
		}
	}
}

// blankContent gives empty content to each message with calls, and an empty summary to reasoning, where they have none.
func (w rewriting) blankContent() {
	for item := range w.History.Items() {
		if item.Get(w.layout.Calls).Filled() && !w.content(item).Exists() {
			w.patch.Set(item, w.layout.Content, `""`)
		} else if item.Get("type").Str() == "reasoning" && !item.Get("summary").Exists() {
			w.patch.Set(item, "summary", "[]")
		}
	}
}

// recodeArguments writes the arguments of each call as its dialect does: as an object, or as JSON in a string.
func (w rewriting) recodeArguments() {
	for _, call := range w.ownCalls() {
		switch v := call.Arguments.Value(); {
		case call.FreeText:
		case w.layout.Quotes && v.IsObject():
			w.patch.Replace(v, rawjson.Quote(v.Raw()))
		case !w.layout.Quotes && IsObjectText(v):
			w.patch.Replace(v, v.Str())
		}
	}
}

// notInDocumentName matches what Bedrock refuses in the name of a document.
var notInDocumentName = regexp.MustCompile(`[^a-zA-Z0-9_()\[\]-]+`)

// documentNames gives each document a legal name of its own. Repeats are told apart by their order.
func (w rewriting) documentNames() {
	const longest = 190 // which leaves room for a number
	taken := map[string]bool{"": true}
	for i := range w.Turns {
		for site := range w.Parts(i) {
			old := site.Part.Source.Get("document").Get("name")
			if !old.IsString() {
				continue
			}
			legal := notInDocumentName.ReplaceAllString(old.Str(), " ")
			legal = strings.TrimSpace(legal[:min(len(legal), longest)])
			name := legal
			for n := len(taken); taken[name]; n++ {
				name = strings.TrimSpace(legal + " (" + strconv.Itoa(n) + ")")
			}
			if taken[name] = true; name != old.Str() {
				w.patch.Replace(old, rawjson.Quote(name))
			}
		}
	}
}
