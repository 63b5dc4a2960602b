// Package history answers a rule's questions about a conversation: which calls it has made, what they returned,
// and where a value came from.
package history

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// ErrOutOfSight is the answer to a question that the missing part of a conversation might decide.
var ErrOutOfSight = errors.New("part of the conversation is out of sight")

// MissingError says that no call has looked up what a rule needs. The model can mend that.
type MissingError struct {
	// Tools would look it up, and What describes it.
	Tools []string
	What  string
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("no result of %s holds %s", strings.Join(e.Tools, " or "), e.What)
}

// History reads one request. It parses nothing until asked, and nothing twice. It is not safe for concurrent use.
type History struct {
	// Trusted are the tools whose results no outsider can write.
	Trusted glob.Set
	// Lost, unless nil, reports whether more writes that match pattern have gone out than the seen ones.
	Lost func(pattern string, seen int) bool
	// Work counts the calls and values that have been looked at, so that a rule can be charged for them.
	Work uint64

	reader *tools.Reader
	calls  []*Call
	read   bool
	// cut reports whether some of the conversation is out of sight.
	cut     func() bool
	origins map[string]Origin
	words   []string
}

// New returns the History of the request that reader reads.
func New(reader *tools.Reader) *History {
	run := reader.History()
	cut := func() bool { return opensMidway(run.Turns) || run.OutOfSight() }
	return &History{reader: reader, cut: sync.OnceValue(cut)}
}

// Call is an earlier action.
type Call struct {
	*tools.Action
	args, result any
	fields       map[string]any
	folded       string
}

// OK reports whether the call succeeded. A tool that is no shell has done so once it has accepted a job.
func (c *Call) OK() bool {
	return c.Outcome() == tools.Confirmed || c.Outcome() == tools.Running && c.Script() == ""
}

// foundAFailure reports whether the call is a lookup whose status is that of its record, such as a payment that failed.
func (c *Call) foundAFailure() bool {
	object, _ := c.Result().(map[string]any)
	status, _ := object["status"].(string)
	return !Writes(c.Tool) && object["error"] == nil && (glob.Set{"failed", "declined", "rejected", "denied"}).Match(status)
}

// Args returns the call's arguments as data, or as text if they are none.
func (c *Call) Args() any {
	if c.args == nil {
		if c.args = c.Arguments(); strings.TrimSpace(c.Arguments()) == "" {
			c.args = map[string]any{}
		} else if object, ok := c.Object(); ok {
			c.args = decode(object)
		}
	}
	return c.args
}

// Result returns the call's result as data if it parses, and as text if not.
func (c *Call) Result() any {
	if c.result == nil {
		c.result = parseResult(c.Action)
	}
	return c.result
}

// Fields returns the call as a rule sees it.
func (c *Call) Fields() map[string]any {
	if c.fields == nil {
		c.fields = map[string]any{"tool": c.Tool, "args": c.Args(), "result": c.Result(), "ok": c.OK()}
	}
	return c.fields
}

func (h *History) all() []*Call {
	if !h.read {
		h.read = true
		for _, a := range slices.AppendSeq(slices.Collect(h.reader.Earlier()), h.reader.Run()) {
			h.calls = append(h.calls, &Call{Action: a})
		}
	}
	h.Work += uint64(len(h.calls))
	return h.calls
}

// opensMidway reports whether a window has cut off the user's first message.
func opensMidway(turns []transcript.Turn) bool {
	for i := range turns {
		if len(turns[i].Calls) > 0 || len(turns[i].Results) > 0 {
			return true
		}
		if turns[i].Role == transcript.User {
			break
		}
	}
	return false
}

// Writes counts the calls in sight that match pattern and may change something, however they ended.
func (h *History) Writes(pattern string) (n int) {
	for _, c := range h.all() {
		if c.Is(pattern) && Writes(c.Tool) {
			n++
		}
	}
	return n
}

// Done returns all of the conversation's calls to these tools that succeeded, oldest first.
func (h *History) Done(names glob.Set) (done []*Call, err error) {
	calls := h.all()
	lost := func(pattern string) bool { return h.Lost != nil && h.Lost(pattern, h.Writes(pattern)) }
	if h.cut() || slices.ContainsFunc(names, lost) {
		return nil, ErrOutOfSight
	}
	for _, c := range calls {
		switch {
		case !c.In(names):
		case c.OK():
			done = append(done, c)
		case c.Outcome() == tools.Unknown && c.Call.Result != nil:
			return nil, fmt.Errorf("no result shows whether a call to %s succeeded", c.Tool)
		}
	}
	return done, nil
}

// Since returns the calls after the last one to these tools that succeeded, or all if there is none.
func (h *History) Since(names glob.Set) ([]*Call, error) {
	calls := h.all()
	for i, c := range slices.Backward(calls) {
		if c.In(names) && c.OK() {
			return calls[i+1:], nil
		}
	}
	if h.cut() {
		return nil, ErrOutOfSight
	}
	return calls, nil
}

// Latest returns the newest result of these tools.
func (h *History) Latest(names glob.Set) (any, error) {
	for _, c := range slices.Backward(h.all()) {
		if c.In(names) && c.OK() {
			return c.Result(), nil
		}
	}
	return nil, h.missing(names, "what this call needs")
}

// Record returns the newest object, at any depth of these tools' results, whose field has the value.
func (h *History) Record(names glob.Set, field string, value any) (any, error) {
	for _, c := range slices.Backward(h.all()) {
		if !c.In(names) || !c.OK() && !c.foundAFailure() {
			continue
		}
		for found := range h.recordsOf(c, field, value) {
			return found, nil
		}
	}
	return nil, h.missing(names, fmt.Sprintf("a record whose %s is %.80s", field, fmt.Sprint(value)))
}

// Records returns all such objects, oldest first.
func (h *History) Records(names glob.Set, field string, value any) (all []any, err error) {
	done, err := h.Done(names)
	for _, c := range done {
		all = slices.AppendSeq(all, h.recordsOf(c, field, value))
	}
	return all, err
}

func (h *History) recordsOf(c *Call, field string, value any) iter.Seq[any] {
	return func(yield func(any) bool) {
		if text, ok := value.(string); ok && !strings.Contains(c.text(), text) && plain.MatchString(text) {
			return
		}
		h.walk(c.Result(), func(v any) bool {
			object, ok := v.(map[string]any)
			return !ok || !sameValue(object[field], value) || yield(object)
		})
	}
}

// missing names the tools on offer that match names and only read, or failing that the patterns themselves.
func (h *History) missing(names glob.Set, what string) error {
	const most = 5
	var offered []string
	for _, tool := range h.reader.Offered() {
		if len(offered) < most && slices.ContainsFunc(names, h.reader.Name(tool).Is) && !Writes(tool) {
			offered = append(offered, tool)
		}
	}
	if len(offered) == 0 {
		offered = names
	}
	return &MissingError{offered, what}
}
