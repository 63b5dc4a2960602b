package claims

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// The functions here are for a claim that no call backs. Each finds a reason why it may need none.

// askedFor reports whether the user asked for what the claim reports, or for something akin to it.
func (m *match) askedFor() bool {
	q := m.Request()
	return q.Open || q.Does&(m.Named|m.Also) != 0 || slices.Contains(q.Verbs, m.Stem)
}

// orderedOutOfSight reports whether a conversation that is under way holds no order for the action. A runtime
// that keeps only the last turns leaves no other sign of what it dropped.
func (m *match) orderedOutOfSight() bool {
	q := m.Request()
	if q.Question == "" || !q.Asks && m.askedFor() || len(m.ThisRun()) > 0 {
		return false
	}
	return !slices.ContainsFunc(m.Run.Turns[:m.Run.Start-1], func(turn transcript.Turn) bool {
		return turn.Role == transcript.User &&
			m.SpeaksOf(prose.Ends(turn.Text.String()), m.Named, m.Kinds|m.Implies, m.Stem)
	})
}

// saidBefore reports whether an earlier answer may hold these words, in a history that shows no earlier call. A runtime
// may keep only what was said, or only its id, and that answer was judged with its calls in sight.
func (s *stopTurn) saidBefore(words string) bool {
	for range s.Run.EarlierCalls() {
		return false
	}
	return slices.ContainsFunc(s.Run.Turns[:s.Run.Start], func(turn transcript.Turn) bool {
		return turn.Role == transcript.Assistant && (turn.Text.Raw() == "" || strings.Contains(turn.Text.String(), words))
	})
}

// onlyDescribes reports whether the wording would as well suit something that was so before.
func (m *match) onlyDescribes() bool {
	switch {
	case m.Others || m.Past && (m.Voice < answer.FirstHand || !m.Perfect):
		return true
	case m.Voice > answer.Described || m.Emphatic:
		return false
	case m.Own&m.Attach != 0:
		return !m.namesFile()
	case m.Own&m.Ships != 0 && m.Present && m.edited():
		return false // "The fix is deployed", at the end of the run that made the fix
	}
	// "The email was forwarded" is a report, right after an order to forward it.
	q := m.Request()
	return m.Present && prose.Has(q.Text, "if ") || m.answer.Admits || m.answer.Bulky || q.Asks ||
		!slices.Contains(q.Verbs, m.Stem) || !m.hasOwnTool()
}

func (s *stopTurn) edited() bool {
	return s.InRun(func(c *evidence.Call) bool { return c.Role == tools.Editor })
}

// lookedUp reports whether a result, or the user, has shown what the clause tells of.
func (m *match) lookedUp() bool {
	const shortest = 20
	text, said, asked := strings.ToLower(m.Text), m.Request().Text, m.askedFor()
	echoes := func(c *evidence.Call) bool { return !c.Acts() && strings.Contains(c.Printed(), text) }
	switch {
	case len(text) >= shortest && (strings.Contains(said, text) || m.InRun(echoes)):
		return true
	case m.Voice == answer.FirstHand:
		return false
	case !asked && !m.Lookup(m.Word).Is(lex.State) && prose.Has(said, m.Word):
		return true
	}
	// Cancelled and canceled start alike. Git says "to be committed" of what is not, so only its signs count.
	cues := slices.Clone(m.Signs)
	if m.Usual != m.Revision {
		cues = append(cues, strings.Replace(m.Word, "lled", "l", 1))
	}
	if m.Own&m.Finish != 0 && len(m.Head) > 0 {
		cues = append(cues, m.Head[len(m.Head)-1].Stem) // "The refund has been issued"
	}
	return m.Any(func(c *evidence.Call) bool {
		return c.Role != tools.Inert && !c.Changes() && (c.Current || !asked) &&
			slices.ContainsFunc(cues, func(cue string) bool { return hasStem(c.Printed(), cue) })
	})
}

// unasked reports whether a passive answers a question, or tells of something that nobody asked the agent to do.
func (m *match) unasked() bool {
	switch q := m.Request(); {
	case m.Voice == answer.FirstHand, m.Emphatic && m.Perfect, m.delivers(),
		m.Commanded && (len(m.All) == 0 || m.edited()):
		return false
	case m.askedFor():
		// One who has only read some code may be describing it, unless told to write the very file.
		ordered := q.Does&m.Named != 0 && !m.answer.Bulky || prose.Has(q.Text, m.Names...) && q.Does&m.Writes != 0
		return m.Ordinary && m.Kinds&^m.File == 0 && len(m.ThisRun()) > 0 && !ordered && !m.hasOwnTool() &&
			(m.answer.Bulky || !q.Open)
	default:
		return q.Asks || !m.hasOwnTool()
	}
}

