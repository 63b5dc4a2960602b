package conversation

import (
	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Approvals returns the request's access to the operators' queue, or nil if the store has none.
func (c *Conversation) Approvals() *approval.Desk {
	store, ok := c.Store.Main.(archive.Store)
	if !ok {
		return nil
	}
	desk := &approval.Desk{Store: store, Policy: c.ID.guards.Policy, RequestID: c.Store.RequestID, Key: c.ID.Key()}
	desk.Opening = c.ID.ids.Opening
	for _, place := range c.Hidden.places {
		desk.Hidden = append(desk.Hidden, place.Items)
	}
	if c.ID.opening() || !c.ID.named && c.ID.ids.Weak {
		var words []string
		for i := range c.Request.Turns {
			if turn := &c.Request.Turns[i]; turn.Role == transcript.User {
				words = append(words, turn.Text.String())
			}
		}
		desk.Scope = fact.Digest(words...)
	}
	return desk
}
