// Package demo plays policy tests of agent failures without the
// proxy and with it, and prints the two runs side by side.
package demo

import (
	"context"
	"fmt"
	"io"
)

const (
	opening = "Each story runs twice against a scripted provider: directly, and through the real guards. " +
		"Lines marked " + noteMark + " come from their audit events."
	closing = "All ran with the default policy, but with claims, finish, gate and replies set to enforce."
)

// Run plays every story and writes it to w, in 80 columns.
func Run(ctx context.Context, w io.Writer, colour bool) error {
	p := &page{colour: colour}
	p.paragraph(plain, opening)
	all, err := stories()
	if err != nil {
		return err
	}
	for i, s := range all {
		without, with, err := s.play(ctx)
		if err != nil {
			return fmt.Errorf("story %d: %w", i+1, err)
		}
		p.blank()
		p.paragraph(bold, fmt.Sprintf("%d. %s", i+1, s.Title))
		p.table(without, with)
	}
	p.blank()
	p.paragraph(plain, closing)
	p.paragraph(plain, "To guard your own agent, run this and make it the agent's base URL:")
	p.blank()
	p.paragraph(bold, "    turnguard serve --upstream https://api.openai.com")
	_, err = io.WriteString(w, p.String())
	return err
}
