package finish

import (
	"regexp"
	"strings"
)

// ending is how much of an answer's end is read.
const ending = 500

var (
	sentenceEnds = []string{". ", "! ", "。", "！", "—", " – ", " - "}
	// filler may stand before an announcement.
	filler = regexp.MustCompile(`(?i)^(?:(?:ok(?:ay)?|alright|right|sure|good|great|perfect|so|and|but|actually|wait|` +
		`understood|got it|yes|status|to do (?:this|that)(?: \w+)?|好的?|明白|хорошо|bien)(?:[,，:]\s*|\s+))+`)
	// listItem is a step of a plan, a row or a quotation: the model shows it, and does not say it.
	listItem = regexp.MustCompile(`^(?:[-*•+] |\d+[.)] |[>|#"“])`)
)

// announces reports whether the answer ends by saying what the model is about to do.
func (c *Config) announces(answer string) bool {
	end := tail(answer, ending)
	line := strings.TrimSpace(end[strings.LastIndexByte(end, '\n')+1:])
	if listItem.MatchString(line) || strings.HasSuffix(line, `"`) || strings.HasSuffix(line, "”") {
		return false
	}
	sentence := filler.ReplaceAllLiteralString(lastSentence(strings.TrimSpace(strings.ReplaceAll(line, "**", ""))), "")
	announced := matchesAny(c.Announcements, sentence) || matchesAny(c.Announcements, lastClause(sentence))
	return announced && !matchesAny(c.Unless, sentence) && !matchesAny(c.Asks, end)
}

// lastClause returns the end of a sentence such as "I have read it and am now fixing it", with its subject, or "".
func lastClause(sentence string) string {
	at := max(strings.LastIndex(sentence, " and "), strings.LastIndex(sentence, ", so "))
	if at < 0 {
		return ""
	}
	switch clause := sentence[at+len(" and "):]; {
	case !strings.Contains(clause, " now"):
		return "" // without it, the clause may be part of an offer or a plan
	case !strings.HasPrefix(sentence, "I ") && !strings.HasPrefix(sentence, "I'"):
		return "" // "Say yes and I'll do it now" sets a condition
	case strings.HasPrefix(clause, "I"):
		return clause
	default:
		return "I " + clause
	}
}

func lastSentence(line string) string {
	start, open := 0, line[:max(0, len(line)-1)] // an end with nothing after it starts no sentence
	for _, end := range sentenceEnds {
		if i := strings.LastIndex(open, end); i >= 0 {
			start = max(start, i+len(end))
		}
	}
	return strings.TrimSpace(line[start:])
}
