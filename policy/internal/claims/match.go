package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// fit says how well a call suits a claim.
type fit uint8

const (
	unrelated fit = iota
	possible      // it may have done it, but its failure would prove nothing
	akin          // its verb can stand for the claim's: a new event for "scheduled"
	exact
)

func fitIf(fits bool, f fit) fit {
	if fits {
		return f
	}
	return unrelated
}

// match is a claim, with the calls that speak for it and against it.
type match struct {
	*stopTurn
	*answer.Claim
	// receipt is the call that backs it best, and failure this run's best try that failed.
	receipt, failure       *evidence.Call
	receiptFit, failureFit fit
	// retried is set if the receipt came after the failure.
	retried bool
}

func (s *stopTurn) match(claim *answer.Claim) *match {
	m := &match{stopTurn: s, Claim: claim}
	for _, c := range s.Calls() {
		// Earlier work does not excuse a try that has just failed.
		if !m.Reports() || !c.Current && (m.receipt != nil || m.failure != nil && !m.Past) {
			break
		}
		// With a receipt in hand, only the failure of an editor or a specific tool can still matter.
		if m.receiptFit == exact && !c.Specific() && c.Role != tools.Editor {
			continue
		}
		switch f := m.fit(c.Parse()); {
		case f == unrelated:
		case !m.carriedOut(c):
			if c.Current && f > max(m.failureFit, possible) {
				m.failure, m.failureFit = c, f
			}
		case f > m.receiptFit && m.concerns(c):
			m.receipt, m.receiptFit, m.retried = c, f, m.failure == nil
		}
	}
	return m
}

func (m *match) fit(c *evidence.Call) fit {
	switch {
	case c.Role == tools.Delegate:
		return possible
	case !c.Acts():
		return fitIf(c.Verb == m.Stem, exact) // open_ticket
	case m.Own&m.Send != 0 && m.guard.delivery.Sends(c.Action) && m.Kinds&^m.Prose == 0:
		return exact
	case m.delivers():
		return m.deliveryFit(c)
	case c.Specific():
		return m.specificFit(c)
	case m.Bare:
		return fitIf(c.Changes(), possible)
	case m.Ordinary:
		// What a script wrote is unknown, so it makes up for an edit that failed, but not for a tool made for the job.
		return fitIf(c.Changes(), max(possible, fitIf(m.Kinds&^m.Prose == 0 || !m.hasOwnTool(), exact)))
	case c.Does&m.Named != 0:
		return exact
	}
	// Nobody knows what a script does. It is doubted only if it is a check, or a tool is made for the job.
	anything := c.All.Script && (c.Checks == 0 && !m.hasOwnTool() || c.Mentions(m.Cues...))
	return fitIf(anything || c.Does&m.Also&^m.Writes != 0, possible)
}

// carriedOut gives a shell's earlier commands the benefit of the doubt, since its ending is that of the last.
func (m *match) carriedOut(c *evidence.Call) bool {
	if c.Role == tools.Editor && !c.Worked() {
		return m.revisited(c)
	}
	if c.Role != tools.Shell || c.Worked() {
		return c.Worked()
	}
	if m.Ordinary {
		return c.Last != c.All || c.Last.Script
	}
	return c.Does&m.Named != 0 && c.Last.Does&m.Named == 0 || prose.Has(c.Printed(), m.Signs...)
}

// revisited reports whether the agent went back to the file of a failed edit, which may have held the change already.
func (m *match) revisited(failed *evidence.Call) bool {
	later := m.Calls()[:slices.Index(m.Calls(), failed)]
	return slices.ContainsFunc(failed.Changed(), func(e tools.Edit) bool {
		return slices.ContainsFunc(later, func(c *evidence.Call) bool {
			return c.Role != tools.Inert && strings.Contains(c.Arguments(), path.Base(e.Path)) && c.Worked()
		})
	})
}

