package transcript

import "github.com/turnguard/turnguard/internal/rawjson"

// Fault is what went wrong with a stream, beside what upstream said.
type Fault uint8

// The faults.
const (
	// Stalled is a stream that went too long without an event.
	Stalled Fault = iota + 1
	// Repeating is a stream that was ended because the model said one thing over and over.
	Repeating
	// Dropped is a stream whose connection failed before the reply's end.
	Dropped
	// Unended is a stream that upstream closed in good order, but with no word that the reply had ended.
	Unended
)

// Toolbox is what a request declares of its tools, whichever of them the reply may call.
type Toolbox struct {
	// Schemas holds the schema of each tool's arguments. It is absent for a tool that has none, or several.
	Schemas map[string]rawjson.Value
	// Open is set where there may be tools that the request does not name: deferred, hosted or stored ones.
	Open bool
}
