package dialect

import (
	"github.com/turnguard/turnguard/internal/dialect/schema"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// A rewriting is one rule being applied to one body.
type rewriting struct {
	*Request
	transcript.Rule
	patch  *rawjson.Patch
	layout transcript.Layout
	// text is what the rule puts in a turn that it adds.
	text string
}

// rules are applied in this order, each to the body that the one before has left.
var rules = []struct {
	name  transcript.RuleName
	apply func(rewriting)
}{
	{transcript.WholeCharacters, rewriting.wholeCharacters},
	{transcript.AwaitedResult, rewriting.addAwaited},
	{transcript.AwaitedCall, rewriting.addAwaitedCall},
	{transcript.SystemRole, rewriting.systemRole},
	{transcript.OneSystem, rewriting.oneSystem},
	{transcript.AfterResult, rewriting.afterResult},
	{transcript.MergeTurns, rewriting.mergeTurns},
	{transcript.UserFirst, rewriting.userFirst},
	{transcript.UserLast, rewriting.userLast},
	{transcript.JoinTexts, rewriting.joinTexts},
	{transcript.BlankContent, rewriting.blankContent},
	{transcript.RecodeArguments, rewriting.recodeArguments},
	{transcript.DocumentNames, rewriting.documentNames},
	{transcript.PadAnswers, rewriting.padAnswers},
	{transcript.LegalNames, rewriting.legalNames},
	{transcript.UniqueIDs, rewriting.renameCalls},
	{transcript.PlainIDs, rewriting.renameCalls},
	{transcript.ShortIDs, rewriting.renameCalls},
	{transcript.NineIDs, rewriting.renameCalls},
	{transcript.KimiIDs, rewriting.renameCalls},
	{transcript.ItemIDs, rewriting.dropItemIDs},
	{transcript.UntieItems, rewriting.untieItems},
	{transcript.DropTool, rewriting.dropTool},
	{transcript.NotStrict, rewriting.notStrict},
	{transcript.UniqueTools, rewriting.uniqueTools},
	{transcript.AddSchemas, rewriting.addSchemas},
	{transcript.FitDescriptions, rewriting.fitDescriptions},
	{transcript.InlineRefs, loosening(schema.InlineRefs)},
	{transcript.ObjectAtTop, loosening(schema.ObjectAtTop)},
	{transcript.StateTypes, loosening(schema.StateTypes)},
	{transcript.ArrayItems, loosening(schema.AddItems)},
	{transcript.DefinedOnly, loosening(schema.RequireOnlyDefined)},
	{transcript.DropKeyword, rewriting.dropKeyword},
	{transcript.AsJSONSchema, rewriting.asJSONSchema},
	{transcript.NoEmptyTools, rewriting.noEmptyTools},
	{transcript.DeclareTools, rewriting.declareTools},
	{transcript.RenameLimit, rewriting.renameLimit},
	{transcript.DropStop, rewriting.dropStop},
	{transcript.LowerLimit, rewriting.lowerLimit},
	{transcript.LowerBudget, rewriting.lowerBudget},
	{transcript.DropMember, rewriting.dropMember},
	{transcript.FitCacheMarks, rewriting.fitCacheMarks},
}

// ApplyRules returns body, which is r rewritten or one of its probes, with the rules among repairs applied.
func (r *Request) ApplyRules(body []byte, repairs []transcript.Repair) []byte {
	byName := map[transcript.RuleName][]transcript.Repair{}
	for _, repair := range repairs {
		if repair.IsRule() {
			byName[repair.Rule.Name] = append(byName[repair.Rule.Name], repair)
		}
	}
	var current *Request
	for _, rule := range rules {
		for _, repair := range byName[rule.name] {
			if current == nil {
				current = r.reread(body)
			}
			if next := current.rewriteBy(rule.apply, repair); next != nil {
				body, current = next, nil
			}
		}
	}
	return body
}

// reread reads a body made from r. One that cannot be read is an empty request, which no rule changes.
func (r *Request) reread(body []byte) *Request {
	again, err := Read(r.Dialect, body)
	if err != nil {
		return &Request{Dialect: r.Dialect}
	}
	return again
}

// rewriteBy returns the body with one rule applied, or nil if that changes nothing.
func (r *Request) rewriteBy(apply func(rewriting), repair transcript.Repair) []byte {
	if !r.Root.Exists() || len(r.Root.Raw()) < repair.Rule.From {
		return nil
	}
	p := r.Patch()
	apply(rewriting{Request: r, Rule: repair.Rule, patch: p, layout: r.Dialect.Layout(), text: repair.Text})
	if body := p.Bytes(); string(body) != r.Root.Root().Raw() {
		return body
	}
	return nil
}

// form is a request as the guards that mend it see it.
type form struct {
	transcript.Shape
	request *Request
}

func (f form) Sent(edits transcript.Edits) transcript.Sent {
	return sent{f.request.reread(f.request.Rewrite(edits))}
}

type sent struct{ request *Request }

func (s sent) Body() rawjson.Value { return s.request.Root }

func (s sent) Changes(repair transcript.Repair) bool {
	for _, rule := range rules {
		if rule.name == repair.Rule.Name {
			return s.request.rewriteBy(rule.apply, repair) != nil
		}
	}
	return false
}

func (s sent) Declared() (tools []transcript.Declared) {
	for _, d := range declarations(s.request.Root) {
		tools = append(tools, transcript.Declared{Name: d.name, Index: d.index, Digest: d.digest()})
	}
	return tools
}

func (s sent) Spare() []transcript.Member { return s.request.spareMembers("") }

func (s sent) OutputLimit() (limit, thinking int) {
	for _, v := range settings(s.request.Root, limitNames) {
		limit = max(limit, v.Int())
	}
	for _, v := range settings(s.request.Root, []string{"thinking"}) {
		thinking = v.Get("budget_tokens").Int()
	}
	return limit, thinking
}
