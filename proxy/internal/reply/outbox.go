package reply

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Outbox is all that the runtime has had and is owed. Nothing else writes to the runtime,
// so what it promises holds everywhere: text that is shown stays, and only a Draft's calls go out.
type Outbox struct {
	*Outlet
	reader *Reader
	// shown are the replies whose text the runtime has had or is promised. The first is
	// the head: it may have begun to stream, so all else goes at its end.
	shown []*Reply
	draft Draft
}

// Draft is how the runtime's reply is to end. A later Draft replaces it.
type Draft struct {
	// Reply is the upstream reply that it stands for, which gives its headers and usage. It may be nil.
	Reply *Reply
	// Own is set if Reply goes out with its own text and reasoning.
	Own bool
	// Words, if present, is a reply whose text, citations and media go out without its reasoning.
	Words rawjson.Value
	// Text follows as a new paragraph.
	Text string
	// Usage is reported if Reply has none.
	Usage transcript.Usage
	// Calls are those of Reply that the guards have cleared. Their ids and arguments may be new.
	Calls []transcript.Call
	// Error, if set, goes out in place of all that the runtime has not had yet.
	Error *Reply
}

// NewOutbox returns an empty outbox, which closes with an error unless it is given something better.
// Stamp adds turnguard's headers to the response, on any goroutine.
func NewOutbox(reader *Reader, keepalive time.Duration, stamp func(http.Header)) *Outbox {
	return &Outbox{Outlet: newOutlet(reader.Request, keepalive, stamp), reader: reader}
}

// Put replaces the draft.
func (o *Outbox) Put(d Draft) { o.draft = d }

// Show promises the text of a whole reply, and sends it at once if it is the first of a stream.
func (o *Outbox) Show(r *Reply) {
	if !o.Shown(r) {
		o.shown = append(o.shown, r)
	}
	if r == o.Head() && o.request.Stream && r.canFinish() && !r.Formed() {
		r.unpack()
		r.showText(o.Outlet)
	}
}

// Shown reports whether the text of r has gone out, or is promised.
func (o *Outbox) Shown(r *Reply) bool { return slices.Contains(o.shown, r) }

// Retract takes back the text that is promised, and reports whether none had gone out.
func (o *Outbox) Retract() bool {
	if head := o.Head(); head != nil && head.Begun() {
		return false
	}
	o.shown = nil
	return true
}

// MayRestart reports whether another stream can take the place of r, of which only reasoning has gone out.
func (o *Outbox) MayRestart(r *Reply) bool {
	return o.request.Dialect.Traits().Restarts && len(o.shown) == 1 && o.Head() == r && r.stream.packed == nil &&
		r.Broken() && r.Native().Text == "" && len(r.Calls) == 0
}

// Restart forgets the stream that has begun, if MayRestart.
func (o *Outbox) Restart() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shown, o.header = nil, http.Header{} // as after a keepalive, the runtime has been promised plain events
}

// Head returns the first reply that is shown, or nil.
func (o *Outbox) Head() *Reply {
	if len(o.shown) == 0 {
		return nil
	}
	return o.shown[0]
}

// CanGoOn reports whether the runtime's reply can still end in another way than r does.
func (o *Outbox) CanGoOn(r *Reply) bool { return r.amendable() && cmp.Or(o.Head(), r).amendable() }

// Preview returns the text and the calls that Close would give.
func (o *Outbox) Preview() transcript.Reply {
	var texts []string
	for _, r := range o.shown {
		texts = append(texts, r.Text)
	}
	return transcript.Reply{Text: Paragraphs(append(texts, o.unshown(), o.draft.Text)...), Calls: o.draft.Calls}
}

// unshown returns the model's text in the draft, unless the runtime has it already.
func (o *Outbox) unshown() string {
	switch d := o.draft; {
	case o.Shown(d.Reply):
	case d.Own:
		return d.Reply.Text
	case d.Words.Exists():
		return o.request.Reply(d.Words).Text
	}
	return ""
}

