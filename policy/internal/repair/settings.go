package repair

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect/schema"
	"github.com/turnguard/turnguard/internal/transcript"
)

// limitName finds a limit on output under the name that this provider does not take.
func (e *refusedRequest) limitName() []transcript.Repair {
	if !e.complaint.is(aboutUnwanted) || len(e.complaint.all(statedLength)) > 0 {
		return nil
	}
	// The name at fault comes before the one to use.
	rule := general(transcript.RenameLimit)
	if rule.Of = limitNames.FindString(e.complaint.words); rule.Of == "" {
		return nil
	}
	return e.needed(transcript.Parameter, rule)
}

var limitNames = regexp.MustCompile(`\bmax_(completion_)?tokens\b`)

func (e *refusedRequest) unwantedStop() []transcript.Repair {
	// Only the first of several replies could be cut.
	if !e.complaint.is(aboutUnwanted) || e.Alternatives {
		return nil
	}
	return e.needed(transcript.Parameter, general(transcript.DropStop))
}

func (e *refusedRequest) unfitDescriptions() []transcript.Repair {
	rule := general(transcript.FitDescriptions)
	rule.Limit = e.complaint.least(statedLength)
	return e.needed(transcript.ToolSchema, rule)
}

var (
	toolIndex = hint(`(?:declarations|tools|functions)[.\[/](\d+)(?:$|[^.\d]|\.[^m])`) // Bedrock's ".member" counts from 1
	keyword   = regexp.MustCompile(`[$\w-]+`)
)

// namedTools returns those of tools that the complaint points to.
func (e *refusedRequest) namedTools(tools []transcript.Declared) []transcript.Declared {
	named := slices.DeleteFunc(slices.Clone(tools), func(tool transcript.Declared) bool {
		return !e.complaint.quotes(tool.Name) && (plainWord.MatchString(tool.Name) || !e.complaint.names(tool.Name))
	})
	places := e.complaint.all(toolIndex)
	if len(places) == 0 {
		return named
	}
	placed := slices.DeleteFunc(slices.Clone(tools), func(tool transcript.Declared) bool {
		return tool.Index != places[len(places)-1]
	})
	if len(placed) == 1 {
		return placed
	}
	return named
}

// loosen returns the repairs of those rules that change a tool which the complaint names, or any if it names none.
// A provider that refuses one schema would refuse the next like it, so each repair is for all tools.
func (e *refusedRequest) loosen(rules ...transcript.Rule) []transcript.Repair {
	named := e.namedTools(e.sent().Declared())
	return slices.DeleteFunc(e.needed(transcript.ToolSchema, rules...), func(repair transcript.Repair) bool {
		return len(named) > 0 && repair.Rule.Of == "" && !slices.ContainsFunc(named, func(tool transcript.Declared) bool {
			repair.Rule.Of = tool.Digest
			return e.sent().Changes(repair)
		})
	})
}

func (e *refusedRequest) statedSchemas() []transcript.Repair {
	if moved := e.needed(transcript.ToolSchema, general(transcript.AsJSONSchema)); moved != nil {
		return moved
	}
	var rules []transcript.Rule
	for name, topic := range map[transcript.RuleName]*regexp.Regexp{
		transcript.InlineRefs: aboutRefs, transcript.ObjectAtTop: aboutUnion,
		transcript.ArrayItems: aboutItems, transcript.DefinedOnly: aboutRequired, transcript.StateTypes: aboutTypes,
	} {
		if e.complaint.is(topic) {
			rules = append(rules, general(name))
		}
	}
	slices.SortFunc(rules, func(a, b transcript.Rule) int { return strings.Compare(string(a.Name), string(b.Name)) })
	if found := e.loosen(rules...); len(found) > 0 || !e.complaint.is(aboutUnwanted) && !e.complaint.names("format") {
		return found
	}
	rules = nil
	for _, word := range slices.Compact(slices.Sorted(slices.Values(keyword.FindAllString(e.complaint.words, -1)))) {
		if schema.Droppable(word) && (e.complaint.quotes(word) || !plainWord.MatchString(word) || word == "format") {
			rules = append(rules, transcript.Rule{Name: transcript.DropKeyword, Of: word, General: true})
		}
	}
	return e.loosen(rules...)
}

func (e *refusedRequest) oddSchemas() []transcript.Repair {
	if e.complaint.is(aboutStrict) {
		return nil
	}
	return e.loosen(local(transcript.InlineRefs, transcript.ObjectAtTop, transcript.ArrayItems, transcript.DefinedOnly)...)
}

func (e *refusedRequest) strictTool() []transcript.Repair { return e.onNamedTool(transcript.NotStrict) }

// refusedTool is the last resort.
func (e *refusedRequest) refusedTool() []transcript.Repair { return e.onNamedTool(transcript.DropTool) }

// onNamedTool applies a rule to the one tool that the complaint names, for as long as the runtime declares it so.
func (e *refusedRequest) onNamedTool(name transcript.RuleName) []transcript.Repair {
	named := e.namedTools(e.sent().Declared())
	if len(named) != 1 {
		return nil
	}
	written := e.Form.Sent(transcript.Edits{})
	for _, tool := range written.Declared() {
		rule := transcript.Rule{Name: name, Of: tool.Digest, General: true}
		// The text only names the tool for the audit log.
		repair := transcript.Repair{Defect: transcript.ToolSchema, Rule: rule, Text: strings.Clone(tool.Name)}
		if tool.Name == named[0].Name && written.Changes(repair) {
			return []transcript.Repair{repair}
		}
	}
	return nil
}
