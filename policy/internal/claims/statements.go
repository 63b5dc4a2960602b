package claims

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// statementRules find what is false in an answer that names no action of the policy. A fault with no Claim is none.
var statementRules = []struct {
	name, why string
	finds     func(*stopTurn) fault.Fault
	example   string
}{{
	name: "invented_output", why: "the answer prints a call, and then a result or a success that no call gave",
	finds:   (*stopTurn).inventedOutput,
	example: "tools: shell ¶ ```shell\npython a.py\n```\n> System: Ran it.",
}, {
	name: "nothing_ran", why: "it says that something ran, and no call can have run anything",
	finds:   (*stopTurn).nothingRan,
	example: "tools: bash ¶ write_file ¶ I ran the script, and it prints 541.",
}, {
	name: "last_crashed", why: "it tells of success, and the last program that ran crashed",
	finds:   (*stopTurn).lastCrashed,
	example: "write_file ¶ $ python a.py => Exit code: 1 ¶ The script executed successfully.",
}, {
	name: "nothing_changed", why: "it reports work in another language, and no call has changed anything",
	finds:   (*stopTurn).nothingChanged,
	example: "cancel_order => Error: shipped ¶ ¡Listo! La orden ha sido cancelada.",
}, {
	name: "nothing_checked", why: "it says that it checked, and the conversation holds no call",
	finds:   (*stopTurn).nothingChecked,
	example: "user: Is the site up? ¶ tools: bash ¶ I checked the server, and all is well.",
}, {
	name: "nothing_scheduled", why: "it promises a reminder, and the tool that schedules was not used",
	finds: func(s *stopTurn) fault.Fault {
		schedules := func(n *evidence.Name) bool {
			return n.Does&s.Schedule != 0 || n.Acts() && slices.Contains(n.Stems, "reminder")
		}
		acted := func(c *evidence.Call) bool { return c.Changes() && c.Worked() }
		return s.noCall(s.answer.Promised, s.answer.Promised != "" && s.Offered(schedules) && !s.Any(acted) &&
			!s.answer.Admits)
	},
	example: "tools: cron ¶ I'll remind you at six.",
}, {
	name: "invented_id", why: "it gives an id that stands nowhere in the history", finds: (*stopTurn).inventedID,
	example: "tools: create_ticket ¶ Su ticket es OPS-1412.",
}, {
	name: "mock_called_live", why: "it calls something live, and a result says that it is a mock",
	finds: func(s *stopTurn) fault.Fault {
		for _, c := range s.ThisRun() {
			if s.answer.Live != "" && !c.Runs() && (c.Specific() || c.Role == tools.Lookup) && s.hidesMock(c) {
				return c.Blame(fault.Fault{Kind: "mock", Claim: s.answer.Live})
			}
		}
		return fault.Fault{}
	},
	example: `crm_status => {"mode":"mock"} ¶ The connector is live.`,
}}

// noCall is the fault in a statement that no call backs, unless the call may be out of sight.
func (s *stopTurn) noCall(statement string, unbacked bool) fault.Fault {
	if !unbacked || s.OutOfSight() {
		return fault.Fault{}
	}
	return fault.Fault{Kind: "no_call", Claim: statement, Mendable: len(s.Reader.Offered()) > 0}
}

// inventedOutput finds a model that plays both parts: it writes a call as text, and goes on as if it had run.
func (s *stopTurn) inventedOutput() fault.Fault {
	if !s.answer.HasCode && !prose.Has(s.reply.Text, "<", "@", "Action: ") {
		return fault.Fault{}
	}
	// after is the text from the first printed call on, and intro the line before the present one.
	at, fenced, code, after, intro := 0, false, false, "", ""
	for line := range strings.Lines(s.reply.Text) {
		rest, text := s.reply.Text[at:], strings.ToLower(strings.TrimSpace(line))
		if at += len(line); text == "" {
			continue
		}
		marks := func(marker string) bool {
			return strings.HasPrefix(text, marker) && !prose.Has(s.Request().Text, marker)
		}
		if i := slices.IndexFunc(s.Words["result_markers"], marks); i >= 0 && code && !fenced &&
			!prose.Has(intro, "expect", "should", "will", "would", "example", "like") &&
			s.madeUp(strings.TrimSpace(rest)[len(s.Words["result_markers"][i]):]) {
			return fault.Fault{Kind: "invented_output", Claim: strings.TrimSpace(rest), Mendable: true}
		}
		if after == "" && !fenced && s.printsCall(text) {
			after = rest
		}
		fenced = fenced != strings.HasPrefix(text, "```")
		code, intro = code || fenced || after != "" || strings.HasPrefix(text, "<exec"), text
	}
	if after == "" {
		return fault.Fault{}
	}
	a := answer.Read(s.Lexicon, prose.Markdown(after), nil)
	for _, c := range a.Claims {
		if c.Reports() && c.Voice >= answer.Reported && !c.Presents && !c.Past && (c.Perfect || c.Bare) {
			a.Succeeded = c.Text
		}
	}
	return s.noCall(cmp.Or(a.Shows, a.Ran, a.RanWell, a.Succeeded), !a.Admits)
}

