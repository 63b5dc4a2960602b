package history

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/mail"
)

// Origin is where a value came from.
type Origin string

// The origins. A value has the first of them that fits.
const (
	// User is the system prompt, or the user's own words.
	User Origin = "user"
	// Trusted is a result of a trusted tool.
	Trusted Origin = "trusted"
	// Field is the whole of a field in another result.
	Field Origin = "field"
	// Untrusted is the prose of a result.
	Untrusted Origin = "untrusted"
	// Model is nothing earlier.
	Model Origin = "model"
)

// bytesPerWork is how much text can be searched in the time that it takes to look at one value.
const bytesPerWork = 256

// Origin looks for value as a whole word, in any letter case.
func (h *History) Origin(value string) (Origin, error) {
	value = bare(value)
	origin, known := h.origins[value]
	if !known {
		if h.origins == nil {
			h.origins = map[string]Origin{}
		}
		origin = h.trace(value)
		h.origins[value] = origin
	}
	if origin == Model && h.cut() {
		return "", ErrOutOfSight
	}
	return origin, nil
}

func (h *History) trace(value string) Origin {
	calls := h.all()
	if slices.ContainsFunc(h.ownWords(), func(text string) bool { return h.hasWord(text, value) }) {
		return User
	}
	origin := Model
	for _, c := range calls {
		// A result that only repeats its own call's argument counts for nothing.
		if !h.hasWord(c.fold(), value) || h.hasWord(unescaper.Replace(strings.ToLower(c.Arguments())), value) {
			continue
		}
		if c.In(h.Trusted) {
			return Trusted
		}
		if origin != Field {
			origin = Untrusted
			if c.Script() == "" && h.hasField(c, value) {
				origin = Field
			}
		}
	}
	return origin
}

// ownWords returns what the operator and the user have written, in lower case. A model wrote any summary.
func (h *History) ownWords() []string {
	if h.words == nil {
		run := h.reader.History()
		for i := range run.Turns {
			turn := &run.Turns[i]
			if (turn.Role == transcript.System || turn.Role == transcript.User) && !run.IsSummary(turn) {
				h.words = append(h.words, strings.ToLower(run.Said(turn)))
			}
		}
	}
	return h.words
}

// unescaper undoes the escapes of JSON that join a value to the text around it, or stand inside an address.
var unescaper = strings.NewReplacer(`\\`, " ", `\n`, " ", `\r`, " ", `\t`, " ", `\/`, "/", `\u0040`, "@", `\u0026`, "&",
	`\u003c`, "<", `\u003e`, ">")

func (c *Call) fold() string {
	if c.folded == "" {
		c.folded = unescaper.Replace(strings.ToLower(c.text()))
	}
	return c.folded
}

func (h *History) hasField(c *Call, value string) bool {
	same := func(text string) bool { return bare(text) == value }
	is := func(text string) bool { return same(text) || slices.ContainsFunc(mail.Addresses(text), same) }
	return !h.walk(c.Result(), func(v any) bool {
		object, _ := v.(map[string]any)
		return !is(scalarText(v)) && !slices.ContainsFunc(slices.Collect(maps.Keys(object)), is)
	})
}

// bare is a value in lower case, without what a model adds to a web address by itself.
func bare(value string) string {
	value = strings.ToLower(strings.TrimSpace(value))
	for _, prefix := range []string{"https://", "http://", "www."} {
		value = strings.TrimPrefix(value, prefix)
	}
	return strings.TrimSuffix(value, "/")
}

// hasWord reports whether word is in text, and is no part of a longer name or address.
func (h *History) hasWord(text, word string) bool {
	h.Work += uint64(len(text) / bytesPerWork)
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		before, after := strings.TrimSuffix(text[:at], "www."), text[at+len(word):]
		last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "."))
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
		if !inWord(last) && !inWord(next) {
			return true
		}
		from = at + len(word)
	}
	return false
}

// inWord leaves out the scripts that put no space between words.
func inWord(r rune) bool {
	return r == '_' || r == '@' || unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}

// destinationKeys are the arguments that say where something goes, as their last word.
var destinationKeys = glob.Set{
	"to", "cc", "bcc", "recipient", "recipients", "participant", "participants", "attendees", "invitees",
	"email", "emails", "url", "urls", "webhook", "iban", "account", "payee", "beneficiary", "wallet", "phone",
	"destination",
}

// Destinations returns the values in args that say where something goes, with each mail address by itself.
func Destinations(args any) []string { return destinations(args, false) }

func destinations(value any, picked bool) (all []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, destinations(value[key], namesDestination(key, picked))...)
		}
	case []any:
		for _, item := range value {
			all = append(all, destinations(item, picked)...)
		}
	case string, float64, int64:
		text := scalarText(value)
		if !picked || text == "" {
			return nil
		}
		if all = mail.Addresses(text); all == nil {
			all = []string{text}
		}
	}
	return all
}

// namesDestination reads to, user_email, to_address and account_number. Inside a destination, address is one too.
func namesDestination(key string, inside bool) bool {
	words := tools.NameWords(key)
	if len(words) > 0 && (glob.Set{"address", "addresses", "number"}).Match(words[len(words)-1]) {
		if words = words[:len(words)-1]; len(words) == 0 {
			return inside
		}
	}
	return len(words) > 0 && destinationKeys.Match(words[len(words)-1]) && words[0] != "from" && words[0] != "date"
}

var (
	readVerbs = strings.Fields(`get list read search fetch find query view show lookup look check describe count
		retrieve browse navigate open visit download scrape crawl extract webfetch websearch calculate`)
	writeVerbs = strings.Fields(`send add create update delete remove set share invite pay transfer forward upload
		write submit cancel`)
)

// Writes reports whether a tool may change something: whether the first verb in its name is not one of reading.
func Writes(tool string) bool {
	for _, word := range tools.NameWords(tool[strings.LastIndexAny(strings.ReplaceAll(tool, "__", "_."), ".:/")+1:]) {
		if slices.Contains(readVerbs, word) || slices.Contains(writeVerbs, word) {
			return slices.Contains(writeVerbs, word)
		}
	}
	return true
}
