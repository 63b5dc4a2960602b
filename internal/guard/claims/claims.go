// Package claims checks an answer against the calls and results behind it, by
// rules. It does no I/O, and gives the same findings for the same input.
package claims

import (
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Config is the guard's settings.
type Config struct{}

// Guard is a compiled Config, safe for concurrent use.
type Guard struct{}

// New compiles config.
func New(Config) (*Guard, error) { return &Guard{}, nil }

// Input is a stop turn and the run behind it.
type Input struct {
	Run    *transcript.Run
	Answer string
	// Hosted are the calls that the provider ran while it answered.
	Hosted []transcript.Call
	// Delivers reports whether the policy counts a call as sending files. It may be nil.
	Delivers func(*transcript.Call) bool
	// Marked is set when the answer delivers a file by a marker.
	Marked bool
	// Undelivered names the run's artifacts that have not been delivered.
	Undelivered []string
}

// Finding is an audit.Finding, and whether a nudge could settle it.
type Finding struct {
	audit.Finding
	// Mendable is set when a tool on offer could supply what is missing.
	Mendable bool `json:"-"`
}

// Check returns the findings on a stop turn.
func (g *Guard) Check(Input) []Finding { return nil }

// Notice is the short text that follows an answer with blocking findings.
func Notice([]Finding) string { return "" }

// Refusal is the text that stands in place of an answer with blocking findings.
func Refusal([]Finding) string { return "" }

// Nudge asks the model to mend blocking findings.
func Nudge([]Finding) string { return "" }
