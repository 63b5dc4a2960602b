package dialect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The rules in this file keep every word, and change only the turns.

// spokenTurns returns the turns that stand in the request's list of history.
func (w rewriting) spokenTurns() (turns []*transcript.Turn) {
	for i := range w.Turns {
		if turn := &w.Turns[i]; len(turn.Source) > 0 && turn.Source[0].IsObject() {
			turns = append(turns, turn)
		}
	}
	return turns
}

func (w rewriting) content(item rawjson.Value) rawjson.Value { return item.Get(w.layout.Content) }

func (w rewriting) systemRole() {
	for item := range w.History.Items() {
		if role := item.Get("role"); role.Str() == "developer" && w.content(item).Exists() {
			w.patch.Replace(role, `"system"`)
		}
	}
}

// oneSystem joins the system messages into one, at the start.
func (w rewriting) oneSystem() {
	var items []rawjson.Value
	var texts []string
	for _, turn := range w.spokenTurns() {
		if item := turn.Source[0]; turn.Role == transcript.System && onlyText(w.content(item)) {
			items, texts = append(items, item), append(texts, turn.Text.String())
		}
	}
	own, text := w.Root.Get(w.layout.System), strings.Join(texts, "\n\n")
	switch leads := len(items) > 0 && items[0] == w.History.First(); {
	case len(items) == 0, len(items) == 1 && leads && !own.Filled():
		return
	case own.IsArray():
		w.patch.Append(own, w.Dialect.TextPart(transcript.System, text))
	case own.Filled():
		w.patch.Replace(own, rawjson.Quote(own.Str()+"\n\n"+text))
	case leads:
		w.patch.Replace(w.content(items[0]), rawjson.Quote(text))
		items = items[1:]
	case w.layout.System != "":
		w.patch.Set(w.Root, w.layout.System, rawjson.Quote(text))
	default:
		w.patch.Insert(w.History.First(), w.Turn(transcript.System, text))
	}
	for _, item := range items {
		w.patch.Remove(item)
	}
}

func onlyText(content rawjson.Value) bool {
	for part := range content.Items() {
		if _, isText := transcript.PartText(part); !isText {
			return false
		}
	}
	return content.Exists()
}

// afterResult puts a turn of the model's between results and the user's next words.
func (w rewriting) afterResult() {
	afterResult := false
	for _, turn := range w.spokenTurns() {
		var results, words []string
		if turn.Role == transcript.User && len(turn.Results) > 0 {
			results, words = w.separate(turn)
		}
		switch item := turn.Source[0]; {
		case len(words) > 0:
			with := func(parts []string) string {
				return Edited(item, func(p *rawjson.Patch) { p.Replace(w.content(item), rawjson.Array(parts...)) })
			}
			w.patch.Replace(item, with(results))
			w.patch.InsertAfter(item, w.Turn(transcript.Assistant, w.text), with(words))
		case afterResult && turn.Role == transcript.User && len(turn.Results) == 0:
			w.patch.Insert(item, w.Turn(transcript.Assistant, w.text))
		}
		afterResult = turn.Role != transcript.Assistant && len(turn.Results) > 0 && len(words) == 0
	}
}

// separate divides the parts of a user's turn into its results and the rest, if the rest says anything.
func (w rewriting) separate(turn *transcript.Turn) (results, words []string) {
	says := false
	for part := range w.content(turn.Source[0]).Items() {
		if len(results) < len(turn.Results) && part == turn.Results[len(results)].Source {
			results = append(results, part.Raw())
			continue
		}
		words, says = append(words, part.Raw()), says || w.Dialect.Part(part).Kind != transcript.OtherPart
	}
	if !says {
		return nil, nil
	}
	return results, words
}

// mergeTurns joins each run of messages from one role into the last of them.
func (w rewriting) mergeTurns() {
	var run []rawjson.Value
	var last *transcript.Turn
	for _, turn := range w.spokenTurns() {
		for _, item := range turn.Source {
			// A result never joins the user's words.
			alike := last != nil && turn.Role == last.Role && (len(turn.Results) > 0) == (len(last.Results) > 0)
			if !alike || !w.joins(run[len(run)-1], item) {
				w.merge(run, last)
				run = nil
			}
			run, last = append(run, item), turn
		}
	}
	w.merge(run, last)
}

