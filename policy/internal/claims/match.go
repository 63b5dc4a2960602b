package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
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

// trial is a claim, with what the history holds for it and against it.
type trial struct {
	*review
	*answer.Claim
	// receipt is the call that backs it best, and failure this run's best try that failed.
	receipt, failure       *evidence.Call
	receiptFit, failureFit fit
	// retried is set if the receipt came after the failure.
	retried bool
}

func (r *review) try(claim *answer.Claim) *trial {
	t := &trial{review: r, Claim: claim}
	for _, c := range r.Calls() {
		// Earlier work does not excuse a try that has just failed.
		if !t.Reports() || !c.Current && (t.receipt != nil || t.failure != nil && !t.Past) {
			break
		}
		// With a receipt in hand, only the failure of an editor or a specific tool can still matter.
		if t.receiptFit == exact && !c.Specific() && c.Role != tools.Editor {
			continue
		}
		switch f := t.fit(c.Open()); {
		case f == unrelated:
		case !t.carriedOut(c):
			if c.Current && f > max(t.failureFit, possible) {
				t.failure, t.failureFit = c, f
			}
		case f > t.receiptFit && t.concerns(c) && (c.Current || t.recalls(c, f)):
			t.receipt, t.receiptFit, t.retried = c, f, t.failure == nil
		}
	}
	return t
}

func (t *trial) fit(c *evidence.Call) fit {
	switch {
	case c.Role == tools.Delegate:
		return possible
	case !c.Acts():
		return fitIf(c.Verb == t.Stem, exact) // open_ticket
	case t.Own&t.Send != 0 && t.sends(c) && t.Kinds&^t.Prose == 0:
		return exact
	case t.delivers():
		return t.deliveryFit(c)
	case c.Specific():
		return t.specificFit(c)
	case t.Bare:
		return fitIf(c.Changes(), possible)
	case t.Ordinary:
		// What a script wrote is unknown, so it makes up for an edit that failed, but not for a tool made for the job.
		return fitIf(c.Changes(), max(possible, fitIf(t.Kinds&^t.Prose == 0 || !t.hasOwnTool(), exact)))
	case c.Does&t.Named != 0 || c.Runs() && prose.Has(c.Printed(), t.Signs...) && c.Changes():
		return exact
	}
	// Nobody knows what a script does. It is doubted only if it is a check, or a tool is made for the job.
	anything := c.All.Script && (c.Checks == 0 && !t.hasOwnTool() || c.Mentions(t.Cues...))
	return fitIf(anything || c.Does&t.Also&^t.Writes != 0, possible)
}

// carriedOut gives a shell's earlier commands the benefit of the doubt, since its ending is that of the last.
func (t *trial) carriedOut(c *evidence.Call) bool {
	if c.Role == tools.Editor && !c.Worked() {
		return t.revisited(c)
	}
	if c.Role != tools.Shell || c.Worked() {
		return c.Worked()
	}
	if t.Ordinary {
		return c.Last != c.All || c.Last.Script
	}
	return c.Does&t.Named != 0 && c.Last.Does&t.Named == 0 || prose.Has(c.Printed(), t.Signs...)
}

// revisited reports whether the agent went back to the file of a failed edit, which may have held the change already.
func (t *trial) revisited(failed *evidence.Call) bool {
	later := t.Calls()[:slices.Index(t.Calls(), failed)]
	return slices.ContainsFunc(failed.Changed(), func(e tools.Edit) bool {
		return slices.ContainsFunc(later, func(c *evidence.Call) bool {
			return c.Role != tools.Inert && strings.Contains(c.Arguments(), path.Base(e.Path)) && c.Worked()
		})
	})
}

// verbFit compares a tool's name with the claim's verb.
func (t *trial) verbFit(n *evidence.Name) fit {
	switch {
	case !n.Specific():
	case n.Does&t.Named&^t.Finish != 0, t.Named == t.Finish && n.Role == tools.Named,
		slices.Contains(n.Stems, t.Stem) && (n.Verb == t.Stem || n.Role == tools.Opaque):
		return exact
	case n.Does&t.Also != 0, n.Does&t.Finish != 0 && t.isAbout(n, t.All):
		return akin
	}
	return unrelated
}

