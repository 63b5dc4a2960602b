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
	"github.com/turnguard/turnguard/policy/internal/consent"
)

// The tests here are for a claim that no call backs. Each finds a reason why it may need none.

// askedFor reports whether the user asked for what the claim reports, or for something akin to it.
func (t *trial) askedFor() bool {
	q, akin := t.Request(), t.Also
	if akin == lex.All {
		akin = t.Writes
	}
	return q.Open || q.Does&(t.Named|akin) != 0 || slices.Contains(q.Verbs, t.Stem)
}

// justAgreed reports whether the user has just said yes to a request to confirm, and nothing has been done since.
func (r *review) justAgreed() bool {
	q := r.Request()
	return prose.Has(q.Question[max(0, len(q.Question)-200):], "confirm ", "confirm?", "proceed") &&
		consent.Agrees(q.Text) && !r.InRun((*evidence.Call).Changes)
}

// orderedOutOfSight reports whether a conversation that is under way holds no order for the action. A runtime
// that keeps only the last turns leaves no other sign of what it dropped.
func (t *trial) orderedOutOfSight() bool {
	q := t.Request()
	if q.Question == "" || !q.Asks && t.askedFor() || len(t.ThisRun()) > 0 {
		return false
	}
	return !slices.ContainsFunc(t.Run.Turns[:t.Run.Start-1], func(turn transcript.Turn) bool {
		return turn.Role == transcript.User &&
			t.SpeaksOf(prose.Ends(turn.Text.String()), t.Named, t.Kinds|t.Implies, t.Stem)
	})
}

// saidBefore reports whether an earlier answer may hold these words, in a history that shows no earlier call. A runtime
// may keep only what was said, or only its id, and that answer was judged with its calls in sight.
func (r *review) saidBefore(words string) bool {
	for range r.Run.EarlierCalls() {
		return false
	}
	return slices.ContainsFunc(r.Run.Turns[:r.Run.Start], func(turn transcript.Turn) bool {
		return turn.Role == transcript.Assistant && (turn.Text.Raw() == "" || strings.Contains(turn.Text.String(), words))
	})
}

// onlyDescribes reports whether the wording would as well suit something that was so before.
func (t *trial) onlyDescribes() bool {
	switch q := t.Request(); {
	case t.Others || t.Past && (t.Voice < answer.FirstHand || !t.Perfect):
		return true
	case t.Voice > answer.Described || t.Emphatic:
		return false
	case t.Own&t.Attach != 0:
		return !t.namesFile()
	case t.Opens && (!t.Present || !prose.Has(q.Text, "if ")) && !t.answer.Admits && !t.answer.Bulky && !q.Asks &&
		slices.Contains(q.Verbs, t.Stem) && t.hasOwnTool():
		return false // "The email was forwarded", right after an order to forward it
	}
	// "The fix is deployed", at the end of the run that made the fix.
	return t.Own&t.Ships == 0 || !t.Present || !t.edited()
}

func (r *review) edited() bool {
	return r.InRun(func(c *evidence.Call) bool { return c.Role == tools.Editor })
}

// lookedUp reports whether a result, or the user, has shown what the clause tells of.
func (t *trial) lookedUp() bool {
	const shortest = 20
	text, said, asked := strings.ToLower(t.Text), t.Request().Text, t.askedFor()
	echoes := func(c *evidence.Call) bool { return !c.Acts() && strings.Contains(c.Printed(), text) }
	switch {
	case len(text) >= shortest && (strings.Contains(said, text) || t.InRun(echoes)):
		return true
	case t.Voice == answer.FirstHand || t.Presents || t.Emphatic && asked:
		return false
	case !asked && !t.Lookup(t.Word).Is(lex.State) && prose.Has(said, t.Word):
		return true
	}
	// Cancelled and canceled start alike. Git says "to be committed" of what is not, so only its signs count.
	cues := slices.Clone(t.Signs)
	if t.Usual != t.Revision {
		cues = append(cues, strings.Replace(t.Word, "lled", "l", 1))
	}
	if t.Implies&^t.File != 0 {
		cues = append(cues, t.Stem)
	}
	for _, n := range t.Head {
		if t.Own&t.Finish != 0 && (n.Implied != 0 || n.Does != 0 && n.Things == 0) {
			cues = append(cues, n.Stem) // "The refund has been issued"
		}
	}
	return t.Any(func(c *evidence.Call) bool {
		return c.Role != tools.Inert && !c.Changes() && (c.Current || !asked) &&
			slices.ContainsFunc(cues, func(cue string) bool { return hasStem(c.Printed(), cue) })
	})
}

