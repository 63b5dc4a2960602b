package evidence

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Name is what a tool's name says of it.
type Name struct {
	Role                 tools.Role
	Does, Things, Checks lex.Set
	// Stems are those of all its words, and Verb is that of the first after any server's name.
	Stems []string
	Verb  string
}

// Acts reports whether the tool may change something.
func (n *Name) Acts() bool { return n.Role >= tools.Editor }

// Specific reports whether the tool does one kind of thing, unlike a shell or an editor.
func (n *Name) Specific() bool { return n.Role >= tools.Named }

// agentWords, first or last in a name with no verb of action, make it a subagent's: ask_worker, billing_agent.
var agentWords = strings.Fields("ask agent worker assistant expert specialist")

func (h *History) readName(tool string) *Name {
	n := &Name{}
	for _, text := range tools.NameWords(tool) {
		w := h.Lookup(text)
		if n.Things, n.Checks = n.Things|w.Things|w.Loose&h.Presented, n.Checks|w.Checks; !w.Is(lex.Function) {
			n.Stems = append(n.Stems, prose.Stem(text))
		}
	}
	bare := strings.ReplaceAll(tool, "__", ".")
	bare = bare[strings.LastIndexAny(bare, ".:/")+1:]
	words := tools.NameWords(bare)
	if len(words) == 0 {
		words = []string{""}
	}
	n.Verb = prose.Stem(words[0])
	n.Role, n.Does = h.verbIn(words)
	if role, listed := h.Tools.Of(h.Reader.Name(tool)); listed {
		n.Role = role
	} else if does := h.Lookup(strings.ToLower(bare)).Does | h.Lookup(strings.ToLower(tool)).Does; does != 0 {
		n.Role, n.Does = tools.Named, does
	} else if n.Does == 0 && (slices.Contains(agentWords, words[0]) ||
		slices.Contains(agentWords, words[len(words)-1])) {
		n.Role = tools.Delegate
	}
	return n
}

// verbIn finds the verb of a name. A word that is also a thing gives way to a later verb, as in
// email_search and todo_list_add.
func (h *History) verbIn(words []string) (tools.Role, lex.Set) {
	role, does := tools.Opaque, lex.Set(0)
	for i, text := range words {
		switch w, next := h.Lookup(text), h.Lookup(words[min(i+1, len(words)-1)]); {
		case i > 0 && w.Loose != 0 && w.Does == 0 && next.Does != 0 && next.Things|next.Loose == 0:
		case w.Is(lex.Read) && w.Does == 0:
			return tools.Lookup, 0
		case w.Does != 0 && w.Things == 0:
			return tools.Named, w.Does | does
		case w.Does != 0 && does == 0:
			role, does = tools.Named, w.Does
		}
	}
	return role, does
}

// Offered reports whether a tool on offer passes the test.
func (h *History) Offered(test func(*Name) bool) bool {
	if h.offered == nil {
		for _, tool := range h.Reader.Offered() {
			h.offered = append(h.offered, h.Names.Get(tool, h.readName))
		}
	}
	return slices.ContainsFunc(h.offered, test)
}

// Offers reports whether a tool in one of the roles is on offer.
func (h *History) Offers(roles ...tools.Role) bool {
	return h.Offered(func(n *Name) bool { return slices.Contains(roles, n.Role) })
}

// CanRun reports whether a tool on offer can run a program, or one of the checks.
func (h *History) CanRun(checks lex.Set) bool {
	return h.Offers(tools.Shell, tools.Interpreter, tools.Delegate) ||
		h.Offered(func(n *Name) bool { return n.Acts() && n.Checks&checks != 0 })
}

// LearnVerb gives a meaning to a verb that only a tool on offer makes known.
func (h *History) LearnVerb(stem string) *lex.Verb {
	own := func(n *Name) bool { return n.Specific() && n.Verb == stem }
	if !h.Offered(own) {
		return nil
	}
	// "I started" tells of no tool's work, unless start_engine has just been tried.
	reads := (h.Lookup(stem).Class|h.Lookup(stem+"e").Class|h.Lookup(stem+"y").Class)&lex.Read != 0
	if reads && !h.InRun(func(c *Call) bool { return own(&c.Name) }) {
		return nil
	}
	return &lex.Verb{Also: lex.All, Things: lex.All, Ordinary: true, Cues: []string{stem}}
}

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
	Asks bool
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
			q.Question = prose.Ends(turn.Text.String())
		case (read == 0 || q.Open) && h.Run.UserSpoke(turn):
			text := prose.Ends(h.Run.Said(turn))
			looksUp := h.readOrders(q, text) && !prose.Has(text, "if ") // "Check it, and if so ..." orders more
			if read++; read == 1 {
				polite := prose.Has(text, "can you ", "could you ")
				q.Text, q.Asks = text, strings.Contains(text, "?") && !polite || looksUp
			}
		}
	}
	h.request = q
	return q
}

// readOrders reports whether all that text orders is to look something up.
func (h *History) readOrders(q *Request, text string) (looksUp bool) {
	var tokens []prose.Token
	text = strings.ReplaceAll(text, "\n", " ; ")
	for at := 0; at < len(text); {
		tokens, at = prose.Sentence(tokens[:0], text, at)
		for i, t := range tokens {
			w := h.Lookup(t.Text)
			if q.Things |= w.Things | w.Loose&h.Presented; prose.IsFile(t.Text) {
				q.Things |= h.File
			}
			leads := i == 0 || tokens[i-1].Form == prose.Mark || slices.Contains(orderLeads, tokens[i-1].Text)
			if leads && t.Form == prose.Word && !w.Is(lex.Function) && !strings.HasSuffix(t.Text, "ed") {
				q.Verbs, q.Does, q.Open = append(q.Verbs, prose.Stem(t.Text)), q.Does|w.Does, q.Open || w.Is(lex.Order)
				looksUp = looksUp || w.Is(lex.Read)
			}
		}
	}
	return looksUp && q.Does == 0 && !q.Open
}

// SpeaksOf reports whether text has a word for one of the actions or things, or with one of the stems.
func (h *History) SpeaksOf(text string, does, things lex.Set, stems ...string) bool {
	return slices.ContainsFunc(tools.NameWords(text), func(word string) bool {
		w := h.Lookup(word)
		return w.Does&does != 0 || w.Things&things != 0 || slices.Contains(stems, prose.Stem(word))
	})
}
