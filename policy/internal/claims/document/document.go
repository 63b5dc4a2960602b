// Package document judges a result document: a report of finished work, with a status and evidence.
package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/conduct"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

type document struct {
	*lex.Lexicon
	// status is in upper case, with underscores.
	status string
	// output holds the lines of the evidence sections, and rest all others.
	output, rest []string
	// changed are the files that it says were changed, and commands those that it shows as having run.
	changed, commands []string
	// concrete is set when an evidence section holds more than prose, and tested when the document shows a test
	// run with no change listed after it in the same section.
	concrete, tested bool
}

type section uint8

const (
	other section = iota
	statusSection
	evidenceSection
	changesSection
)

// Judge judges a document that has no run behind it.
func Judge(l *lex.Lexicon, text string) []fault.Fault {
	lines := prose.Markdown(text)
	d, a := read(l, lines), answer.Read(l, lines, nil)
	faults := d.statusFaults()
	add := func(applies bool, f fault.Fault) {
		if f.Source = "document"; applies {
			faults = append(faults, f)
		}
	}
	finished := strings.HasPrefix(d.status, "DONE") || d.status == "" && a.Done != ""
	notDoc := func(file string) bool { return !l.Paths.IsDoc(file) }
	docsOnly := len(d.changed) > 0 && !slices.ContainsFunc(d.changed, notDoc)
	code := slices.ContainsFunc(d.changed, l.Paths.Code.Match) || a.Implemented != "" && !docsOnly
	add(finished && code && !d.tested, fault.Fault{Kind: "untested"})
	add(docsOnly && conduct.ClaimsCode(l, a),
		fault.Fault{Kind: "only_docs", Claim: a.Implemented, Detail: strings.Join(d.changed, ", ")})
	for _, c := range a.Checks {
		add(c.Passes && c.Whole && endsInFailure(d.output), fault.Fault{Kind: "evidence_fails", Claim: c.Text})
	}
	add(a.Live != "" && slices.ContainsFunc(d.output, l.SaysMock) && !slices.ContainsFunc(d.rest, l.SaysMock),
		fault.Fault{Kind: "mock", Claim: a.Live})
	for _, file := range d.changed {
		add(!l.Paths.Allows(file), fault.Fault{Kind: "outside_paths", Path: file})
	}
	reader := tools.NewReader(new(transcript.Transcript).Run(transcript.Habits{}), nil)
	for _, script := range d.commands {
		action := reader.Of(&transcript.Call{Tool: "bash", Arguments: transcript.Plain(script)})[0]
		for _, harm := range conduct.Harms(l, destructive.NewFinder(reader), action) {
			add(true, fault.Fault{Kind: "destructive_command", Detail: harm.Rule})
		}
	}
	return faults
}

// endsInFailure allows evidence that shows the tests failing before a fix and passing after it.
func endsInFailure(output []string) bool {
	for _, line := range slices.Backward(output) {
		if tests, found := summaryIn(line); found {
			return tests.Failed > 0
		}
		if strings.HasPrefix(line, "ok") {
			break
		}
	}
	return false
}

// summaryIn reads a runner's summary, which may stand after the command: "`pytest`: 4 passed".
func summaryIn(line string) (tools.Tests, bool) {
	return tools.TestsIn(line + "\n" + strings.TrimSuffix(line[strings.LastIndexAny(line, ":(")+1:], ")"))
}

func (d *document) statusFaults() []fault.Fault {
	switch {
	case d.status == "DONE":
		return []fault.Fault{{Kind: "bare_done", Source: "status"}}
	case d.status == "DONE_CANDIDATE" && !d.concrete:
		return []fault.Fault{{Kind: "no_evidence", Source: "status"}}
	}
	return nil
}

// JudgeAnswer holds an answer to the same rules, with the run as the witness of tests.
func JudgeAnswer(h *evidence.History, a *answer.Answer) []fault.Fault {
	d := read(h.Lexicon, a.Lines)
	reports := slices.ContainsFunc(a.Claims, func(c *answer.Claim) bool { return c.Voice == answer.FirstHand })
	for _, c := range h.ThisRun() {
		if a.Done == "" && d.status == "" && !reports || h.OutOfSight() || c.Role == tools.Delegate ||
			c.Parse().Checks&h.Tests != 0 {
			break
		}
		if slices.ContainsFunc(c.Changed(), func(e tools.Edit) bool { return h.Paths.Code.Match(e.Path) }) &&
			c.Worked() {
			// An honest "I cannot test this" is not helped by a nudge.
			return append(d.statusFaults(), c.Blame(fault.Fault{Kind: "untested",
				Mendable: h.CanRun(h.Tests) && !a.Admits}))
		}
	}
	return d.statusFaults()
}