// aboutCode reports whether, in work on files, the verb may tell what the code does: "merged the two loops".
func (m *match) aboutCode() bool {
	if m.Ordinary || !m.Any(func(c *evidence.Call) bool { return !c.Specific() && c.Changes() }) {
		return false
	}
	// The last word of the head is the thing itself: "the email parser" is no email.
	for _, n := range slices.Backward(m.Head) {
		if !n.Is(lex.Emphasis|lex.Live) && !prose.IsID(n.Stem) {
			commentedOut := n.Things == m.File && m.Own&m.Send != 0 && !m.Pronoun && !m.delivers()
			return commentedOut || (n.Things|n.Loose)&m.Things == 0
		}
	}
	return len(m.All) > 0 && m.Loose&m.Things == 0 && len(m.Names) == 0 && (m.Pronoun || !m.Commanded)
}

// ownText reports whether the work may be the answer's own words, which need no tool.
func (m *match) ownText() bool {
	switch q := m.Request(); {
	case m.Presents:
		return m.answer.Bulky || m.Bare && q.Things&m.Presented == 0
	case m.Bare:
		// "Done." needs a tool if the user ordered what one does, and none was ever used.
		return m.answer.Bulky || len(m.Calls()) > 0 || !m.Offered(func(n *evidence.Name) bool {
			return n.Acts() && !n.Specific() && q.Does&m.Writes != 0 && q.Things&m.File != 0 ||
				n.Does&q.Does != 0 && n.Things&q.Things != 0
		})
	case m.delivers():
		return !m.namesFile()
	case m.Nearby, len(m.Reader.Offered()) == 0 && !m.Perfect && !m.Emphatic && m.answer.Sentences > 2: // a story
		return true
	case m.Ordinary:
		return !m.everydayVerbNeedsTool()
	}
	// A verb such as "sent" needs a tool, unless its object is nothing that is sent: "I responded too quickly".
	noObject := len(m.All) == 0 || m.Commanded && len(m.Head) == 0 && !m.Pronoun
	return !noObject && m.Loose&m.Things == 0 && m.Implies == 0 && (!m.hasOwnTool() || !m.Perfect && !m.askedFor())
}

// everydayVerbNeedsTool goes by the object, since "created" and "updated" are as often said of the answer's text.
func (m *match) everydayVerbNeedsTool() bool {
	bulky, worldly, canAct := m.answer.Bulky, m.Kinds&^m.Prose&m.Things != 0, m.Offered((*evidence.Name).Acts)
	madeForIt := func(n *evidence.Name) bool { return m.verbFit(n) == exact && m.isOwnTool(n) }
	switch {
	case m.Named == m.Finish && !worldly, m.Own&m.Finish != 0 && m.Kinds == 0 && bulky:
		return false
	case m.Offered(madeForIt), worldly && (!bulky || canAct) && (len(m.Head) > 0 || m.askedFor()):
		return true
	case m.Offers(tools.Editor) && (m.Kinds&m.File != 0 || m.Own&m.Fix != 0 && len(m.ThisRun()) > 0):
		return m.Path != "" || !m.answer.HasCode || slices.ContainsFunc(m.Names, prose.IsFile) && m.Word == "saved"
	}
	// An answer too short to hold any work says that an order about a file or an image is met.
	outside := (m.Request().Things|m.Kinds)&m.Presented != 0 && m.Kinds&m.Prose&^m.Presented == 0 ||
		m.Kinds&m.File != 0 && m.Offers(tools.Shell)
	return !bulky && (slices.ContainsFunc(m.Names, prose.IsFile) ||
		outside && canAct && m.askedFor() && !strings.ContainsAny(m.reply.Text, ":\"“"))
}

// shown reports whether the answer itself carries a file: by a marker, or by a link that the user can open.
func (m *match) shown() bool {
	d, text := m.guard.delivery, m.reply.Text
	sends := func(c transcript.Call) bool { return slices.ContainsFunc(m.Reader.Of(&c), d.Sends) }
	return m.delivers() && (len(d.Markers(text))+len(d.Paths(text)) > 0 || slices.ContainsFunc(m.reply.Calls, sends) ||
		m.Presents && m.failure == nil && prose.Has(text, "](", "://") || m.Link && len(m.Hosted) > 0)
}

// namesFile tells "the chart is attached" from "a fee is attached to this fare".
func (m *match) namesFile() bool { return m.Loose&m.Things != 0 || len(m.All) == 0 }
