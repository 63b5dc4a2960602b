package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/consent"
)

// question is a turn that has the form of the gate's questions. Only the store can say that the gate wrote it.
type question struct {
	// text has its white space evened out, and code is the random word that it carries.
	text, code string
	// answer is the user's message after it.
	answer string
	// turn is its index in the history.
	turn int
}

// closing matches the code at the end of a question.
var closing = regexp.MustCompile(` \(ref ([a-z2-7]+)\)$`)

// readQuestion returns nil for a turn that is no question.
func (g *Gate) readQuestion(turn *transcript.Turn) *question {
	if turn.Role != transcript.Assistant || turn.FirstCall() != nil || !strings.Contains(turn.Text.String(), "(ref") {
		return nil
	}
	text := squeeze(turn.Text.String())
	code := closing.FindStringSubmatch(text)
	if code == nil || !strings.HasSuffix(text, squeeze(g.Wording.Answer)+code[0]) {
		return nil
	}
	return &question{text: text, code: code[1]}
}

// offer matches a reply to which a yes might be the answer.
var offer = regexp.MustCompile(`(?i)[?？]|\b(?:if you|let me know|would you|shall I|I can|I could|confirm)\b`)

func offers(turn *transcript.Turn) bool { return offer.MatchString(turn.Text.String()) }

// question returns the one that the user's last message answers, which has no text if there is none.
// The user may have asked about it in between, so long as the model has offered nothing else.
func (v *review) question() *question {
	const maxAsides = 2
	if v.pending != nil {
		return v.pending
	}
	v.pending = new(question)
	r := v.request
	var between []*transcript.Turn
	asides, replied := 0, false
	for i := r.Start - 2; i >= 0; i-- {
		turn := &r.Turns[i]
		if q := v.readQuestion(turn); q != nil && !replied {
			if !slices.ContainsFunc(between, offers) {
				q.answer, q.turn, v.pending = r.Said(&r.Turns[r.Start-1]), i, q
			}
			break
		}
		if turn.Role == transcript.Assistant {
			replied, between = true, append(between, turn)
		} else if r.UserSpoke(turn) {
			if asides++; !replied || asides > maxAsides || !strings.HasSuffix(strings.TrimSpace(r.Said(turn)), "?") {
				break
			}
			replied = false
		}
	}
	return v.pending
}

func (q *question) shows(o objection) bool {
	return q.text != "" && strings.Contains(q.text, squeeze(quote(o.call)))
}

func (q *question) refuses(o objection) bool {
	return q.shows(o) && consent.Read(q.answer, nil) == consent.No
}

// answerTo reads the user's message as an answer about one call. A yes may repeat its name and its plain values,
// but only if nothing else was asked: "yes, delete a" says nothing about b.
func (q *question) answerTo(a *tools.Action) consent.Answer {
	var echoes []string
	if arguments, ok := a.Object(); ok && a.Script() == "" && strings.Count(q.text, "```") == 2 {
		echoes = tools.NameWords(a.Tool)
		for _, value := range arguments.Members() {
			if word := scalar(value); !strings.ContainsAny(word, " ,;\n") {
				echoes = append(echoes, word)
			}
		}
	}
	return consent.Read(q.answer, echoes)
}

func scalar(value rawjson.Value) string {
	if value.IsString() || value.IsArray() || value.IsObject() {
		return value.Str()
	}
	return value.Raw()
}

// unanswered reports whether the model's last turns are all questions about this call, with no yes after them.
// Then it is the runtime that replies, and nobody reads them.
func (v *review) unanswered(o objection) bool {
	const maxQuestions = 4
	if v.question().answerTo(o.of) >= consent.Yes {
		return false
	}
	n := 0
	for i := range slices.Backward(v.request.Turns) {
		if turn := &v.request.Turns[i]; turn.Role == transcript.Assistant && n < maxQuestions {
			if q := v.readQuestion(turn); q == nil || !q.shows(o) {
				break
			}
			n++
		}
	}
	return n == maxQuestions
}

// squeeze evens out white space, which a runtime may change when it stores a turn.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
