package recovery

import (
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// A blocked request is never sent again unchanged. So one recovery leaves notes, by which the next knows what recurs.

func note(parts ...string) fact.Fact {
	return fact.Fact{Kind: fact.Noted, Anchor: fact.Digest(parts...)}
}

func noted(r *guard.Request, f fact.Fact) bool { return r.Memory.Find(fact.Noted, f.Anchor) != nil }

func modelSteps(r *guard.Request) (n int) {
	for i := range r.Turns {
		if r.Turns[i].Role == transcript.Assistant {
			n++
		}
	}
	return n
}

// doubt notes that a request with that many steps of the model's got through once suspect had gone.
func doubt(suspect *transcript.Result, steps int) fact.Fact {
	return note("doubt", strconv.Itoa(steps), suspect.Tool, suspect.Content.String())
}

// doubted returns those of suspects that went, on a guess, from the request before r or from r itself.
func doubted(r *guard.Request, suspects []*transcript.Result) []*transcript.Result {
	if r.Memory.First(fact.Noted) == nil {
		return nil
	}
	steps := modelSteps(r)
	return slices.DeleteFunc(slices.Clone(suspects), func(suspect *transcript.Result) bool {
		return !noted(r, doubt(suspect, steps)) && !noted(r, doubt(suspect, steps-1))
	})
}

// standing notes that the block stood with turn i in the history, though all its results were clean or gone.
func standing(r *guard.Request, i, results int) fact.Fact {
	return note("stood", strconv.Itoa(results), r.Turns[i].Text.String())
}

func countResults(r *guard.Request) (n int) {
	for range r.Results(0) {
		n++
	}
	return n
}

// stoodBefore reports whether a block has stood for the same words of the user's, with no new result since.
func stoodBefore(r *guard.Request) bool {
	results := countResults(r)
	for i := 0; i < len(r.Turns) && r.Memory.First(fact.Noted) != nil; i++ {
		if r.Turns[i].Role == transcript.User && noted(r, standing(r, i, results)) {
			return true
		}
	}
	return false
}

// quoting notes that a conversation has copies in an ordinary request, so that its next ones are searched too.
func quoting(r *guard.Request, cuts []transcript.Cut) []fact.Fact {
	if len(cuts) == 0 || r.MayBeFlattened() || r.Memory.Quotes() {
		return nil
	}
	return []fact.Fact{fact.Quoting()}
}
