package consent

import (
	"regexp"
	"slices"
	"strings"
)

// Answer is what a user has said to a request for approval.
type Answer uint8

// The answers.
const (
	// Unclear is anything that is not surely one of the others.
	Unclear Answer = iota
	No
	Yes
	// Always is a yes that is also meant for later calls.
	Always
)

// longest is the most bytes that an answer may have.
const longest = 200

// address matches what a chat puts before a message: a mention of the bot, or the time.
var address = regexp.MustCompile(`^(?:[\s\x{feff},:]|<@[\w!|.-]+>|@[\w.-]+|` +
	`[\[(]?(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?` +
	`(?: ?[AP]M)?(?:Z| ?(?:UTC|GMT|[A-Z]{1,2}[SD]?T)\b)?(?:[+-]\d[\d:]*)?[\])]?(?: -)?)*`)

// doubtful matches a question, with or without its mark, hesitation, a word that is struck out or negated,
// and a user who will do it themselves.
var doubtful = regexp.MustCompile(`(?i)[?？¿؟❓❔⁉]|^\W*is\b|\bis (?:it|that|this)\b|` +
	`(?:\.\.\.|…)\s*$|~~|^!|\bi (?:do|run) it\b`)

// thumbsUp matches the ways to type one, and reference the code that a user may copy from the question.
var (
	thumbsUp  = regexp.MustCompile(`:\+1:|^\s*\+1\s*$`)
	reference = regexp.MustCompile(`\(?\bref [a-z2-7]{10}\b`)
)

// Read reads an answer. Beside the yes it may hold courtesy, and words of echoes, which repeat what was asked:
// "yes, refund the 300". Any other word spoils it: "yes, but only half" is Unclear, and costs one more question.
func Read(message string, echoes []string) Answer {
	if len(message) <= 2*longest {
		message = reference.ReplaceAllLiteralString(thumbsUp.ReplaceAllLiteralString(message, "👍"), "")
		message = message[len(address.FindString(message)):]
	}
	if len(message) > longest || doubtful.MatchString(message) {
		return Unclear
	}
	words := split(message)
	if len(words) > 0 && lasting.longestAt(words) == len(words) {
		return Unclear // a user who may only be annoyed
	}
	if n := refusal.longestAt(words); n > 0 && !slices.ContainsFunc(words[n:], notCourtesy) {
		return No
	}
	echoed := split(strings.Join(echoes, " "))
	answer := Unclear
	for len(words) > 0 {
		yes, always := assent.longestAt(words), max(standing.longestAt(words), lasting.longestAt(words))
		polite := max(courtesy.longestAt(words), urging.longestAt(words))
		switch {
		case always > 0 && always >= yes:
			answer = Always
		case yes > 0 && yes >= polite:
			answer = max(answer, Yes)
		case polite > 0:
		case answer == Unclear || reservations[words[0]] || !linking[words[0]] && !slices.Contains(echoed, words[0]):
			return Unclear
		}
		words = words[max(yes, always, polite, 1):]
	}
	return answer
}

func notCourtesy(word string) bool { return !courtesy[word] && !refusal[word] && word != "do" }
