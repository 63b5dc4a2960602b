// Package replay plays recorded traffic again, with no provider: as a load
// test, or as a dry run of a policy.
package replay

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/transcript"
)

// conversation is a runtime's requests, in the order in which it made them.
type conversation []*recording.Exchange

// group sorts exchanges into conversations, in order of their first appearance.
func group(exchanges []*recording.Exchange) []conversation {
	var all []conversation
	index := map[string]int{}
	// begun holds, by position, the key of the last conversation to start.
	begun := map[float64]string{}
	for _, e := range exchanges {
		key := e.Conversation
		if key == "" {
			key = opening(e)
		}
		i, known := index[key]
		switch first, waits := begun[e.Position]; {
		case known:
		case waits && e.Position > 0 && e.Position < 1 && answers(e, all[index[first]]):
			i, index[key] = index[first], index[first]
			delete(index, first)
			delete(begun, e.Position)
		default:
			i, index[key], begun[e.Position] = len(all), len(all), key
			all = append(all, nil)
		}
		all[i] = append(all[i], e)
		// A later request may name this one's reply in place of any history.
		if e.Conversation == "" {
			if reply, _ := readReply(e, e.Received()); reply.ID != "" {
				index[reply.ID] = i
			}
		}
	}
	// Lines are written as exchanges end, and replicas write files of their own.
	for _, c := range all {
		if !slices.ContainsFunc(c, func(e *recording.Exchange) bool { return e.Time.IsZero() }) {
			slices.SortStableFunc(c, func(a, b *recording.Exchange) int { return a.Time.Compare(b.Time) })
		}
	}
	return all
}

// answers reports whether the first call in e is the one that c ends with.
// Where call ids are counted or absent, a conversation gets its own id only then.
func answers(e *recording.Exchange, c conversation) bool {
	last := c[len(c)-1]
	reply, _ := readReply(last, last.Received())
	if len(reply.Calls) == 0 || dialectOf(e) == nil {
		return false
	}
	request, err := dialect.Read(dialectOf(e), e.Request.Body)
	if err != nil {
		return false
	}
	i := slices.IndexFunc(request.Turns, func(t transcript.Turn) bool { return len(t.Calls) > 0 })
	return i >= 0 && request.Turns[i].Calls[0].ID == reply.Calls[0].ID &&
		request.Turns[i].Calls[0].Tool == reply.Calls[0].Tool
}

// opening stands in for a conversation's id, where the input has none.
func opening(e *recording.Exchange) string {
	d := dialectOf(e)
	if d == nil {
		return e.Source
	}
	request, err := dialect.Read(d, e.Request.Body)
	if err != nil {
		return e.Source
	}
	if known := cmp.Or(request.Previous, request.Session); known != "" {
		return known
	}
	for _, turn := range request.Turns {
		if turn.Role == transcript.User {
			return d.Name() + ":" + turn.Text.String()
		}
	}
	return e.Source
}

// dialectOf returns nil for a path that no guard reads.
func dialectOf(e *recording.Exchange) dialect.Dialect {
	path, _, _ := strings.Cut(e.Request.Path, "?")
	d, _ := dialects.ForPath(path)
	return d
}

// header returns e's headers for the copy of its conversation called name.
// Each copy is a tenant of its own, so copies share no facts and no budget.
func header(e *recording.Exchange, name string) http.Header {
	h := e.Request.Header.HTTP()
	h.Set("Authorization", "Bearer "+name)
	h.Set("X-Turnguard-Conversation", name)
	return h
}

// routeFor returns the route of c that takes e: the one with the prefix asked
// for, or else the one that its recorded address would reach, or else the only one.
func routeFor(c *config.Config, e *recording.Exchange, asked string) (*config.Route, error) {
	var prefixes []string
	for i, route := range c.Routes {
		prefix := strings.TrimSuffix(route.Prefix, "/")
		if asked != "" && prefix == strings.TrimSuffix(asked, "/") ||
			asked == "" && (len(c.Routes) == 1 || strings.HasPrefix(address(e, ""), prefix+"/")) {
			return &c.Routes[i], nil
		}
		prefixes = append(prefixes, route.Prefix)
	}
	return nil, fmt.Errorf("%s: the config has no route for %s; pick one with --route: %s",
		e.Source, address(e, asked), strings.Join(prefixes, ", "))
}

// address is e's path under prefix or, if that is "", under the route that recorded it.
func address(e *recording.Exchange, prefix string) string {
	return strings.TrimSuffix(cmp.Or(prefix, e.Route), "/") + e.Request.Path
}