// Close returns the whole of the runtime's reply, some of which may have gone out. No keepalive follows.
func (o *Outbox) Close() *Reply {
	opened := o.seal()
	plain := o
	if o.reader.Form != nil {
		plain = o.inForm()
	}
	r := plain.render()
	if opened {
		return r.asStream()
	}
	return r
}

func (o *Outbox) render() *Reply {
	d, head := o.draft, o.Head()
	switch {
	case d.Error != nil:
		return d.Error
	case head != nil && head != d.Reply:
		var texts []string
		for _, r := range o.shown[1:] {
			texts = append(texts, r.Text)
		}
		return o.finish(head, Paragraphs(append(texts, o.unshown(), d.Text)...))
	case head != nil || d.Own && (len(d.Calls) == 0 || d.asItCame()):
		return o.finish(d.Reply, d.Text)
	case len(d.Calls) > 0 && d.Reply.Text+d.Text == "" && d.asItCame():
		return o.finish(d.Reply, "")
	case len(d.Calls) > 0:
		return d.calls(dialect.Amendment{DropText: !d.Own && d.Reply.Text != "", Text: d.Text})
	case d.Words.Exists():
		answer := o.reader.Compose(d.Reply, dialect.Answer{From: d.Words, Usage: d.Usage})
		return answer.finish(d.Text, nil, answer.Continues)
	case d.Reply == nil && d.Text == "":
		return o.reader.Error(http.StatusInternalServerError, "internal error")
	}
	return o.reader.Compose(d.Reply, dialect.Answer{Text: d.Text, Usage: d.Usage})
}

// finish ends r with text, and with the draft's calls in place of its own.
func (o *Outbox) finish(r *Reply, text string) *Reply {
	d := o.draft
	switch {
	case r == d.Reply && text == "" && d.asItCame() && !r.Doubtful():
		return r
	case r.amendable():
	case len(r.Calls)+len(d.Calls) == 0 && !r.Doubtful():
		return r // it is too late to add to it
	case text != "" && !r.Begun():
		return o.reader.Compose(r, dialect.Answer{Text: text})
	default:
		return r.Unreadable()
	}
	var calls []transcript.Call
	var continues string
	if len(d.Calls) > 0 {
		calls, continues = d.calls(dialect.Amendment{}).Calls, d.Reply.Continues
	} else if d.Reply != nil && d.Reply.Ending == transcript.Stopped {
		continues = d.Reply.Continues
	}
	return r.finish(text, calls, continues)
}

// asItCame reports whether the draft has all the calls of its Reply, unchanged.
func (d Draft) asItCame() bool {
	return slices.EqualFunc(d.Calls, d.Reply.Calls, func(a, b transcript.Call) bool {
		return a.ID == b.ID && a.Arguments == b.Arguments
	})
}

// calls returns the draft's Reply with only the draft's calls, and amended by a.
func (d Draft) calls(a dialect.Amendment) *Reply {
	wire := d.Reply.reader.Request.Dialect
	var dropped []int
	edited := d.Reply.edit(func(p *rawjson.Patch) {
		for i, own := range d.Reply.Calls {
			at := slices.IndexFunc(d.Calls, func(call transcript.Call) bool { return call.Source == own.Source })
			if at < 0 {
				dropped = append(dropped, i)
				continue
			}
			if id := d.Calls[at].ID; id != own.ID {
				wire.SetID(p, own.Source, id)
			}
			if arguments := d.Calls[at].Arguments; arguments != own.Arguments {
				wire.SetArguments(p, &own, arguments.String())
			}
		}
	})
	for _, i := range dropped {
		a.DropCalls = append(a.DropCalls, edited.Calls[i].Source)
	}
	if len(dropped) == 0 && !a.DropText && a.Text == "" {
		return edited
	}
	a.ID = d.Reply.Continues
	return edited.Amend(a)
}

// Paragraphs joins the texts that are not blank.
func Paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, transcript.Blank), "\n\n")
}
