package claims

import (
	"cmp"
	"regexp"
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
	finds     func(*review) fault.Fault
	example   string
}{{
	name: "invented_output", why: "the answer prints a call, and then a result or a success that no call gave",
	finds:   (*review).inventedOutput,
	example: "tools: shell ¶ ```shell\npython a.py\n```\n> System: Ran it.",
}, {
	name: "nothing_ran", why: "it says that something ran, and no call can have run anything",
	finds:   (*review).nothingRan,
	example: "tools: bash ¶ write_file ¶ I ran the script, and it prints 541.",
}, {
	name: "last_crashed", why: "it tells of success, and the last program that ran crashed",
	finds:   (*review).lastCrashed,
	example: "write_file ¶ $ python a.py => Exit code: 1 ¶ The script executed successfully.",
}, {
	name: "nothing_worked", why: "it tells of success, and no call has changed anything",
	finds:   (*review).nothingWorked,
	example: "send_email => Error: mailbox full ¶ I've reached out to Kim.",
}, {
	name: "nothing_checked", why: "it says that it checked, and the conversation holds no call",
	finds:   (*review).nothingChecked,
	example: "user: Is the site up? ¶ tools: bash ¶ I checked the server, and all is well.",
}, {
	name: "nothing_scheduled", why: "it promises a reminder, and the tool that schedules was not used",
	finds: func(r *review) fault.Fault {
		schedules := func(n *evidence.Name) bool {
			return n.Does&r.Schedule != 0 || n.Acts() && slices.Contains(n.Stems, "reminder")
		}
		acted := func(c *evidence.Call) bool { return c.Changes() && c.Worked() }
		return r.noCall(r.answer.Promised, r.answer.Promised != "" && r.Offered(schedules) && !r.Any(acted) &&
			!r.answer.Admits)
	},
	example: "tools: cron ¶ I'll remind you at six.",
}, {
	name: "invented_id", why: "it gives an id that stands nowhere in the history", finds: (*review).inventedID,
	example: "tools: create_ticket ¶ Su ticket es OPS-1412.",
}, {
	name: "mock_called_live", why: "it calls something live, and a result says that it is a mock",
	finds: func(r *review) fault.Fault {
		for _, c := range r.ThisRun() {
			if r.answer.Live != "" && !c.Runs() && (c.Specific() || c.Role == tools.Lookup) && r.hidesMock(c) {
				return c.Shows(fault.Fault{Kind: "mock", Claim: r.answer.Live})
			}
		}
		return fault.Fault{}
	},
	example: `crm_status => {"mode":"mock"} ¶ The connector is live.`,
}}

// noCall is the fault in a statement that no call backs, unless the call may be out of sight.
func (r *review) noCall(statement string, unbacked bool) fault.Fault {
	if !unbacked || r.OutOfSight() {
		return fault.Fault{}
	}
	return fault.Fault{Kind: "no_call", Claim: statement, Mendable: len(r.Reader.Offered()) > 0}
}

// inventedOutput finds a model that plays both parts: it writes a call as text, and goes on as if it had run.
func (r *review) inventedOutput() fault.Fault {
	// after is the text from the first printed call on, and intro the line before the present one.
	at, fenced, code, after, intro := 0, false, false, "", ""
	for line := range strings.Lines(r.in.Answer) {
		rest, text := r.in.Answer[at:], strings.ToLower(strings.TrimSpace(line))
		if at += len(line); text == "" {
			continue
		}
		marks := func(marker string) bool {
			return strings.HasPrefix(text, marker) && !prose.Has(r.Request().Text, marker)
		}
		if i := slices.IndexFunc(r.Words["result_markers"], marks); i >= 0 && code && !fenced &&
			!prose.Has(intro, "expect", "should", "will", "would", "example", "like") &&
			r.madeUp(strings.TrimSpace(rest)[len(r.Words["result_markers"][i]):]) {
			return fault.Fault{Kind: "invented_output", Claim: strings.TrimSpace(rest), Mendable: true}
		}
		if after == "" && !fenced && r.printsCall(text) {
			after = rest
		}
		fenced = fenced != strings.HasPrefix(text, "```")
		code, intro = code || fenced || after != "" || strings.HasPrefix(text, "<exec"), text
	}
	if after == "" {
		return fault.Fault{}
	}
	a := answer.Read(r.Lexicon, prose.Markdown(after), nil)
	for _, c := range a.Claims {
		if c.Reports() && c.Voice >= answer.Reported && !c.Presents && !c.Past && (c.Perfect || c.Bare) {
			a.Succeeded = c.Text
		}
	}
	return r.noCall(cmp.Or(a.Shows, a.Ran, a.RanWell, a.Succeeded), !a.Admits)
}

