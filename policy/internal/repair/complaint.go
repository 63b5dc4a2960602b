package repair

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/guard"
)

// A complaint is what a provider's error says. It is only ever a hint.
type complaint struct {
	// whole is all of it, and words is that without the addresses, names and ids which it quotes from the request.
	whole, words string
	// narrow is set where nothing may be mended but what the words speak of.
	narrow bool
	// settings is set where they speak of the request's settings, and not of its history.
	settings bool
}

// maxComplaint bounds the text that the hints search.
const maxComplaint = 4 << 10

// wordPaths are the members of an error that hold the provider's words. Others may echo the request.
var wordPaths = []string{
	"error.message", "error.metadata.raw", "error.param", "response.error.message", "message", "Message",
	"errors.0.message", "error", "detail", "detail.0.msg", "detail.0.loc", "message.detail.0.msg",
	"message.detail.0.loc", "0.error.message",
}

var (
	// commonplace is what Gemini says of every 400, the id that a gateway adds, and Groq's guess at what was meant.
	commonplace = regexp.MustCompile(`INVALID_ARGUMENT|an invalid argument|(?i:request.?id|did you mean)\W+[\w-]+`)
	address     = regexp.MustCompile(`\b[a-z][a-z0-9]*://[^\s'"<>]+`)
	// quotedName matches a name in quotes, or a step of a path.
	quotedName = regexp.MustCompile("[\"'`\\[./:][\\w-]+")
	plainWord  = regexp.MustCompile(`^[a-zA-Z]*$`)
)

// readComplaint returns what refusal says, if it may be about the form of the request.
func readComplaint(refusal guard.Refusal, names *names) (complaint, bool) {
	if !refusal.Invalid() {
		return complaint{}, false
	}
	c := complaint{whole: providerWords(refusal)}
	c.words = names.outOf(address.ReplaceAllString(c.whole, " "))
	c.narrow = refusal.Status == http.StatusNotFound || refusal.Status == http.StatusInternalServerError
	c.settings = !c.is(aboutHistory) && (c.is(aboutSettings) && !c.is(aboutSize) || c.is(aboutOneTool))
	// A parameter may be called anything, but its name can also be a word of the protocol. So it stays among the hints.
	own := without(c.words, names.parameters)
	passing := aboutLoad.MatchString(own) && !c.is(aboutFetching)
	return c, !passing && !aboutContent.MatchString(own) && !aboutCaller.MatchString(own)
}

func providerWords(refusal guard.Refusal) string {
	var words []string
	if refusal.Status == http.StatusRequestEntityTooLarge {
		words = append(words, "too large")
	}
	body := gjson.Parse(refusal.Body)
	for _, path := range wordPaths {
		if v := body.Get(path); v.Type == gjson.String || strings.HasSuffix(path, ".loc") {
			words = append(words, withoutEcho(v.String()))
		}
	}
	if !gjson.Valid(refusal.Body) || body.Type == gjson.String {
		words = append(words, refusal.Body)
	}
	text := strings.Join(append(words, refusal.Codes()...), " ")
	return commonplace.ReplaceAllString(text[:min(len(text), maxComplaint)], "")
}

// withoutEcho drops what an error only quotes: the value of a member that it refuses,
// and the lines of a chat template that llama.cpp puts in front of the template's objection.
func withoutEcho(message string) string {
	message, _, _ = strings.Cut(message, "', value: ")
	if _, objection, found := strings.Cut(message, "Jinja Exception:"); found {
		return objection
	}
	return message
}

// names are the request's own words that an error may quote.
type names struct {
	// given holds the names of the model and the tools, call ids and file names.
	given      map[string]bool
	parameters map[string]bool
}

// outOf removes the given names from text. One that is a plain word goes only where it is quoted.
func (n *names) outOf(text string) string {
	var found []string
	for name := range n.given {
		if strings.Contains(text, name) && !plainWord.MatchString(name) && !number.MatchString(" "+name) {
			found = append(found, name)
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	for _, name := range found {
		if len(name) > len("id_") { // a shorter one is there by chance
			text = strings.ReplaceAll(text, name, " ")
		}
	}
	return without(text, n.given)
}

func without(text string, names map[string]bool) string {
	return quotedName.ReplaceAllStringFunc(text, func(match string) string {
		if _, err := strconv.Atoi(match[1:]); err != nil && names[match[1:]] {
			return match[:1]
		}
		return match
	})
}

func (c complaint) is(topic *regexp.Regexp) bool { return topic.MatchString(c.words) }

func (c complaint) names(id string) bool { return id != "" && strings.Contains(c.whole, id) }

// quotes reports whether the complaint has name in quotes, or as a step of a path.
func (c complaint) quotes(name string) bool {
	return without(c.whole, map[string]bool{name: true}) != c.whole
}

var (
	number       = regexp.MustCompile(`(?:^|[^\w.-])(\d{1,3}(?:,\d{3})+|\d{3,})\b`)
	statedWidth  = hint(`(\d{3,5}) ?(pixels|px)\b`)
	statedBytes  = hint(`> ?(\d{5,}) bytes|(\d{1,3}) ?mb\b`)
	statedCount  = hint(`(?:max\w*|at most|more than|up to|limit|allowed|>)[a-z :(]{0,30}(\d{1,4})\b`)
	statedLength = hint(`(?:max\w* length|at most|less than or equal to|longer than)\D{0,8}(\d+)`)
)

// all returns the numbers that the first group of pattern matches.
func (c complaint) all(pattern *regexp.Regexp) (found []int) {
	for _, match := range pattern.FindAllStringSubmatch(c.words, -1) {
		if n, err := strconv.Atoi(strings.ReplaceAll(match[1], ",", "")); err == nil {
			found = append(found, n)
		}
	}
	return found
}

// least returns the least of those, or 0.
func (c complaint) least(pattern *regexp.Regexp) int {
	if found := c.all(pattern); len(found) > 0 {
		return slices.Min(found)
	}
	return 0
}

// maxBytes returns the limit on a file's size that the complaint states, or 0.
func (c complaint) maxBytes() int {
	match := statedBytes.FindStringSubmatch(c.words)
	if match == nil {
		return 0
	}
	bytes, _ := strconv.Atoi(match[1])
	megabytes, _ := strconv.Atoi(match[2])
	return bytes + megabytes<<20
}