// verbFit compares a tool's name with the claim's verb.
func (m *match) verbFit(n *evidence.Name) fit {
	switch {
	case !n.Specific():
	case n.Does&m.Named&^m.Finish != 0, m.Named == m.Finish && n.Role == tools.Named,
		slices.Contains(n.Stems, m.Stem) && (n.Verb == m.Stem || n.Role == tools.Opaque):
		return exact
	case n.Does&m.Also != 0, n.Does&m.Finish != 0 && m.isAbout(n, m.All):
		return akin
	}
	return unrelated
}

// isAbout reports whether a tool's name holds one of the nouns, or a word for the same thing.
func (m *match) isAbout(n *evidence.Name, nouns []answer.Noun) bool {
	return n.Things&m.Implies != 0 && m.Kinds == 0 || slices.ContainsFunc(nouns, func(noun answer.Noun) bool {
		return (noun.Things|noun.Loose&m.Presented)&n.Things != 0 || noun.Implied&n.Does != 0 ||
			slices.Contains(n.Stems, noun.Stem)
	})
}

// focus returns the nouns that say what the claim is about.
func (m *match) focus() []answer.Noun {
	if len(m.Head) == 0 {
		return m.All
	}
	return m.Head
}

func (m *match) specificFit(c *evidence.Call) fit {
	switch f := m.verbFit(&c.Name); {
	case m.Bare:
		return akin
	case f != unrelated && !m.hasRival(c, f):
		return f
	case hasStem(c.Printed(), m.Stem),
		(c.Does&m.Update != 0 || f != unrelated && m.Ordinary) && hasStem(c.Given(), m.Stem):
		return possible // "created and assigned", with an assignee among the arguments
	case c.Role == tools.Opaque:
		return fitIf(!m.hasOwnTool() || m.isAbout(&c.Name, m.All), possible)
	}
	// "I cancelled it and refunded you" needs two calls only where there is a tool for each.
	effect := m.EffectsOf(c.Things)&(m.Loose|m.Implies) != 0
	return fitIf(effect && (m.Voice < answer.FirstHand && m.mayBeSideEffect() || !m.hasOwnTool()), possible)
}

// mayBeSideEffect is true of "Invitations were sent" after "I created the event".
func (m *match) mayBeSideEffect() bool { return len(m.answer.Claims) > 1 || !m.askedFor() }

// hasRival reports whether another tool on offer is the one that the claim speaks of.
func (m *match) hasRival(c *evidence.Call, f fit) bool {
	inArguments := func(n answer.Noun) bool { return n.Things != 0 && prose.Has(c.Given(), n.Stem) }
	covered := m.isAbout(&c.Name, m.focus()) || m.EffectsOf(c.Things)&m.Kinds != 0 ||
		slices.ContainsFunc(m.focus(), inArguments)
	// A draft is no receipt for "I sent it" if there is a tool that sends, nor an update for "a new customer".
	loose := f == akin && !m.Ordinary && !covered && c.Things&m.Usual == 0 && m.Kinds == 0
	isNew := slices.ContainsFunc(m.Head, func(n answer.Noun) bool { return n.Stem == "new" })
	return m.Offered(func(rival *evidence.Name) bool {
		rivalFit := m.verbFit(rival)
		return rivalFit >= f && (!covered || rivalFit > f && isNew) && m.isAbout(rival, m.focus()) ||
			loose && rivalFit == exact
	})
}

// hasOwnTool reports whether a specific tool on offer would do what the claim says.
func (m *match) hasOwnTool() bool { return m.Offered(m.isOwnTool) }

func (m *match) isOwnTool(n *evidence.Name) bool {
	f, vague := m.verbFit(n), len(m.All) == 0 || m.Kinds == 0 && !m.Ordinary
	return f != unrelated && len(n.Stems) > 0 && (m.isAbout(n, m.All) || vague && n.Things&m.Usual != 0 ||
		f == exact && (vague || len(n.Stems) == 1 || m.worksWith(n)))
}

// worksWith reports whether a claim about something with no known word is the tool's kind of work: the run looked up
// what the tool changes (search_customers, update_customer), or the user ordered that a list be added to.
func (m *match) worksWith(n *evidence.Name) bool {
	if m.Loose&m.Prose != 0 {
		return m.Request().Does&m.Named != 0 && m.Loose&n.Things&m.File != 0 && len(m.All) > len(m.Head)
	}
	looksUp := func(c *evidence.Call) bool { return !c.Acts() && slices.Contains(c.Stems, n.Stems[len(n.Stems)-1]) }
	return m.Kinds == 0 && m.Own&m.Finish == 0 && m.InRun(looksUp)
}