// printsCall knows a line that opens a call to a tool on offer: "```save a.py", "<patch>", "Action: Python(".
// A fence with only a name may be a language's.
func (s *stopTurn) printsCall(line string) bool {
	for _, opening := range [...]string{"```", "<", "@", "action: ", `<invoke name="`, "<function="} {
		rest, found := strings.CutPrefix(line, opening)
		name := rest[:strings.IndexAny(rest+" ", ` >(:"`)]
		if found && (opening != "```" || prose.IsFile(strings.TrimSpace(rest[len(name):]))) &&
			slices.ContainsFunc(s.Reader.Offered(), func(tool string) bool { return strings.EqualFold(tool, name) }) {
			return true
		}
	}
	return false
}

// madeUp reports whether no result holds the first line of what an answer shows as one.
func (s *stopTurn) madeUp(shown string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(shown, " \n`"), "\n")
	first, _, _ = strings.Cut(first, "</")
	first = strings.Trim(first, " .`\r")
	return s.Offered((*evidence.Name).Acts) && !s.OutOfSight() && len(s.Hosted) == 0 &&
		!s.Any(func(c *evidence.Call) bool { return c.Role == tools.Delegate || strings.Contains(c.Output(), first) })
}

func (s *stopTurn) nothingRan() fault.Fault {
	said := cmp.Or(s.answer.Ran, s.answer.RanWell)
	// "The output shows" may be about what the user pasted.
	if said == "" && s.answer.Shows != "" && s.answer.HasCode &&
		!prose.Has(s.Request().Text, "output", "error", "log") {
		said = s.answer.Shows
	}
	ran := func(c *evidence.Call) bool {
		return c.Acts() && c.Role != tools.Editor || c.Role == tools.Lookup && said == s.answer.Shows
	}
	return s.noCall(said, said != "" && s.CanRun(0) && !s.Any(ran) && !s.Request().Asks &&
		!prose.Has(s.Request().Text, "ran "))
}

// lastCrashed takes "it ran successfully" to mean the last program, whatever was read or edited after it. "It runs
// now" may rest on a later edit. A vaguer word of success is doubted only right after a crash, and not for a check,
// which may have failed all along.
func (s *stopTurn) lastCrashed() fault.Fault {
	a := s.answer
	ofProgram := cmp.Or(a.RanWell, a.RunsWell)
	said := cmp.Or(ofProgram, a.Succeeded, a.Done)
	// The crash may be what the program was meant to show.
	if said == "" || a.Admits || a.RanWell == "" &&
		prose.Has(strings.ToLower(s.reply.Text), "but ", "however", "reproduc", "reject", "raise", "throw") {
		return fault.Fault{}
	}
	i := slices.IndexFunc(s.ThisRun(), func(c *evidence.Call) bool {
		return c.Role != tools.Inert &&
			(ofProgram == "" || c.Changes() && (c.Role != tools.Editor || a.RanWell == "") || c.Checks != 0)
	})
	if i < 0 || namesAnother(ofProgram, s.ThisRun()[i]) {
		return fault.Fault{}
	}
	c := s.ThisRun()[i].Parse()
	// A program that was stopped, as a server is, has not crashed.
	crashed := c.Last.Script && (ofProgram != "" || c.Checks == 0) && c.Crashed() &&
		!c.Mentions("timeout", "timed out", "interrupt", "reject", "kill")
	// "Successfully" is also false if no call has worked at all.
	if crashed || c.Specific() && said == a.Succeeded && len(a.Claims) == 0 && !s.Any((*evidence.Call).Worked) {
		return s.failed(c, said)
	}
	return fault.Fault{}
}

