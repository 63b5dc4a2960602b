package repair

import (
	"regexp"

	"github.com/turnguard/turnguard/internal/dialect/schema"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// grounds says what a check's findings rest on.
type grounds uint8

const (
	// evident findings are faults in the bytes, whatever the complaint says.
	evident grounds = iota
	// stated findings are what the complaint's own words object to. They are mended together with the evident ones.
	stated
	// deduced findings follow from the complaint, and are tried one check at a time.
	deduced
	// guessed findings only fit its topic. They are tried in the same way, but lose content only after a second refusal.
	guessed
	// likely findings are guesses that are also made if the complaint says nothing.
	likely
)

// A check looks for one kind of defect.
type check struct {
	topic   *regexp.Regexp
	grounds grounds
	find    func(*refusedRequest) []transcript.Repair
}

// settingChecks look at what stands beside the history.
var settingChecks = []check{
	{aboutLimit, stated, (*refusedRequest).limitName},
	{aboutLimit, stated, (*refusedRequest).limitTooHigh},
	{aboutStop, stated, (*refusedRequest).unwantedStop},
	{aboutEmptyTools, stated, byRule(transcript.Parameter, general(transcript.NoEmptyTools))},
	{aboutNoTools, stated, byRule(transcript.Parameter, general(transcript.DeclareTools))},
	{aboutRefusedMember, stated, (*refusedRequest).refusedMembers},
	{aboutBudget, stated, byRule(transcript.Parameter, transcript.Rule{Name: transcript.LowerBudget})},
	{aboutCacheMarks, stated, byRule(transcript.Parameter, general(transcript.FitCacheMarks))},
	{aboutSameTools, stated, byRule(transcript.ToolSchema, general(transcript.UniqueTools))},
	{aboutNoSchema, stated, byRule(transcript.ToolSchema, general(transcript.AddSchemas))},
	{aboutDescription, stated, (*refusedRequest).unfitDescriptions},
	{aboutSchema, stated, (*refusedRequest).statedSchemas},
	{aboutSchema, guessed, (*refusedRequest).oddSchemas},
	{aboutSchema, guessed, (*refusedRequest).strictTool},
	{aboutSchema, guessed, (*refusedRequest).refusedTool},
}

// historyChecks are in the order in which they are tried: within a topic, the smallest edit first.
var historyChecks = []check{
	{aboutEncoding, evident, (*refusedRequest).halfCharacters},
	{aboutPairs, evident, (*refusedRequest).unpaired},
	{aboutEmpty, evident, (*refusedRequest).emptyContent},
	{aboutArguments, evident, (*refusedRequest).badArguments},
	{aboutMedia, evident, (*refusedRequest).faultyFiles},

	{aboutPairs, stated, (*refusedRequest).awaitedResult},
	{aboutOrder, stated, (*refusedRequest).statedOrder},
	{aboutIDs, stated, (*refusedRequest).statedIDs},
	{aboutItemID, stated, byRule(transcript.CallID, general(transcript.ItemIDs))},
	{aboutTiedItem, stated, byRule(transcript.CallID, transcript.Rule{Name: transcript.UntieItems})},
	{aboutName, stated, (*refusedRequest).illegalNames},
	{aboutSize, stated, (*refusedRequest).overStatedLength},
	{aboutString, stated, (*refusedRequest).wantedStrings},
	{aboutNoContent, stated, byRule(transcript.MessageForm, general(transcript.BlankContent))},
	{aboutDocumentName, stated, byRule(transcript.MessageForm, general(transcript.DocumentNames))},

	{aboutPairs, deduced, (*refusedRequest).awaitedCalls},
	{aboutSize, deduced, (*refusedRequest).noRoomForOutput},
	{aboutSize, deduced, (*refusedRequest).oversized},
	{aboutSize, likely, (*refusedRequest).hugeResult},
	{aboutNoReasoning, deduced, (*refusedRequest).missingReasoning},
	{aboutNoReasoning, deduced, (*refusedRequest).unpaddedAnswers},
	{aboutReasoning, likely, (*refusedRequest).missingSignatures},
	{aboutReasoning, deduced, (*refusedRequest).namedReasoning},
	{aboutReasoning, deduced, (*refusedRequest).allReasoning},
	{aboutPairs, likely, (*refusedRequest).looselyPaired},
	{aboutEmpty, likely, (*refusedRequest).emptyResults},
	{aboutEmpty, guessed, (*refusedRequest).emptyBesideCalls},
	{aboutIDs, guessed, (*refusedRequest).anyIDs},
	{aboutOrder, guessed, (*refusedRequest).anyOrder},
	{aboutOrder, likely, (*refusedRequest).oddities},

	{aboutFileCount, deduced, (*refusedRequest).surplusFiles},
	{aboutFileRole, deduced, (*refusedRequest).filesOfOthers},
	{aboutNoMedia, deduced, (*refusedRequest).unsupportedFiles},
	{aboutMedia, guessed, (*refusedRequest).namedFiles},
	{aboutMedia, guessed, (*refusedRequest).doubtfulFiles},
	{aboutMedia, guessed, (*refusedRequest).newestFiles},
	{aboutMedia, guessed, (*refusedRequest).allFiles},
}

// refusedRequest is what the checks look at: the request, and the latest error about it.
type refusedRequest struct {
	*guard.Request
	notices   *Notices
	complaint complaint
	// edits are those that the complaint answers, and those that have been chosen against it so far.
	edits transcript.Edits
	// body is the request with edits, once it is needed.
	body  transcript.Sent
	files map[transcript.Part]file
	// lowered counts the times that the limit on output has been lowered on an estimate.
	lowered int
}

func (e *refusedRequest) setEdits(edits transcript.Edits) { e.edits, e.body = edits, nil }

func (e *refusedRequest) sent() transcript.Sent {
	if e.body == nil {
		e.body = e.Form.Sent(e.edits)
	}
	return e.body
}

func (e *refusedRequest) size() int { return len(e.sent().Body().Raw()) }

// names gathers the request's own words that an error may quote.
func (e *refusedRequest) names() *names {
	n := &names{given: map[string]bool{e.Model: true}, parameters: map[string]bool{}}
	for _, tool := range e.Tools {
		n.given[tool] = true
	}
	for i := range e.Turns {
		for _, call := range e.Turns[i].Calls {
			n.given[call.Tool], n.given[call.ID] = true, true
		}
		for _, result := range e.Turns[i].Results {
			n.given[result.Tool], n.given[result.CallID] = true, true
		}
		for _, name := range e.Turns[i].Attachments {
			n.given[name] = true
		}
	}
	body := e.sent().Body()
	for _, name := range schema.Parameters(body.Get("tools").Or(body.Get("functions")).Or(body.Get("toolConfig"))) {
		n.parameters[name] = true
	}
	return n
}

// sites returns the places that might have defect, and for which has holds.
func (e *refusedRequest) sites(defect transcript.Defect, has func(transcript.Repair) bool) (found []transcript.Repair) {
	for site := range e.Sites(defect) {
		// The content of a result that is set aside does not go upstream.
		_, aside := e.edits.Notices[site.Result]
		inside := site.Part.Source.Exists() || defect == transcript.OversizedResult ||
			defect == transcript.EmptyResult || defect == transcript.SplitPair
		if (!aside || !inside) && has(site) {
			found = append(found, site)
		}
	}
	return found
}

func always(transcript.Repair) bool { return true }

// needed returns a repair of defect for each of rules that would change the request.
func (e *refusedRequest) needed(defect transcript.Defect, rules ...transcript.Rule) (found []transcript.Repair) {
	for _, rule := range rules {
		repair := transcript.Repair{Defect: defect, Rule: rule}
		if repair.Text = e.notices.text(repair); e.sent().Changes(repair) {
			found = append(found, repair)
		}
	}
	return found
}

// byRule returns the check that one rule amounts to.
func byRule(defect transcript.Defect, rule transcript.Rule) func(*refusedRequest) []transcript.Repair {
	return func(e *refusedRequest) []transcript.Repair { return e.needed(defect, rule) }
}

// general returns a rule that holds for the model in every conversation.
func general(name transcript.RuleName) transcript.Rule {
	return transcript.Rule{Name: name, General: true}
}

// local returns rules for this conversation alone.
func local(names ...transcript.RuleName) (rules []transcript.Rule) {
	for _, name := range names {
		rules = append(rules, transcript.Rule{Name: name})
	}
	return rules
}