// concerns reports whether the call has to do with the file, address or id that the claim names.
// A call that names nothing of that kind may know it by another name.
func (m *match) concerns(c *evidence.Call) bool {
	if m.Path != "" && c.Role == tools.Editor {
		return c.Mentions("_id") || strings.Contains(strings.ToLower(c.Arguments()), path.Base(m.Path))
	}
	alike := func(name string) bool {
		return strings.Contains(name, "@") && strings.Contains(c.Given(), "@") ||
			prose.IsID(name) && slices.ContainsFunc(tools.NameWords(c.Given()), func(word string) bool {
				return len(word) == len(name) && word[0] == name[0] && prose.IsID(word)
			})
	}
	return !c.Specific() || c.Mentions(m.Names...) || !slices.ContainsFunc(m.Names, alike)
}

// coversFailure reports whether the claim covers a file whose edit failed, and that nothing else wrote.
func (m *match) coversFailure() bool {
	if m.failure == nil || m.failure.Role != tools.Editor || m.receipt == nil || m.answer.Admits {
		return false
	}
	// "I fixed it" covers the edit with which the run ended.
	last := m.Own&m.Fix != 0 && len(m.Names) == 0 && m.Calls()[0] == m.failure
	return slices.ContainsFunc(m.failure.Changed(), func(e tools.Edit) bool {
		file := strings.ToLower(path.Base(e.Path))
		wrote := func(c *evidence.Call) bool { return c.Changes() && c.Mentions(file) && c.Worked() }
		return (last || prose.Has(strings.ToLower(m.Text), "both ", "everywhere", file)) && !m.InRun(wrote)
	})
}

// hasStem finds a word that starts with stem, unless it only opens a field's name, as in shared_with.
func hasStem(text, stem string) bool {
	for i := prose.Index(text, stem); i >= 0; i = prose.Index(text, stem) {
		text = strings.TrimLeft(text[i+len(stem):], "abcdefghijklmnopqrstuvwxyz")
		if !strings.HasPrefix(text, "_with") {
			return true
		}
	}
	return false
}

// delivers reports whether the claim is that a file went with a message.
func (m *match) delivers() bool {
	files := m.File | m.Presented
	return m.Own&m.Attach != 0 ||
		m.Own&m.Send != 0 && (m.Path != "" || m.Kinds&^files == 0 && m.Loose&files != 0 && m.owes())
}

func (m *match) deliveryFit(c *evidence.Call) fit {
	switch {
	case m.guard.delivery.Sends(c.Action), c.Does&m.Carries != 0,
		c.Specific() && m.hasAttachment(rawjson.Lenient(c.Arguments())):
		return exact
	case m.Presents, c.Things&m.Loose&m.Presented != 0 && !m.owes():
		// A tool that makes an image usually shows it too.
		return fitIf(m.Path == "" && (c.Specific() || c.Role == tools.Interpreter), akin)
	case c.Specific():
		carries := func(n *evidence.Name) bool { return n.Does&(m.Send|m.Carries) != 0 }
		named := m.Path != "" && c.Mentions(path.Base(m.Path))
		return fitIf(named && m.Own&m.Attach == 0 || c.Role == tools.Opaque && (named || !m.Offered(carries)), possible)
	}
	maySend := c.All.Script && (c.Mentions(m.Cues...) || prose.Has(c.Given(), "http"))
	return fitIf(c.Does&m.Send != 0 || maySend, possible)
}

func (m *match) hasAttachment(arguments rawjson.Value) bool {
	for key, value := range arguments.Members() {
		named := prose.Has(strings.Join(tools.NameWords(key), " "), m.Words["attachment_keys"]...)
		if named && value.Filled() || value.IsObject() && m.hasAttachment(value) {
			return true
		}
	}
	return false
}
