package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Traits are the ways in which a dialect differs from most. Any may be left out.
type Traits struct {
	// FixedTools is set where Narrow cannot take tools away, so the notice must say what is on offer.
	FixedTools bool
	// IgnoresKeepalive is set where clients time out in spite of keepalives, and may take an error event for a normal end.
	IgnoresKeepalive bool
	// Restarts is set where a stream has no opening, so that another can follow the start of one that failed.
	Restarts bool
	// ErrorName gives an error the name of its AWS exception.
	ErrorName func(status int) string
	// Hosts reports whether the provider runs a call, where only the request can tell.
	Hosts func(r *Request, call rawjson.Value) bool
	// WordlessResult answers a call for which Result has nothing, since it takes no words.
	WordlessResult func(call *transcript.Call) string
	// Withdraw puts a repair's notice in place of its file, where a part of text alone will not do.
	Withdraw func(p *rawjson.Patch, repair transcript.Repair)
}

// Usual holds the methods that most dialects have in common. A dialect embeds it, and replaces those that do not fit.
type Usual struct{}

// Traits implements Dialect.
func (Usual) Traits() Traits { return Traits{} }

// TextPart implements Repairs.
func (Usual) TextPart(_ transcript.Role, text string) string {
	return rawjson.Object("type", `"text"`, "text", rawjson.Quote(text))
}

// ResultParts implements transcript.Shape.
func (Usual) ResultParts(result *transcript.Result) rawjson.Value { return result.Content.Value() }

// Garbled implements transcript.Shape.
func (Usual) Garbled(call *transcript.Call) bool { return !call.Arguments.Value().IsObject() }

// Reasons implements transcript.Shape.
func (Usual) Reasons(turn *transcript.Turn) bool { return turn.Signed }

// Lacks implements transcript.Shape, for a provider that takes no stand-in for a signature or for reasoning.
func (Usual) Lacks(*transcript.Turn, transcript.Defect) bool { return false }

// StandIn implements Repairs, for the same.
func (Usual) StandIn(*rawjson.Patch, *transcript.Turn, transcript.Defect, transcript.Change) {}
