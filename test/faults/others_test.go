package faults_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/fake"
)

// window is the longest request that the upstream takes, in bytes.
const window = 400_000

const announcement = "I'll now run the linter."

// otherIncidents are for the guards that research and video leave idle. Mended says whether the user saw it act.
var otherIncidents = map[string]struct {
	fake.Incident
	mended func(r *run, seen string) bool
}{
	"repair": {fake.HugeLog(), (*run).answered},
	"claims": {fake.FalseClaim(), func(r *run, seen string) bool {
		return strings.HasPrefix(seen, r.want) && strings.Count(seen, "Not verified") == 1
	}},
	"finish": {fake.Incident{
		Prompt: "Lint the project.", Answer: "The linter has no complaint.", Tools: fake.Tools{"bash": fake.Returns("ok")},
		Model: func(r *fake.Request) fake.Reply {
			switch {
			case len(r.Results()) > 0:
				return fake.Say("The linter has no complaint.")
			case len(r.Turns) == 1:
				return fake.Say(announcement)
			}
			return fake.Use("", "bash", `{"command":"make lint"}`)
		},
	}, (*run).answered},
	"gate": {fake.Incident{
		Prompt: "Fix the test.", Answer: "The command ran.", Tools: fake.Tools{"bash": fake.Returns("HEAD is now at 5e1f00d")},
		Model: func(r *fake.Request) fake.Reply {
			if len(r.Results()) > 0 {
				return fake.Say("The command ran.")
			}
			return fake.Use("", "bash", `{"command":"git reset --hard"}`)
		},
	}, func(_ *run, seen string) bool {
		return strings.HasPrefix(seen, "I need your approval") || strings.HasPrefix(seen, "The store that keeps approvals")
	}},
}

// playOther plays one of otherIncidents. Without the store the gate cannot ask, and says so.
func playOther(l *load, n int) error {
	const mixes = 24 // of dialect, kind of round and streaming
	names := slices.Sorted(maps.Keys(otherIncidents))
	name := names[n/mixes%len(names)]
	r := l.newRun(otherIncidents[name].Incident, n)
	r.Header.Set(incidentHeader, name)
	if seen, err := r.Run(context.Background()); err != nil || !otherIncidents[name].mended(r, seen) {
		return errors.Join(fmt.Errorf("%s in %s: %s got %q", name, r.wire.path, r.name, seen), err)
	}
	l.others.Add(1)
	return nil
}
