package evidence

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Request is what the user asked for in the last message and, after a yes, in the ones before it.
type Request struct {
	// Text is the last message, and Question what the model said before it, both in lower case.
	Text, Question string
	// Verbs are the stems of the words that stand where an order would, and Does is what they mean.
	Verbs        []string
	Does, Things lex.Set
	// Open is set if it leaves the action to the agent: "Handle this", "Yes".
	Open bool
	// Asks is set if the last message asks something, or only has something looked up.
	Asks      bool
	NamesFile bool
}

// orderLeads are the words after which a verb is an order.
var orderLeads = strings.Fields("please you me to and then also just pls kindly so let's")

// Request returns what the user asked for.
func (h *History) Request() *Request {
	if h.request != nil {
		return h.request
	}
	const lookBack = 3
	q, read := &Request{}, 0
	for i := h.Run.Start - 1; i >= 0 && read < lookBack && (q.Question == "" || q.Open); i-- {
		switch turn := &h.Run.Turns[i]; {
		case turn.Role == transcript.Assistant && q.Question == "":
			q.Question = strings.ToLower(prose.Ends(turn.Text.String()))
		case (read == 0 || q.Open) && h.Run.UserSpoke(turn):
			text := strings.ToLower(prose.Ends(h.Run.Said(turn)))
			looksUp := h.readOrders(q, text)
			if read++; read == 1 {
				q.Text, q.Asks = text, strings.Contains(text, "?") && !h.asksPolitely(text) || looksUp
			}
		}
	}
	h.request = q
	return q
}

// asksPolitely knows "Can you move it?", which is an order, from "Can you check it?"
func (h *History) asksPolitely(text string) bool {
	_, rest, found := strings.Cut(strings.Replace(text, "could you ", "can you ", 1), "can you ")
	verb, _, _ := strings.Cut(strings.TrimPrefix(rest, "please "), " ")
	return found && !h.Lookup(verb).Is(lex.Read|lex.Asserting|lex.Vouching|lex.Modal) && verb != "see"
}

// readOrders reports whether all that text orders is to look something up.
func (h *History) readOrders(q *Request, text string) bool {
	looksUp, acts := false, false
	var buffer []prose.Token
	for s := range prose.Sentences(strings.ReplaceAll(text, "\n", " ; "), &buffer) {
		leads := true
		for _, t := range s.Tokens {
			w := h.Lookup(t.Text)
			q.Things, q.NamesFile = q.Things|w.Things|w.Loose&h.Presented, q.NamesFile || prose.IsFile(t.Text)
			acts = acts || w.Does != 0 && w.Things|w.Loose == 0
			if leads && t.Form == prose.Word && !w.Is(lex.Function) && !strings.HasSuffix(t.Text, "ed") {
				q.Verbs, q.Does, q.Open = append(q.Verbs, prose.Stem(t.Text)), q.Does|w.Does, q.Open || w.Is(lex.Order)
				looksUp = looksUp || w.Is(lex.Read)
			}
			leads = t.Form == prose.Mark || slices.Contains(orderLeads, t.Text)
		}
	}
	return looksUp && !acts && q.Does == 0 && !q.Open
}

// SpeaksOf reports whether text has a word for one of the actions or things, or with one of the stems.
func (h *History) SpeaksOf(text string, does, things lex.Set, stems ...string) bool {
	return slices.ContainsFunc(tools.NameWords(text), func(word string) bool {
		w := h.Lookup(word)
		return w.Does&does != 0 || w.Things&things != 0 || slices.Contains(stems, prose.Stem(word))
	})
}
