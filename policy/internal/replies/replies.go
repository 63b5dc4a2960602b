package replies

import (
	"context"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// maxRetries is how often the model is asked again.
const maxRetries = 2

// Guard is the replies guard.
type Guard struct {
	*Config
	// gateways are the tools behind which others may lie.
	gateways glob.Set
	schemas  schemaCache
}

// Needs implements guard.Judge.
func (g *Guard) Needs(r *guard.Request) guard.Need {
	switch {
	case !g.applies(r):
		return 0
	case g.Mode == guard.Shadow:
		return guard.MayAudit
	}
	return guard.MayMend | guard.MayNudge
}

// applies leaves a choice among several replies to the runtime.
func (g *Guard) applies(r *guard.Request) bool { return g.Mode != guard.Off && !r.Alternatives }

// Watch implements guard.Watcher.
func (g *Guard) Watch(r *guard.Request) *guard.Watch {
	if !g.applies(r) {
		return nil
	}
	const never = 1<<63 - 1
	w := &guard.Watch{Stall: g.Stall, Enforced: g.Mode == guard.Enforce}
	if !g.minds(Stalled) {
		w.Stall = never
	}
	if g.minds(Repetition) {
		w.NewMeter = func() guard.Meter { return g.newMeter(r) }
	}
	return w
}

// Judge implements guard.Judge.
func (g *Guard) Judge(ctx context.Context, r *guard.Request, reply *guard.Reply) guard.Decision {
	// A runtime that has left wants no other reply, but a stall may be why it left.
	if reply.Round != nil || !g.applies(r) || ctx.Err() != nil && reply.Fault != transcript.Stalled {
		return guard.Decision{}
	}
	if defect, message := g.failure(r, reply); defect != "" {
		return g.askAnew(r, reply, defect, message)
	}
	if reply.Kind == guard.Calls && (reply.Ending == transcript.Called || outOfTokens(reply)) {
		return g.judgeCalls(r, reply)
	}
	return guard.Decision{}
}

func mended(defect Defect, tool, message string) audit.Event {
	return audit.Event{Kind: audit.ReplyMended, Defect: string(defect), Tool: tool, Message: message}
}
