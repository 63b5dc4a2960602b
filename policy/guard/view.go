package guard

import "encoding/json"

// View is a request, in no provider's form. It is plain data: a guard may keep it, but must not change it.
type View struct {
	Model string `json:"model"`
	// Tools are those that the model may call.
	Tools []string `json:"tools"`
	Turns []Turn   `json:"turns"`
	// Start is the index of the first turn since the user last spoke.
	Start int `json:"start"`
	// Partial is set when some history is out of sight: summarised, or kept by the provider.
	Partial bool `json:"partial"`
	// Prose is set when a person will read the answer, and it may be any text.
	Prose bool `json:"prose"`
}

// Role says who wrote a turn.
type Role string

// The roles. A tool's result is part of its Call.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Turn is one message.
type Turn struct {
	Role Role `json:"role"`
	// Text leaves out what the runtime has added to a user's words.
	Text  string `json:"text"`
	Calls []Call `json:"calls,omitempty"`
}

// Call is one use of a tool. A call to a wrapper stands as the calls inside it, which share its ID.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Args is JSON: an object, or a string if the model wrote anything else.
	Args json.RawMessage `json:"args"`
	// Result is nil until the call is answered.
	Result *Result `json:"result,omitempty"`
}

// Result is what a tool returned.
type Result struct {
	Text string `json:"text"`
	// Failed is set if the result shows that the call did not work.
	Failed bool `json:"failed"`
}

// Reply is the model's reply: an answer, or calls with any text beside them.
type Reply struct {
	Text  string `json:"text"`
	Calls []Call `json:"calls"`
}