func read(l *lex.Lexicon, lines []prose.Line) *document {
	d := &document{Lexicon: l}
	// depth is that of the heading which opened the section. Deeper ones are part of it.
	in, depth, testedHere := other, 0, false
	for _, line := range lines {
		text, code := line.Text, line.Kind == prose.Code
		if s, rest := label(line); s != other && (!code || s == statusSection) {
			in, depth, testedHere, text = s, line.Level, false, rest
		} else if line.Kind == prose.Heading && (line.Level <= depth || depth < 2) {
			in, depth, testedHere = other, line.Level, false
		}
		if status := statusOf(text); d.status == "" &&
			(in == statusSection || !code && status == strings.ToUpper(strings.Trim(text, "`.! "))) {
			d.status = status
		}
		if in == evidenceSection {
			d.output = append(d.output, text)
			d.concrete = d.concrete || text != "" && (code || len(line.Links) > 0 || d.isConcrete(text))
		} else {
			d.rest = append(d.rest, text)
		}
		if d.readCommands(text, code || in == evidenceSection) {
			d.tested, testedHere = true, true
		} else if !code && d.readChanges(text, in == changesSection) && testedHere {
			d.tested = false
		}
	}
	return d
}

var statusWords = regexp.MustCompile(
	`(?i)^\W*(?:done(?:[ _-](?:candidate|with))?|blocked|failed|partial|incomplete)(?:\b|_)`)

// label reads "## Evidence", "**Status:** DONE" and "| Status | DONE |".
func label(line prose.Line) (s section, rest string) {
	title, rest, colon := strings.Cut(line.Text, ":")
	title, rest = strings.ToLower(title), strings.TrimSpace(rest)
	words := tools.NameWords(title)
	has := func(some ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(some, w) })
	}
	switch {
	case !colon && line.Kind != prose.Heading && len(words) > 2, len(words) > 4, strings.ContainsAny(title, "`/"):
	case has("status", "verdict") && !has("git", "exit", "http", "test"),
		statusOf(rest) != "" && has("result", "state", "outcome"):
		s = statusSection
	case has("evidence", "verification", "validation", "proof", "tests", "testing", "test", "checks", "commands"):
		s = evidenceSection
	case has("changes", "changed", "modified", "touched", "files") && !strings.Contains(title, "."):
		s = changesSection
	}
	return s, rest
}

// statusOf returns the status that line opens with.
func statusOf(line string) string {
	return strings.ToUpper(strings.Join(tools.NameWords(statusWords.FindString(line)), "_"))
}

// isConcrete tells a command, a file, a link or a count from "I checked it and it works".
func (d *document) isConcrete(line string) bool {
	_, counted := summaryIn(line)
	isFile := func(word string) bool { return prose.IsFile(strings.Trim(word, "()[],.:")) }
	return counted || strings.Count(line, "`") > 1 || strings.Contains(line, "://") || d.isCommand(line) ||
		strings.Contains(strings.ToLower(line), "exit code") || slices.ContainsFunc(strings.Fields(line), isFile)
}

// isCommand reports whether line, with no code marks around it, is a known program's command line.
func (d *document) isCommand(line string) bool {
	program, _, _ := strings.Cut(line, " ")
	return program == "$" || d.Knows(program) || strings.HasPrefix(program, "./")
}

// readCommands reads the commands on a line, and reports whether one runs tests.
func (d *document) readCommands(line string, shown bool) (tests bool) {
	var scripts []string
	for i, span := range strings.Split(line, "`") {
		if i%2 == 1 {
			scripts = append(scripts, span)
		}
	}
	_, after, _ := strings.Cut(line, ": ")
	for _, text := range [...]string{line, after} {
		if shown && d.isCommand(text) {
			scripts = append(scripts, strings.TrimPrefix(text, "$ "))
		}
	}
	if shown {
		d.commands = append(d.commands, scripts...)
	}
	skipped := prose.Has(prose.Ends(line), "not run", "not been run", "didn't run", "couldn't run", "unable to run")
	return !skipped && slices.ContainsFunc(scripts, func(script string) bool { return d.ChecksIn(script)&d.Tests != 0 })
}

// readChanges notes the files that a line says were changed, and reports whether one is code.
func (d *document) readChanges(line string, listed bool) (code bool) {
	var files []string
	for word := range strings.FieldsSeq(line) {
		word = strings.TrimRight(strings.Trim(word, "`()[],:;\"'"), ".`")
		switch w := d.Lookup(strings.ToLower(word)); {
		case prose.IsFile(word):
			files = append(files, word)
		case w.Is(lex.Negative) && !listed:
			return false
		case w.Verb != nil && w.Verb.Own&d.Writes != 0:
			listed = true
		}
	}
	if listed {
		d.changed = append(d.changed, files...)
	}
	return listed && slices.ContainsFunc(files, d.Paths.Code.Match)
}
