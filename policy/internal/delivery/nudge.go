package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/guard"
)

// ways lists how the model can deliver a file in reply to r.
func (c *Config) ways(r *guard.Request) []string {
	var ways []string
	for _, name := range r.Actions.Offered() {
		tool := r.Actions.Name(name)
		i := slices.IndexFunc(c.DeliverTools, func(d Tool) bool {
			return !d.WhenMarked && (tool.Is(d.Tool) || spelt(name, d.Tool))
		})
		if i < 0 {
			continue
		}
		way := "call " + name
		if wrapper := r.Actions.WrapperOf(name); wrapper != "" {
			way += " (through " + wrapper + ")"
		}
		if arguments := c.DeliverTools[i].WhenSet; len(arguments) > 0 {
			way += " with " + arguments[0] + " set"
		}
		ways = append(ways, way)
	}
	// A marker cannot be added to an answer that must be JSON.
	if c.DeliverMarker != nil && !r.WantsJSON {
		marker := strings.ReplaceAll(c.MarkerExample, "{file}", "<file>")
		ways = append(ways, "write "+cmp.Or(marker, "the delivery marker")+" on a line of its own")
	}
	return ways
}

// nudge asks the model to deliver what it has not.
func (c *Config) nudge(r *guard.Request, state State) string {
	text := "These files were made in this run but have not reached the user: " + list(state.Undelivered) + "."
	if len(state.Sent) > 0 {
		text += " Already sent: " + list(state.Sent) + "."
	}
	return text + " If the user should have them, " + strings.Join(c.ways(r), ", or ") + " now." +
		" If not, say so in one line. Your answer above is kept and will be shown, so do not repeat it."
}

// list quotes names, which come from a tool and here stand in a user turn.
func list(names []string) string {
	const most = 50
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.300q", names[i])
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