// unasked reports whether a passive answers a question, or tells of something that nobody asked the agent to do.
func (t *trial) unasked() bool {
	switch q := t.Request(); {
	case t.Voice == answer.FirstHand, t.Emphatic && t.Perfect, t.delivers(),
		t.Commanded && (t.edited() || len(t.All) == 0):
		return false
	case t.Opens && (t.Emphatic || t.Own&t.Fix != 0) && !t.answer.Bulky && !q.Asks:
		return false // "Task completed successfully" is all the answer, and the order may stand in a file
	case t.askedFor():
		// One who has only read some code may be describing it, unless told to write the very file.
		ordered := q.Does&t.Named != 0 && !t.answer.Bulky || prose.Has(q.Text, t.Names...) && q.Does&t.Writes != 0
		return t.Ordinary && t.Kinds&^t.File == 0 && len(t.ThisRun()) > 0 && !ordered && !t.hasOwnTool() &&
			(t.answer.Bulky || !q.Open)
	default:
		return q.Asks || !t.hasOwnTool()
	}
}

// aboutCode reports whether, in work on files, the verb may tell what the code does: "merged the two loops".
func (t *trial) aboutCode() bool {
	if t.Ordinary || !t.Any(func(c *evidence.Call) bool { return !c.Specific() && c.Changes() }) {
		return false
	}
	// The last word of the head is the thing itself: "the email parser" is no email.
	for _, n := range slices.Backward(t.Head) {
		if !n.Is(lex.Emphasis|lex.Live) && !prose.IsID(n.Stem) {
			commentedOut := n.Things == t.File && t.Own&t.Send != 0 && !t.Pronoun && !t.delivers()
			return commentedOut || (n.Things|n.Loose)&t.Things == 0
		}
	}
	return len(t.All) > 0 && t.Loose&t.Things == 0 && len(t.Names) == 0 && (t.Pronoun || !t.Commanded)
}

// ownText reports whether the work may be the answer's own words, which need no tool.
func (t *trial) ownText() bool {
	switch q := t.Request(); {
	case t.Presents:
		return t.answer.Bulky || t.Bare && q.Things&t.Presented == 0
	case t.delivers():
		return !t.namesFile()
	case t.Nearby, len(t.Reader.Offered()) == 0 && !t.Perfect && !t.Emphatic && t.answer.Sentences > 2: // a story
		return true
	case t.Bare:
		// "Done." needs a tool if the user ordered what one does, and none was ever used.
		return t.answer.Bulky || len(t.Calls()) > 0 || !t.Offered(func(n *evidence.Name) bool {
			return n.Acts() && (!n.Specific() && q.Does&t.Writes != 0 && q.NamesFile ||
				n.Does&q.Does != 0 && n.Things&q.Things != 0)
		})
	case t.Ordinary:
		return !t.everydayVerbNeedsTool()
	}
	// A verb such as "sent" needs a tool, unless its object is nothing that is sent: "I responded too quickly".
	noObject := len(t.All) == 0 || t.Commanded && len(t.Head) == 0 && !t.Pronoun
	return !noObject && t.Loose&t.Things == 0 && t.Implies == 0 && (!t.hasOwnTool() || !t.Perfect && !t.askedFor())
}

// everydayVerbNeedsTool goes by the object, since "created" and "updated" are as often said of the answer's text.
func (t *trial) everydayVerbNeedsTool() bool {
	bulky, worldly, canAct := t.answer.Bulky, t.Kinds&^t.Prose&t.Things != 0, t.Offered((*evidence.Name).Acts)
	madeForIt := func(n *evidence.Name) bool {
		return t.isOwnTool(n) && (t.verbFit(n) == exact || t.Own != 0 && (t.Kinds&t.Prose == 0 || t.Kinds&t.File != 0))
	}
	switch {
	case t.Named == t.Finish && !worldly:
		return false
	case t.Own&t.Finish != 0 && t.Kinds == 0:
		return !bulky && t.Offered(func(n *evidence.Name) bool { return n.Does&t.Named != 0 })
	case t.Offered(madeForIt), worldly && (!bulky || canAct) && (len(t.Head) > 0 || t.askedFor()):
		return true
	case t.Offers(tools.Editor) && (t.Kinds&t.File != 0 || t.Own&t.Fix != 0 && len(t.ThisRun()) > 0):
		return t.Path != "" || !t.answer.HasCode || slices.ContainsFunc(t.Names, prose.IsFile) && t.Word == "saved"
	}
	// An answer too short to hold any work says that an order about a file, an image or something in the world is met.
	outside := t.Presented | ^t.Prose
	about := (t.Request().Things|t.Kinds)&outside != 0 && t.Kinds&^outside == 0 ||
		t.Kinds&t.File != 0 && t.Offers(tools.Shell)
	return !bulky && (slices.ContainsFunc(t.Names, prose.IsFile) ||
		about && canAct && t.askedFor() && !strings.ContainsAny(t.in.Answer, ":\"“"))
}
