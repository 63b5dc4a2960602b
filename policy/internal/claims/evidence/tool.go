package evidence

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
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
		w, next := h.Lookup(text), h.Lookup(words[min(i+1, len(words)-1)])
		switch {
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
			h.offered = append(h.offered, h.names.Get(tool, h.readName))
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

// LearnVerb gives a meaning to a verb that only a tool on offer, or the user's request, makes known.
func (h *History) LearnVerb(stem string) *lex.Verb {
	own := func(n *Name) bool { return n.Specific() && n.Verb == stem }
	// Nothing says which call a verb of the user's needs, so any that worked will do.
	if !h.Offered(own) && (!slices.Contains(h.Request().Verbs, stem) || h.InRun((*Call).Worked)) {
		return nil
	}
	// "I started" tells of no tool's work, unless start_engine has just been tried.
	reads := (h.Lookup(stem).Class|h.Lookup(stem+"e").Class|h.Lookup(stem+"y").Class)&lex.Read != 0
	if reads && !h.InRun(func(c *Call) bool { return own(&c.Name) }) {
		return nil
	}
	return &lex.Verb{Also: lex.All, Things: lex.All, Ordinary: true, Cues: []string{stem}}
}
