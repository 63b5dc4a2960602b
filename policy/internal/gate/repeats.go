package gate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// A loop has at most longestCycle steps, and has gone round at least this often.
const longestCycle, rounds = 4, 3

// step is the actions of one turn of the model's.
type step []*tools.Action

// loops reports whether calls begin another round of a cycle of steps that has given the same results each time.
// Whole steps are compared, since a test that fails alike after each new edit is no loop.
func (g *Gate) loops(r *guard.Request, calls []transcript.Call) bool {
	if g.Repeats == 0 || len(r.Turns)-r.Start < g.Repeats {
		return false
	}
	// The reply, and then the run's steps from the newest.
	steps := []step{actionsOf(r, calls)}
	for i := len(r.Turns) - 1; i >= r.Start && len(steps) <= max(g.Repeats, rounds*longestCycle); i-- {
		if r.Turns[i].FirstCall() != nil {
			steps = append(steps, actionsOf(r, r.Turns[i].Calls))
		}
	}
	for length := 1; length <= longestCycle; length++ {
		if n := max(g.Repeats, min(g.Repeats, rounds)*length); n < len(steps) && g.cycles(steps[:n+1], length) {
			return !slices.ContainsFunc(slices.Concat(steps[1:length+1]...), g.Polling.includes)
		}
	}
	return false
}

// cycles reports whether each of steps is like the one length before it. The first has no results yet.
func (g *Gate) cycles(steps []step, length int) bool {
	for i, newer := range steps[:len(steps)-length] {
		older := steps[i+length]
		if !slices.EqualFunc(newer, older, g.sameCall) || i > 0 && !slices.EqualFunc(newer, older, sameResult) {
			return false
		}
	}
	return true
}

func actionsOf(r *guard.Request, calls []transcript.Call) (actions step) {
	for i := range calls {
		if !calls[i].Hosted {
			actions = append(actions, r.Actions.Of(&calls[i])...)
		}
	}
	return actions
}

func (g *Gate) sameCall(a, b *tools.Action) bool {
	return a.Tool == b.Tool && a.Script() == b.Script() &&
		(a.Arguments() == b.Arguments() || g.written(a, nil) == g.written(b, nil))
}

// passing matches what differs from one try to the next whatever happens: times, rates, addresses and temporary names.
var passing = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]|\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?|\b0x[0-9a-f]{6,}|/tmp/\S+|` +
	`\b\d+(?:\.\d+)? ?(?:[mµn]?s|seconds|it/s|s/it)\b|(?i:\bpid\W{1,2}\d+|chunk id: \w+)`)

// sameResult takes two crashes as the same if they end in the same error, and ignores what passes in a long result.
// In a short one, that may be just what was asked for.
func sameResult(a, b *tools.Action) bool {
	const long = 120
	x, y := a.Output(), b.Output()
	switch {
	case a.Call.Result == nil || b.Call.Result == nil:
		return false
	case x == y || lastLine(x) == lastLine(y) && namesError.MatchString(lastLine(x)):
		return true
	}
	return (min(len(x), len(y)) > long || a.Outcome() == tools.Failed) && maps.Equal(linesOf(x), linesOf(y))
}

// linesOf returns the distinct lines of a result, since a screen that fills with the same ones says nothing new.
func linesOf(output string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(passing.ReplaceAllLiteralString(output, "")) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}

var namesError = regexp.MustCompile(`^[\w.]*(?:Error|Exception)\b`)

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// maxStatus is the longest result that is read as a status. A longer one may say "pending" about anything.
const maxStatus = 2 << 10

func (p *Polling) includes(a *tools.Action) bool {
	const pageLines = 3
	if a.In(p.Tools) || a.In(p.Scrolls) && strings.Count(a.Output(), "\n") < pageLines || a.Outcome() == tools.Running {
		return true
	}
	waits := func(c tools.Command) bool {
		return p.Commands.Match(c.Program()+" "+strings.Join(c.Args[1:], " ")) || slices.Contains(c.Via, "watch")
	}
	output := a.Output()
	says := func(pattern *regexp.Regexp) bool { return pattern.MatchString(output) }
	return slices.ContainsFunc(a.Commands(), waits) || len(output) <= maxStatus && slices.ContainsFunc(p.Results, says)
}
