//go:build linux

package runtimes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
)

// scene is one conversation with a runtime, in a workspace of its own.
type scene struct {
	*machine
	*stage
	t        *testing.T
	dir      string
	messages int
}

func newScene(t *testing.T, m *machine) *scene {
	s := &scene{machine: m, stage: newStage(t, m.entry, m.runtime, enforcing("auto")), t: t}
	// A runtime may keep its workspaces open, so they last as long as the machine.
	s.dir = filepath.Join(m.home, cmp.Or(m.workspace, "work/"+filepath.Base(t.Name())))
	require.NoError(t, os.MkdirAll(s.dir, 0o700))
	return s
}

// ask sends the user's message, and has the model follow script to its end.
func (s *scene) ask(prompt string, script ...step) seen {
	s.t.Helper()
	s.model.follow(script)
	got := s.send(s, prompt)
	s.messages++
	done := s.model.progress()
	require.Zero(s.t, done.left, "steps of the script were left, and the user saw %q", got.text)
	require.Zero(s.t, done.unscripted, "the model was asked more often than scripted, and the user saw %q", got.text)
	return got
}

// run runs a program in the workspace, and returns its standard output.
func (s *scene) run(program string, args ...string) string {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := s.command(ctx, s.dir, program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(s.t, cmd.Run(), "%s\n%s", &stdout, &stderr)
	return strings.TrimSpace(stdout.String())
}

// events ends the scene, and returns its audit events of this kind.
func (s *scene) events(kind audit.Kind) (events []audit.Event) {
	for _, e := range s.audited() {
		assert.Equal(s.t, s.preset, e.Preset, "the runtime was not recognised")
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}
