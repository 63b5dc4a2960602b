package conversation

import (
	"slices"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Origin says under which other ids the conversation may have left something, so that erasure can follow.
func (c *Conversation) Origin() fact.Origin {
	id, own := &c.ID, c.ID.Known()
	if own.Conversation == "" {
		return fact.Origin{}
	}
	origin := fact.Origin{Derived: !id.named, Resumed: !id.named && id.resumed()}
	add := func(key fact.Key) {
		if key.Conversation != "" && key != own && !slices.Contains(origin.Earlier, key) {
			origin.Earlier = append(origin.Earlier, key)
		}
	}
	for _, name := range [...]string{id.ids.Opening, id.ids.Own, id.ids.Format1} {
		add(fact.Key{Tenant: own.Tenant, Conversation: name})
	}
	for _, home := range c.Hidden.borrowed {
		// Under another name, it is the conversation that this one was forked from.
		if !id.named || home.Conversation == own.Conversation {
			add(home)
		}
	}
	return origin
}

// resumed reports whether the turns from which the id is derived show that others came before them.
func (id *Identity) resumed() bool {
	run, spoke := id.request.Run(id.guards.History), false
	for i := range run.Turns {
		turn := &run.Turns[i]
		if run.IsSummary(turn) {
			return true
		}
		if len(turn.Calls)+len(turn.Results) > 0 {
			return !spoke
		}
		spoke = spoke || turn.Role == transcript.User
	}
	return false
}