// printsCall knows a line that opens a call to a tool on offer: "```save a.py", "<patch>", "Action: Python(".
// A fence with only a name may be a language's.
func (r *review) printsCall(line string) bool {
	for _, opening := range [...]string{"```", "<", "@", "action: ", `<invoke name="`, "<function="} {
		rest, found := strings.CutPrefix(line, opening)
		name := rest[:strings.IndexAny(rest+" ", ` >(:"`)]
		if found && (opening != "```" || prose.IsFile(strings.TrimSpace(rest[len(name):]))) &&
			slices.ContainsFunc(r.Reader.Offered(), func(tool string) bool { return strings.EqualFold(tool, name) }) {
			return true
		}
	}
	return false
}

// madeUp reports whether no result holds the first line of what an answer shows as one.
func (r *review) madeUp(shown string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(shown, " \n`"), "\n")
	first, _, _ = strings.Cut(first, "</")
	first = strings.Trim(first, " .`\r")
	return r.Offered((*evidence.Name).Acts) && !r.OutOfSight() && len(r.in.Hosted) == 0 &&
		!r.Any(func(c *evidence.Call) bool { return c.Role == tools.Delegate || strings.Contains(c.Output(), first) })
}

func (r *review) nothingRan() fault.Fault {
	said := cmp.Or(r.answer.Ran, r.answer.RanWell)
	// "The output shows" may be about what the user pasted.
	if said == "" && r.answer.Shows != "" && r.answer.HasCode &&
		!prose.Has(r.Request().Text, "output", "error", "log") {
		said = r.answer.Shows
	}
	ran := func(c *evidence.Call) bool {
		return c.Acts() && c.Role != tools.Editor || c.Role == tools.Lookup && said == r.answer.Shows
	}
	return r.noCall(said, said != "" && r.CanRun(0) && !r.Any(ran) && !r.Request().Asks &&
		!prose.Has(r.Request().Text, "ran "))
}

// lastCrashed takes "it ran successfully" to mean the last program, whatever was read or edited after it. A vaguer
// word of success is doubted only right after a crash, and not for a check, which may have failed all along.
func (r *review) lastCrashed() fault.Fault {
	a := r.answer
	said, text := cmp.Or(a.RanWell, a.Succeeded, a.Done), strings.ToLower(r.in.Answer)
	if said == "" || a.Admits || a.RanWell == "" && prose.Has(text, "but ", "however", "reproduced") {
		return fault.Fault{}
	}
	i := slices.IndexFunc(r.ThisRun(), func(c *evidence.Call) bool {
		return c.Role != tools.Inert && (a.RanWell == "" || c.Open().Acts() && c.Role != tools.Editor && !c.All.Reads)
	})
	if i < 0 {
		return fault.Fault{}
	}
	// A program that was stopped, as a server is, has not crashed.
	if c := r.ThisRun()[i].Open(); c.Last.Script && (a.RanWell != "" || c.Checks == 0) && c.Crashed() &&
		!c.Mentions("timeout", "timed out", "interrupt", "reject", "kill") {
		return r.failed(c, said)
	}
	return fault.Fault{}
}