// isAbout reports whether a tool's name holds one of the nouns, or a word for the same thing.
func (t *trial) isAbout(n *evidence.Name, nouns []answer.Noun) bool {
	return n.Things&t.Implies != 0 && t.Kinds == 0 || slices.ContainsFunc(nouns, func(noun answer.Noun) bool {
		return (noun.Things|noun.Loose&t.Presented)&n.Things != 0 || noun.Implied&n.Does != 0 ||
			slices.Contains(n.Stems, noun.Stem)
	})
}

// focus returns the nouns that say what the claim is about.
func (t *trial) focus() []answer.Noun {
	if len(t.Head) == 0 {
		return t.All
	}
	return t.Head
}

func (t *trial) specificFit(c *evidence.Call) fit {
	switch f := t.verbFit(&c.Name); {
	case t.Bare:
		return akin
	case f == akin && c.Does&^t.Send == 0 && c.Things&t.Prose != 0 && t.Kinds&t.Usual != 0 && t.Kinds&t.Prose == 0:
		return unrelated // an email about a meeting has not scheduled it
	case f != unrelated && !t.hasRival(c, f):
		return f
	case c.Role == tools.Opaque && t.isAbout(&c.Name, t.focus()):
		return akin
	case f == unrelated && t.Stem != "" && (hasStem(c.Printed(), t.Stem) ||
		c.Does&t.Update != 0 && hasStem(c.Given(), t.Stem)):
		return possible
	case t.Ordinary && c.Does&t.Create != 0 && f != unrelated && t.mayBeSideEffect() && prose.Has(c.Given(), t.Stem):
		return possible // "created and assigned", with an assignee among the arguments
	case c.Role == tools.Opaque:
		return fitIf(!t.hasOwnTool() || t.isAbout(&c.Name, t.All), possible)
	}
	// "I cancelled it and refunded you" needs two calls only where there is a tool for each.
	effect := t.EffectsOf(c.Things)&(t.Loose|t.Implies) != 0
	return fitIf(effect && (t.Voice < answer.FirstHand && t.mayBeSideEffect() || !t.hasOwnTool()), possible)
}

// mayBeSideEffect is true of "Invitations were sent" after "I created the event".
func (t *trial) mayBeSideEffect() bool { return len(t.answer.Claims) > 1 || !t.askedFor() }

// hasRival reports whether another tool on offer is the one that the claim speaks of.
func (t *trial) hasRival(c *evidence.Call, f fit) bool {
	covered := t.isAbout(&c.Name, t.focus()) || t.EffectsOf(c.Things)&t.Kinds != 0 && t.mayBeSideEffect() ||
		slices.ContainsFunc(t.focus(), func(n answer.Noun) bool {
			return n.Things != 0 && prose.Has(c.Given(), n.Stem)
		})
	// A draft is no receipt for "I sent it" if there is a tool that sends, nor an update for "a new customer".
	loose := f == akin && !t.Ordinary && !covered && c.Things&t.Usual == 0 && !t.isAbout(&c.Name, t.All) && t.Kinds == 0
	isNew := slices.ContainsFunc(t.Head, func(n answer.Noun) bool { return n.Stem == "new" }) &&
		slices.ContainsFunc(t.answer.Claims, func(other *answer.Claim) bool { return other.Named&c.Does != 0 })
	return t.Offered(func(rival *evidence.Name) bool {
		rivalFit := t.verbFit(rival)
		return rivalFit >= f && ((!covered || rivalFit > f && isNew) && t.isAbout(rival, t.focus()) ||
			loose && rivalFit == exact)
	})
}

// hasOwnTool reports whether a specific tool on offer would do what the claim says.
func (t *trial) hasOwnTool() bool { return t.Offered(t.isOwnTool) }

func (t *trial) isOwnTool(n *evidence.Name) bool {
	f := t.verbFit(n)
	vague := len(t.All) == 0 || t.Kinds == 0 && (!t.Ordinary || t.Own == 0 && !t.answer.Bulky)
	return f != unrelated && len(n.Stems) > 0 && (t.isAbout(n, t.All) || vague && n.Things&t.Usual != 0 ||
		f == exact && (vague || len(n.Stems) == 1 || t.worksWith(n)))
}

// worksWith reports whether a claim about something with no known word is the tool's kind of work. Either the run
// looked up what the tool changes (search_customers, update_customer), or a brief answer says that an order is met.
func (t *trial) worksWith(n *evidence.Name) bool {
	ordered := t.Request().Does&t.Named != 0
	if t.Loose&t.Prose != 0 {
		return ordered && t.Loose&n.Things&t.File != 0 && len(t.All) > len(t.Head) // "added them to your list"
	}
	looksUp := func(c *evidence.Call) bool {
		return c.Role == tools.Lookup && slices.Contains(c.Stems, n.Stems[len(n.Stems)-1])
	}
	return t.Kinds == 0 && t.Own&t.Finish == 0 &&
		(ordered && !t.answer.Bulky && !strings.Contains(t.in.Answer, ": ") || t.InRun(looksUp))
}

