package repair

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (e *refusedRequest) halfCharacters() []transcript.Repair {
	rule := transcript.Rule{Name: transcript.WholeCharacters, General: e.complaint.is(aboutEncoding)}
	return e.needed(transcript.BadText, rule)
}

func (e *refusedRequest) unpaired() []transcript.Repair {
	named := func(site transcript.Repair) bool { return e.complaint.names(site.Result.CallID) }
	strict := func(site transcript.Repair) bool { return !e.Form.Layout().Loose || named(site) }
	// In a history that is partly out of sight, the other half of a pair may be there too.
	return slices.Concat(
		e.sites(transcript.MissingResult, always),
		e.sites(transcript.OrphanResult, func(site transcript.Repair) bool {
			return !e.Partial || named(site) && len(e.callFor(site)) == 0
		}),
		e.sites(transcript.SecondResult, strict),
		e.sites(transcript.MisplacedResult, strict),
		e.sites(transcript.SplitPair, always),
	)
}

var awaitedCall = regexp.MustCompile(`No tool output found for (function|custom tool) call ([\w-]+)`)

// awaitedResult finds a call without a result that only the provider holds, and that its complaint names.
func (e *refusedRequest) awaitedResult() []transcript.Repair {
	match := awaitedCall.FindStringSubmatch(e.complaint.whole)
	if match == nil || !e.Partial {
		return nil
	}
	for i := range e.Turns {
		if slices.ContainsFunc(e.Turns[i].Calls, func(call transcript.Call) bool { return call.ID == match[2] }) {
			return nil
		}
	}
	call := strings.ReplaceAll(match[1], " ", "_") + "_call " + match[2]
	return e.needed(transcript.MissingResult, transcript.Rule{Name: transcript.AwaitedResult, Of: call})
}

// awaitedCalls finds the results that a continued reply has no call for: those that the complaint names, or else all.
func (e *refusedRequest) awaitedCalls() (found []transcript.Repair) {
	if !e.Partial || e.complaint.is(aboutIDForm) {
		return nil
	}
	named := func(site transcript.Repair) bool { return e.complaint.names(site.Result.CallID) }
	sites := e.sites(transcript.OrphanResult, named)
	if len(sites) == 0 {
		sites = e.sites(transcript.OrphanResult, always)
	}
	for _, site := range sites[:min(len(sites), maxAwaited)] {
		found = append(found, e.callFor(site)...)
	}
	return found
}

// maxAwaited bounds the work, since each such repair rewrites the body.
const maxAwaited = 32

func (e *refusedRequest) callFor(orphan transcript.Repair) []transcript.Repair {
	return e.needed(transcript.MissingCall, transcript.Rule{Name: transcript.AwaitedCall, Of: orphan.Result.CallID})
}

// looselyPaired finds what a dialect allows, and some of its servers do not.
func (e *refusedRequest) looselyPaired() []transcript.Repair {
	return slices.Concat(e.sites(transcript.SecondResult, always), e.sites(transcript.MisplacedResult, always))
}

func (e *refusedRequest) emptyContent() []transcript.Repair {
	withoutCalls := func(site transcript.Repair) bool { return site.Call == nil }
	flagged := func(site transcript.Repair) bool { return site.Result.IsError }
	return slices.Concat(
		e.sites(transcript.EmptyText, always),
		e.sites(transcript.EmptyMessage, withoutCalls),
		e.sites(transcript.EmptyResult, flagged),
	)
}

// emptyResults and emptyBesideCalls find what most providers accept.
func (e *refusedRequest) emptyResults() []transcript.Repair {
	return e.sites(transcript.EmptyResult, always)
}

func (e *refusedRequest) emptyBesideCalls() []transcript.Repair {
	return e.sites(transcript.EmptyMessage, always)
}

// badArguments keeps those that are sound, and only written as another dialect would.
func (e *refusedRequest) badArguments() []transcript.Repair {
	garbled := e.sites(transcript.BadArguments, func(site transcript.Repair) bool { return e.Form.Garbled(site.Call) })
	broken := slices.DeleteFunc(slices.Clone(garbled), func(site transcript.Repair) bool {
		v := site.Call.Arguments.Value()
		return v.IsObject() || rawjson.Lenient(v.Str()).IsObject()
	})
	if len(broken) == len(garbled) {
		return broken
	}
	return append(broken, e.needed(transcript.MessageForm, local(transcript.RecodeArguments)...)...)
}

// wantedStrings finds the lists of text and the objects of arguments that a server takes only as strings.
func (e *refusedRequest) wantedStrings() []transcript.Repair {
	var rules []transcript.Rule
	if !e.complaint.is(aboutObject) {
		rules = append(rules, general(transcript.JoinTexts))
	} else if e.Form.Layout().Quotes {
		rules = append(rules, general(transcript.RecodeArguments))
	}
	return e.needed(transcript.MessageForm, rules...)
}

// missingReasoning pads the turns with calls. Some providers want no more, and others want every turn padded.
func (e *refusedRequest) missingReasoning() []transcript.Repair {
	sites := e.sites(transcript.MissingReasoning, always)
	lacks := func(site transcript.Repair) bool {
		return e.Form.Lacks(&e.Turns[site.Turn], site.Defect) || e.edits.Turns[site.Turn] != transcript.Keep
	}
	padded := func(repair transcript.Repair) bool { return repair.Defect == transcript.MissingReasoning }
	if slices.ContainsFunc(sites, lacks) && !slices.ContainsFunc(e.edits.Repairs, padded) {
		return sites
	}
	return nil
}

func (e *refusedRequest) unpaddedAnswers() []transcript.Repair {
	return append(e.needed(transcript.MissingReasoning, local(transcript.PadAnswers)...), e.missingReasoning()...)
}

func (e *refusedRequest) missingSignatures() []transcript.Repair {
	sites := e.sites(transcript.MissingSignature, always)
	lacks := func(site transcript.Repair) bool { return e.Form.Lacks(&e.Turns[site.Turn], site.Defect) }
	if !e.Form.Layout().Signs && !e.complaint.is(aboutSignature) || !slices.ContainsFunc(sites, lacks) {
		return nil
	}
	return sites
}

func (e *refusedRequest) namedReasoning() []transcript.Repair {
	return slices.DeleteFunc(e.allReasoning(), func(site transcript.Repair) bool {
		return e.complaint.is(aboutNotKept) || !e.complaint.names(e.Turns[site.Turn].BareReasoning)
	})
}

// allReasoning takes all of it, since only the provider can tell which part does not verify.
func (e *refusedRequest) allReasoning() []transcript.Repair {
	if e.complaint.is(aboutNoReasoning) && !e.complaint.is(aboutSignature) && !e.Form.Layout().Nested {
		return nil // it wants more, not less
	}
	return e.sites(transcript.BadReasoning, func(site transcript.Repair) bool {
		return !e.Turns[site.Turn].Signed || e.edits.Turns[site.Turn] == transcript.Keep
	})
}