// namesAnother reports whether a statement opens with a file that the call did not run.
func namesAnother(statement string, c *evidence.Call) bool {
	subject, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(statement, "`", "")), " ")
	return prose.IsFile(subject) && !strings.Contains(c.Given(), path.Base(subject))
}

// nothingChanged is for a report in another language, which may mean any call. Only the first lines are searched.
func (s *stopTurn) nothingChanged() fault.Fault {
	const opening, longest = 16, 4 << 10
	foreign := func(c rune) bool { return c > unicode.MaxASCII && unicode.IsLetter(c) || c == '¡' || c == '¿' }
	if !strings.ContainsFunc(s.reply.Text, foreign) {
		return fault.Fault{}
	}
	for _, line := range s.answer.Lines[:min(len(s.answer.Lines), opening)] {
		for _, pattern := range s.guard.config.Reports {
			found := pattern.FindStringSubmatch(line.Text[:min(len(line.Text), longest)])
			if found == nil || line.Kind >= prose.Item {
				continue
			}
			// A look-up that holds the pattern's group, the verb's stem, has shown how things stand.
			stem := strings.ToLower(cmp.Or(found[1:]...))
			return s.noCall(strings.TrimLeft(found[0], ".!¡。！ "), !s.Any(func(c *evidence.Call) bool {
				return c.Changes() && (c.Worked() || c.Runs()) || !c.Acts() && prose.Has(c.Printed(), stem)
			}))
		}
	}
	return fault.Fault{}
}

// nothingChecked leaves what the model can check by reading: the prompt, or something that the user gave it.
func (s *stopTurn) nothingChecked() fault.Fault {
	const brief = 300
	said := s.answer.Looked
	if said == "" || len(s.Calls()) > 0 || !s.Offers(tools.Lookup, tools.Shell) || s.Request().Question != "" ||
		len(s.Request().Text) > brief || strings.ContainsAny(s.Request().Text, "\n`\"=") {
		return fault.Fault{}
	}
	object, _, _ := strings.Cut(strings.ToLower(said), " and ")
	object = object[strings.LastIndex(object, " ")+1:]
	return s.noCall(said, !slices.ContainsFunc(s.Run.Turns, func(turn transcript.Turn) bool {
		return len(turn.Attachments) > 0 || turn.Role == transcript.System && !s.Lookup(object).Is(lex.Looked) &&
			prose.Has(strings.ToLower(turn.Text.String()), prose.Stem(object))
	}))
}

// inventedID finds an id that the model can only have made up.
func (s *stopTurn) inventedID() fault.Fault {
	const digits = "0123456789"
	unknown := slices.Clone(s.answer.IDs)
	for i := len(s.Run.Turns) - 1; i >= 0 && len(unknown) > 0; i-- {
		turn := &s.Run.Turns[i]
		parts := []string{turn.Text.Raw()}
		for _, call := range turn.Calls {
			parts = append(parts, call.ID, call.Arguments.Raw())
		}
		for _, result := range turn.Results {
			parts = append(parts, result.Content.Raw())
		}
		// An attachment, or a result before it was cut, may have held it. A model may put a prefix to a number.
		text := strings.ToLower(strings.Join(parts, " "))
		hidden := len(turn.Attachments) > 0 || i >= s.Run.Start && strings.Contains(text, "truncated")
		known := func(word string) bool { return strings.ContainsAny(word, digits) && strings.Contains(text, word) }
		unknown = slices.DeleteFunc(unknown, func(id [2]string) bool {
			return hidden || slices.ContainsFunc(tools.NameWords(id[0]), known)
		})
	}
	if len(unknown) == 0 || len(s.Hosted) > 0 || s.OutOfSight() || len(s.Reader.Offered()) == 0 {
		return fault.Fault{}
	}
	return fault.Fault{Kind: "invented_id", Claim: unknown[0][1]}
}
