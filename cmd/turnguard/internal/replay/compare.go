package replay

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/trip"
)

// Comparison is the result of a dry run.
type Comparison struct {
	Version       int `json:"version"`
	Exchanges     int `json:"exchanges"`
	Conversations int `json:"conversations"`
	// Different counts the requests that the two configs treat differently.
	Different int `json:"different"`
	// Unknown counts the requests whose outcome under the candidate depends on a reply that was never recorded.
	Unknown int `json:"unknown"`
	// Policies counts the requests that each policy was chosen for.
	Policies map[string]Counts `json:"policies"`
	// Warnings say what a config selects on and the recording lacks.
	Warnings []string `json:"warnings"`
	// Requests are those that either config does anything about.
	Requests []Compared `json:"requests"`
	// alone is set when there is one config, and nothing to compare it with.
	alone bool
}

// Counts are of requests, under each config.
type Counts struct {
	Current   int `json:"current"`
	Candidate int `json:"candidate"`
}

type tally map[string]Counts

func (t tally) add(name string, current, candidate int) {
	if name != "" {
		t[name] = Counts{t[name].Current + current, t[name].Candidate + candidate}
	}
}

// Compared is one request under both configs.
type Compared struct {
	Source       string  `json:"source"`
	RequestID    string  `json:"request_id,omitempty"`
	Conversation string  `json:"conversation,omitempty"`
	Current      Outcome `json:"current"`
	Candidate    Outcome `json:"candidate"`
	Different    bool    `json:"different"`
}

// DryRun works out what the candidate and the current config, which may be one
// and the same, would do with exchanges. It opens no socket and writes nothing.
// Route is as in Options.
func DryRun(
	ctx context.Context, exchanges []*recording.Exchange, current, candidate *config.Config, route string,
) (*Comparison, error) {
	conversations := group(exchanges)
	before, err := rehearse(ctx, current, conversations, route)
	if err != nil {
		return nil, err
	}
	c := &Comparison{
		Version: reportVersion, Exchanges: len(exchanges), Conversations: len(conversations),
		Policies: map[string]Counts{}, Warnings: unselectable(exchanges, route, current, candidate),
		Requests: []Compared{}, alone: current == candidate,
	}
	after := before
	if !c.alone {
		if after, err = rehearse(ctx, candidate, conversations, route); err != nil {
			return nil, err
		}
	}
	for i, e := range slices.Concat(conversations...) {
		a, b := before[i], after[i]
		tally(c.Policies).add(a.Policy, 1, 0)
		tally(c.Policies).add(b.Policy, 0, 1)
		if a.quiet() && b.quiet() {
			continue
		}
		different := a.String() != b.String()
		c.Requests = append(c.Requests, Compared{e.Source, e.RequestID, e.Conversation, a, b, different})
		if different {
			c.Different++
		}
		if b.Unrecorded != "" {
			c.Unknown++
		}
	}
	return c, nil
}

func (o Outcome) quiet() bool { return len(o.Steps) == 0 && o.Unrecorded == "" }

func (o Outcome) String() string {
	steps := strings.Join(o.Steps, ", ")
	switch {
	case o.Unrecorded != "" && o.Unrecorded != trip.Forward:
		rest := fmt.Sprintf("the rest depends on the reply to a %s, which was never recorded", o.Unrecorded)
		return strings.TrimPrefix(steps+"; "+rest, "; ")
	case steps == "":
		steps = "no guard acts"
	}
	if o.Unrecorded != "" {
		return steps + ", supposing the same reply: the one to this history was never recorded"
	}
	return steps
}

func (c *Comparison) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Dry run of %s in %s\n", plural(c.Exchanges, "exchange"), plural(c.Conversations, "conversation"))
	for _, r := range c.Requests {
		switch {
		case r.Different:
			both := []string{"current:   " + r.Current.String(), "candidate: " + r.Candidate.String()}
			b.WriteString(Section{r.Source, both}.String())
		case c.alone:
			b.WriteString(Section{r.Source, []string{r.Current.String()}}.String())
		case r.Candidate.Unrecorded != "":
			b.WriteString(Section{r.Source, []string{"both:      " + r.Current.String()}}.String())
		}
	}
	b.WriteString(c.table("", c.steps()) + c.table("requests by policy", c.Policies))
	if c.alone {
		fmt.Fprintf(&b, "\nRequests that a guard acts on or audits: %d\n", len(c.Requests))
	} else {
		fmt.Fprintf(&b, "\nRequests that the candidate treats differently: %d\n", c.Different)
	}
	fmt.Fprintf(&b, "Requests whose outcome depends on a reply that was never recorded: %d\n", c.Unknown)
	for _, warning := range c.Warnings {
		fmt.Fprintf(&b, "\nWarning: %s\n", warning)
	}
	return b.String()
}

func (c *Comparison) steps() tally {
	counts := tally{}
	for _, r := range c.Requests {
		for _, step := range r.Current.Steps {
			counts.add(step, 1, 0)
		}
		for _, step := range r.Candidate.Steps {
			counts.add(step, 0, 1)
		}
	}
	return counts
}

func (c *Comparison) table(title string, counts tally) string {
	if len(counts) == 0 {
		return ""
	}
	rows := [][]string{{title, "current", "candidate"}}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, []string{name, fmt.Sprint(counts[name].Current), fmt.Sprint(counts[name].Candidate)})
	}
	for i := 0; c.alone && i < len(rows); i++ {
		rows[i] = rows[i][:2]
	}
	return "\n" + table(rows)
}
