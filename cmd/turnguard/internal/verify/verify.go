// Package verify runs a policy's claims guard on saved conversations and result documents.
package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/input"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy"
)

// Result is the verdict on one conversation or document.
type Result struct {
	File string `json:"file"`
	// Line is where the input begins.
	Line     int             `json:"line"`
	Findings []audit.Finding `json:"findings"`
	// Decisions name the rule that passed or flagged each claim.
	Decisions []audit.Decision `json:"decisions,omitempty"`
	// Skipped says why there was nothing to judge.
	Skipped string `json:"skipped,omitempty"`
	// Error says why the input could not be read.
	Error string `json:"error,omitempty"`
}

// Place is the input's file and line.
func (r Result) Place() string { return fmt.Sprintf("%s:%d", r.File, r.Line) }

// Blocked reports whether any finding is blocking.
func (r Result) Blocked() bool {
	return slices.ContainsFunc(r.Findings, func(f audit.Finding) bool { return f.Blocking })
}

// Text lists the findings for a person to read.
func (r Result) Text() string {
	var text strings.Builder
	if r.Skipped != "" {
		fmt.Fprintf(&text, "%s: skipped: %s\n", r.Place(), r.Skipped)
	}
	for _, f := range r.Findings {
		weight := "note"
		if f.Blocking {
			weight = "blocking"
		}
		fmt.Fprintf(&text, "%s: %s: %s: %s\n    fix: %s\n", r.Place(), weight, f.Category, f.Evidence, f.RequiredFix)
	}
	for _, d := range r.Decisions {
		verdict := "passed"
		if d.Flagged {
			verdict = "flagged"
		}
		why := strings.TrimPrefix(d.Claim+": "+d.Why, ": ")
		fmt.Fprintf(&text, "%s: %s by %s: %s\n", r.Place(), verdict, d.Rule, why)
	}
	return text.String()
}

// Unreadable is the Result for a file that cannot be opened.
func Unreadable(name string, err error) Result {
	return Result{File: name, Line: 1, Findings: []audit.Finding{}, Error: err.Error()}
}

// Read yields a Result for each input in a file, in order. A bad line does not stop it.
func Read(p *policy.Policy, name string, file io.Reader) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		emit := func(line int, r Result, err error) bool {
			r.File, r.Line = name, line
			if r.Findings == nil {
				r.Findings = []audit.Finding{}
			}
			if err != nil {
				r.Error = err.Error()
			}
			return yield(r)
		}
		data, err := input.Text(file)
		document := false
		if err == nil {
			document, err = isDocument(name, data)
		}
		switch {
		case err != nil:
			emit(1, Result{}, err)
		case document:
			var r Result
			r.Findings, r.Decisions = guard.Find[verifier](p.Guards(nil, noHeader)).VerifyDocument(string(data))
			emit(1, r, nil)
		case len(bytes.TrimSpace(withoutWrapping(data))) == 0:
			emit(1, Result{}, errors.New("the file holds only comments"))
		default:
			for record := range input.Records(withoutWrapping(data)) {
				if r, err := judge(p, record.Text); !emit(record.Line, r, err) {
					return
				}
			}
		}
	}
}

func judge(p *policy.Policy, record []byte) (Result, error) {
	turn, err := readStopTurn(record)
	if err != nil {
		return Result{}, err
	}
	if turn.reply.Ending != transcript.Stopped {
		return Result{Skipped: "the reply is not a final answer"}, nil
	}
	var r Result
	set := p.Guards(turn.history, turn.header)
	r.Findings, r.Decisions = guard.Find[verifier](set).Verify(set.NewRequest(turn.history, turn.header), turn.reply)
	return r, nil
}

// verifier is the claims guard.
type verifier interface {
	Verify(*guard.Request, transcript.Reply) ([]audit.Finding, []audit.Decision)
	VerifyDocument(text string) ([]audit.Finding, []audit.Decision)
}

func noHeader(string) string { return "" }