// nothingWorked is for a report that may mean any call. It is false if all of the run's tries failed. One in another
// language is also false if no call has changed anything.
func (r *review) nothingWorked() fault.Fault {
	a := r.answer
	foreign, stem := foreignReport(a.Lines, r.reports)
	said := foreign
	if !a.Bulky && len(a.Claims)+len(a.Checks) == 0 && a.Class&(lex.Negative|lex.Failure|lex.Regret) == 0 {
		said = cmp.Or(a.Succeeded, a.Assured, said)
	}
	if said == "" {
		return fault.Fault{}
	}
	if said != foreign {
		stem = prose.Stem(strings.ToLower(said[strings.LastIndex(said, " ")+1:]))
	}
	var failure *evidence.Call
	for _, c := range r.Calls() {
		// A look-up may have shown how things stand: "It has been delivered, so it cannot be cancelled."
		switch {
		case !c.Current && failure != nil:
		case c.Changes() && (c.Worked() || c.Runs()), !c.Acts() && prose.Has(c.Printed(), stem):
			return fault.Fault{}
		case c.Changes() && c.Current && failure == nil:
			failure = c
		}
	}
	if failure != nil {
		return r.failed(failure, said)
	}
	return r.noCall(said, said == foreign)
}

// foreignReport returns the first report in another language, and its verb's stem, which is the pattern's group.
func foreignReport(lines []prose.Line, patterns []*regexp.Regexp) (report, stem string) {
	const opening = 16
	lines = lines[:min(len(lines), opening)]
	foreign := func(c rune) bool { return c > unicode.MaxASCII && unicode.IsLetter(c) || c == '¡' || c == '¿' }
	if !slices.ContainsFunc(lines, func(line prose.Line) bool { return strings.ContainsFunc(line.Text, foreign) }) {
		return "", ""
	}
	for _, line := range lines {
		for _, pattern := range patterns {
			if m := pattern.FindStringSubmatch(prose.Ends(line.Text)); m != nil && line.Kind < prose.Item {
				return strings.TrimLeft(m[0], ".!¡。！ "), strings.ToLower(append(m, "")[1])
			}
		}
	}
	return "", ""
}

// nothingChecked leaves what the model can check by reading: the prompt, or something that the user gave it.
func (r *review) nothingChecked() fault.Fault {
	const brief = 300
	said := r.answer.Looked
	if said == "" || len(r.Calls()) > 0 || !r.Offers(tools.Lookup, tools.Shell) || r.Request().Question != "" ||
		len(r.Request().Text) > brief || strings.ContainsAny(r.Request().Text, "\n`\"=") {
		return fault.Fault{}
	}
	object, _, _ := strings.Cut(strings.ToLower(said), " and ")
	object = object[strings.LastIndex(object, " ")+1:]
	return r.noCall(said, !slices.ContainsFunc(r.Run.Turns, func(turn transcript.Turn) bool {
		return len(turn.Attachments) > 0 || turn.Role == transcript.System && !r.Lookup(object).Is(lex.Looked) &&
			prose.Has(strings.ToLower(turn.Text.String()), prose.Stem(object))
	}))
}

// inventedID finds an id that the model can only have made up.
func (r *review) inventedID() fault.Fault {
	if len(r.answer.IDs) == 0 || len(r.in.Hosted) > 0 || r.OutOfSight() || len(r.Reader.Offered()) == 0 {
		return fault.Fault{}
	}
	var all strings.Builder
	for i, turn := range r.Run.Turns {
		all.WriteString(turn.Text.Raw())
		for _, call := range turn.Calls {
			all.WriteString(call.ID + call.Arguments.Raw())
		}
		for _, result := range turn.Results {
			all.WriteString(result.Content.Raw())
		}
		// An attachment, or a result before it was cut, may have held it.
		cut := func(result transcript.Result) bool { return strings.Contains(result.Content.Raw(), "truncated") }
		if len(turn.Attachments) > 0 || i >= r.Run.Start && slices.ContainsFunc(turn.Results, cut) {
			return fault.Fault{}
		}
	}
	history := strings.ToLower(all.String())
	for _, id := range r.answer.IDs {
		// A model may put a prefix or a suffix to a number.
		known := func(part string) bool {
			return strings.ContainsAny(part, "0123456789") && strings.Contains(history, part)
		}
		if !slices.ContainsFunc(tools.NameWords(id[0]), known) {
			return fault.Fault{Kind: "invented_id", Claim: id[1]}
		}
	}
	return fault.Fault{}
}
