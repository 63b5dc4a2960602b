package repair

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// longestID is what OpenAI's Chat takes. Every provider but Mistral takes as much.
const longestID = 40

func (e *refusedRequest) statedOrder() []transcript.Repair {
	c := e.complaint
	var rules []transcript.Rule
	add := func(name transcript.RuleName, stated bool) {
		if stated {
			rules = append(rules, general(name))
		}
	}
	add(transcript.SystemRole, c.is(aboutDeveloper))
	add(transcript.OneSystem, c.is(aboutSystem) && !c.is(aboutDeveloper))
	add(transcript.AfterResult, c.is(aboutResultEnd))
	add(transcript.MergeTurns, c.is(aboutTurns))
	add(transcript.UserFirst, c.is(aboutStart) || c.is(aboutTurns))
	if c.is(aboutEnd) && e.AfterModel() == len(e.Turns) {
		rules = append(rules, local(transcript.UserLast)...)
	}
	return e.needed(transcript.RoleOrder, rules...)
}

// anyOrder gives a history the order that the strictest providers want.
func (e *refusedRequest) anyOrder() []transcript.Repair {
	return e.needed(transcript.RoleOrder, local(transcript.SystemRole, transcript.OneSystem, transcript.AfterResult,
		transcript.MergeTurns, transcript.UserFirst, transcript.UserLast)...)
}

func (e *refusedRequest) statedIDs() []transcript.Repair {
	c := e.complaint
	switch longest := c.least(statedLength); {
	case c.is(aboutRepeats) && !e.kimi():
		return e.needed(transcript.CallID, general(transcript.UniqueIDs))
	case !c.is(aboutIDForm) || c.is(aboutUnmatched) || e.kimi():
		return nil
	case c.is(aboutNine):
		return e.needed(transcript.CallID, general(transcript.NineIDs))
	case longest > 0:
		return e.needed(transcript.CallID, transcript.Rule{Name: transcript.ShortIDs, Limit: longest, General: true})
	}
	return e.needed(transcript.CallID, general(transcript.PlainIDs))
}

// anyIDs gives every call the id that its model is surest to take.
func (e *refusedRequest) anyIDs() []transcript.Repair {
	switch c := e.complaint; {
	case e.kimi():
		return e.needed(transcript.CallID, general(transcript.KimiIDs))
	case c.is(aboutIDForm) && !c.is(aboutUnmatched):
		return e.needed(transcript.CallID, general(transcript.NineIDs))
	}
	return e.oddIDs()
}

func (e *refusedRequest) kimi() bool {
	byName := strings.Contains(strings.ToLower(e.Model), "kimi") && !e.Form.Layout().Nested
	return byName || e.complaint.names("functions.{")
}

func (e *refusedRequest) oddIDs() []transcript.Repair {
	if e.kimi() {
		return nil
	}
	short := transcript.Rule{Name: transcript.ShortIDs, Limit: longestID}
	return e.needed(transcript.CallID, append(local(transcript.UniqueIDs, transcript.PlainIDs), short)...)
}

func (e *refusedRequest) illegalNames() []transcript.Repair {
	return e.needed(transcript.CallName, local(transcript.LegalNames)...)
}

// oddities finds what most histories are without, and some providers refuse. None of its edits loses anything.
func (e *refusedRequest) oddities() []transcript.Repair {
	order := local(transcript.OneSystem, transcript.AfterResult, transcript.UserFirst, transcript.UserLast)
	return slices.Concat(e.needed(transcript.RoleOrder, order...), e.oddIDs(), e.illegalNames(),
		e.needed(transcript.ToolSchema, local(transcript.ArrayItems)...))
}
