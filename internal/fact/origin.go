package fact

// Origin says what a request shows of the other ids that its conversation has had. Erasure follows it.
type Origin struct {
	// Derived is set if the runtime gave the conversation no id, so that its id rests on how it begins.
	Derived bool `json:"derived,omitempty"`
	// Earlier are the keys that it had before, such as the one until its first call.
	Earlier []Key `json:"earlier,omitempty"`
	// Resumed is set if a derived id rests on a summary or a window, and so not on the true beginning.
	Resumed bool `json:"resumed,omitempty"`
}