// joins reports whether two items are messages that lose nothing by becoming one.
func (w rewriting) joins(first, second rawjson.Value) bool {
	role := first.Get(w.layout.RoleKey()).Str()
	speaks := role == speaker(w.layout, transcript.User) || role == speaker(w.layout, transcript.Assistant)
	if !speaks || role != second.Get(w.layout.RoleKey()).Str() {
		return false
	}
	for key, v := range first.Members() {
		switch other := second.Get(key); {
		case key == w.layout.Content, key == "id", !v.Filled():
		case key == w.layout.Calls, other.Filled() && other.Raw() != v.Raw():
			return false
		}
	}
	return true
}

func (w rewriting) merge(run []rawjson.Value, turn *transcript.Turn) {
	if len(run) < 2 {
		return
	}
	last := run[len(run)-1]
	var texts, parts []string
	listed := false
	for _, item := range run {
		content := w.content(item)
		if text := content.Str(); text != "" {
			texts, parts = append(texts, text), append(parts, w.Dialect.TextPart(turn.Role, text))
		}
		parts, listed = append(parts, Raws(content)...), listed || content.IsArray()
		if item == last {
			break
		}
		w.patch.Remove(item)
		for key, v := range item.Members() {
			if key != "id" && v.Filled() && !last.Get(key).Filled() {
				w.patch.Set(last, key, v.Raw())
			}
		}
	}
	if listed {
		w.patch.Set(last, w.layout.Content, rawjson.Array(parts...))
	} else {
		w.patch.Set(last, w.layout.Content, rawjson.Quote(strings.Join(texts, "\n\n")))
	}
}

func (w rewriting) userFirst() {
	turns := w.spokenTurns()
	first := slices.IndexFunc(turns, func(turn *transcript.Turn) bool { return turn.Role != transcript.System })
	switch {
	case w.Previous+w.Thread != "" || !w.History.IsArray() || w.UserItem != nil:
	case first < 0:
		w.patch.Append(w.History, w.Turn(transcript.User, w.text))
	case turns[first].Role == transcript.Assistant:
		w.patch.Insert(turns[first].Source[0], w.Turn(transcript.User, w.text))
	}
}

// userLast has the user speak after a last answer. The turn stays once the model's next one follows it.
func (w rewriting) userLast() {
	turns := w.spokenTurns()
	for i, turn := range turns {
		if turn.Role != transcript.Assistant || turn.FirstCall() != nil {
			continue
		}
		if i+1 < len(turns) && turns[i+1].Role == transcript.Assistant || i+1 == len(turns) && !w.prefills(turn) {
			w.patch.InsertAfter(turn.Source[len(turn.Source)-1], w.Turn(transcript.User, w.text))
		}
	}
}

// finished matches the end of a sentence, of a block of code, or of an item in a list.
var finished = regexp.MustCompile("(?:[.!?。！？\\p{So}][)\\]\"'”’*_`\\x{FE0F}]*|" +
	"\\S\\s*\n```|\n\\s*[-*|].*[^\\s:,])\\s*$")

// prefills reports whether the last turn is the start of the reply, to which the client will join the rest.
func (w rewriting) prefills(turn *transcript.Turn) bool {
	item, text := turn.Source[0], turn.Text.String()
	if item.Get("prefix").True() || item.Get("partial").True() || w.Root.Get("continue_final_message").True() {
		return true
	}
	return !transcript.Blank(text) && (strings.Count(text, "```")%2 == 1 || !finished.MatchString(text))
}

// padAnswers gives turns without calls the stand-in for reasoning too.
func (w rewriting) padAnswers() {
	for _, turn := range w.spokenTurns() {
		if turn.Role == transcript.Assistant && turn.FirstCall() == nil {
			w.Dialect.StandIn(w.patch, turn, transcript.MissingReasoning, transcript.Keep)
		}
	}
}
