// Package block recognises a guardrail's block in an upstream reply.
package block

// Action is what a signature's match calls for.
type Action string

// The actions. The zero Action means that the reply is no block.
const (
	Recover Action = "recover"
	Final   Action = "final"
	// StripThinking is the provider's complaint that thinking is bound to another history.
	StripThinking Action = "strip_thinking"
)

// Signature describes one kind of block.
type Signature struct {
	Name   string `yaml:"name"`
	Action Action `yaml:"action"`
}

// Signatures are tried in order.
type Signatures []Signature

// Verdict is the signature that matched, or the zero Verdict.
type Verdict struct {
	Signature string
	Action    Action
}

// Reply is a decompressed reply, or the data of one event of a stream.
type Reply struct {
	Status int
	Body   string
	// Failed is set for an error status, and for a body or event that carries an error under a 200.
	Failed bool
}

// Match classes reply.
func (s Signatures) Match(Reply) Verdict { return Verdict{} }