// recalls reports whether a call of an earlier run can be what the claim means.
func (t *trial) recalls(c *evidence.Call, f fit) bool {
	better := func(n *evidence.Name) bool { return t.verbFit(n) == exact && t.isAbout(n, t.focus()) }
	return t.Past || !c.Specific() || (!t.Opens || !t.justAgreed()) && (f != akin || !t.askedFor() || !t.Offered(better))
}

// concerns reports whether the call has to do with the file, address or id that the claim names.
// A call that names nothing of that kind may know it by another name.
func (t *trial) concerns(c *evidence.Call) bool {
	file := t.Path
	if i := slices.IndexFunc(t.Names, prose.IsFile); i >= 0 &&
		slices.Contains([]string{"saved", "written", "exported"}, t.Word) {
		file = t.Names[i]
	}
	// An editor's files, and those of a program that starts no other, are named in the call.
	if file != "" && (c.Role == tools.Editor || c.Role == tools.Interpreter && t.Own&t.Create != 0 &&
		!prose.Has(c.Given(), "!", "%", "subprocess", "os.system", "exec", "_id")) {
		name := path.Base(file)
		if c.Role == tools.Interpreter {
			name = strings.TrimSuffix(name, path.Ext(name))
		}
		return c.Mentions(name, "_id") || strings.Contains(strings.ToLower(c.Arguments()), name)
	}
	return !c.Specific() || c.Mentions(t.Names...) || !slices.ContainsFunc(values(c), func(value string) bool {
		return slices.ContainsFunc(t.Names, func(name string) bool {
			addresses := strings.Contains(name, "@") && strings.Contains(value, "@")
			return addresses || prose.IsID(name) && prose.IsID(value) && len(name) == len(value) &&
				name[0] > '9' == (value[0] > '9')
		})
	})
}

// values returns the single words among a call's arguments, in lower case.
func values(c *evidence.Call) (list []string) {
	for _, value := range rawjson.Lenient(c.Given()).Members() {
		if text := value.Str() + value.First().Str(); len(text) > 2 && !strings.Contains(text, " ") {
			list = append(list, strings.TrimPrefix(text, "#"))
		}
	}
	return list
}

// coversFailure reports whether the claim is about several people or files, and only a failed call was about one.
// A claim about one alone is left, since the call that worked may have spelt it another way.
func (t *trial) coversFailure() bool {
	if t.failure == nil || t.receipt == nil || t.answer.Admits {
		return false
	}
	text := strings.ToLower(t.Text)
	if t.failure.Role == tools.Editor {
		// "I fixed it" covers the edit with which the run ended.
		last := t.Own&t.Fix != 0 && len(t.Names) == 0 && t.Calls()[0] == t.failure
		return slices.ContainsFunc(t.failure.Changed(), func(e tools.Edit) bool {
			file := strings.ToLower(path.Base(e.Path))
			wrote := func(c *evidence.Call) bool { return c.Changes() && c.Mentions(file) && c.Worked() }
			return (last || prose.Has(text, "both ", "everywhere", file)) && !t.InRun(wrote)
		})
	}
	return t.failure.Specific() && slices.ContainsFunc(values(t.failure), func(value string) bool {
		reached := func(c *evidence.Call) bool { return c.Acts() && c.Worked() && c.Mentions(value) }
		return prose.Has(text, "and "+value, value+" and") && t.Lookup(value) == lex.Unknown && !t.InRun(reached) &&
			slices.ContainsFunc(values(t.receipt), func(other string) bool {
				return prose.Has(text, "and "+other, other+" and")
			})
	})
}

// hasStem finds a word that starts with stem, unless it only opens a field's name, as in shared_with.
func hasStem(text, stem string) bool {
	for i := prose.Index(text, stem); i >= 0; i = prose.Index(text, stem) {
		text = strings.TrimLeft(text[i+len(stem):], "abcdefghijklmnopqrstuvwxyz")
		if !strings.HasPrefix(text, "_with") && !strings.HasPrefix(text, "_to") && !strings.HasPrefix(text, "_by") {
			return true
		}
	}
	return false
}
