package guard

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Mender decides what to do about a request that upstream has refused.
type Mender interface {
	// MayMend reports, before the reply has come, whether a refusal of r could
	// be mended. If so, a stream's opening events wait for its first content.
	MayMend(r *Request) bool
	// Mend returns the next step, given the trials that its steps so far have led to.
	Mend(r *Request, refusal Refusal, trials []Trial) Step
}

// Foreseer is a Mender that knows some refusals in advance.
type Foreseer interface {
	// Foresee returns edits to send r with from the start, or nil.
	Foresee(r *Request) *Retry
}

// Flattener is a Mender that knows how its runtime writes a history as one text, to have it summarised.
type Flattener interface {
	// FlattenedResults returns the places of the results in such a request, oldest first.
	FlattenedResults(r *Request) []transcript.Cut
}

// MayBeFlattened reports whether r has the shape of a history that is written as one text.
func (r *Request) MayBeFlattened() bool { return (r.Side || len(r.Tools) == 0) && r.AfterModel() == 0 }

// MayQuote reports whether r's words speak of a tool or a result at all, as those that quote one do.
func (r *Request) MayQuote() bool {
	return slices.ContainsFunc(r.Turns, func(turn transcript.Turn) bool {
		text := turn.Text.Raw()
		return (turn.Role == transcript.User || r.MayBeFlattened()) && slices.ContainsFunc(
			[]string{"Tool", "tool", "TOOL", "unction", "bservation", "esult"},
			func(word string) bool { return strings.Contains(text, word) },
		)
	})
}

// Refusal is upstream's no: an error, an error inside a stream, or a block under a 200.
type Refusal struct {
	Status int
	Body   string
	// Block is the signature that matched, if one did.
	Block block.Verdict
	// AnswerWaits is set inside a round, where a held answer takes the place of any failure.
	AnswerWaits bool
}

// Recoverable reports whether the refusal is a block that other input might not meet.
func (r *Refusal) Recoverable() bool { return r.Block.Action == block.Recover }

// formError matches the codes by which an error inside a stream stands for a 400, a 413 or a 422.
var formError = regexp.MustCompile(`(?i)^(400|413|422)$|invalid|validation|` +
	`bad.?request|too.(large|long)|context.length`)

// aboutForm matches the words with which some servers refuse a request's form under a 404 or a 500.
var aboutForm = regexp.MustCompile(`(?i)jinja exception|roles? must alternate|unexpected (message )?role|` +
	`system message must|no user query|pars\w+.{0,30}arguments|tool.?call.?ids?\b.{0,40}(must|should)|` +
	`image input|(not|n't) support\w*.{0,20}(image|vision)|not a multi.?modal|not persisted|item with id\W+rs_|` +
	`schema conversion|surrogate`)

// Codes returns the error's codes and types.
func (r *Refusal) Codes() (codes []string) {
	for _, path := range []string{
		"error.code", "error.type", "error.status", "response.error.code", "code", "__type", "status",
	} {
		codes = append(codes, gjson.Get(r.Body, path).String())
	}
	return codes
}

// Invalid reports whether the request was refused for its form, and not for its content.
func (r *Refusal) Invalid() bool {
	switch {
	case r.Recoverable() || r.Block.Action == block.Final:
		return false
	case r.Status == http.StatusOK:
		return slices.ContainsFunc(r.Codes(), formError.MatchString) || aboutForm.MatchString(r.Body)
	case r.Status == http.StatusNotFound || r.Status == http.StatusInternalServerError:
		return aboutForm.MatchString(r.Body)
	}
	return r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge ||
		r.Status == http.StatusUnprocessableEntity
}

// AboutSize matches the many ways in which providers say that a request is too large.
var AboutSize = regexp.MustCompile(`(?i)too[ _](long|large|big)|too[ _]many[ _](\w+[ _]){0,2}(tokens|bytes)|` +
	`context.(length|window|size|limit)|maximum (context|prompt|length)|token limit|reduce the length|` +
	`range of input length|(token|length|size|input|prompt|payload).{0,60}exceed|` +
	`exceed.{0,60}(token|length|size|bytes)|tokens\W+must be <=|length less than`)

// TooLong reports whether the refusal is one that makes a runtime compact its history.
func (r *Refusal) TooLong() bool {
	return r.Status == http.StatusRequestEntityTooLarge || AboutSize.MatchString(r.Body)
}

// Passing reports whether the refusal's cause may be gone in a moment.
func (r *Refusal) Passing() bool {
	return r.Block.Action == "" && !r.Invalid() &&
		(r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError)
}

// Step is what a Mender wants next. With no Probes and no Retry, the first refusal is passed on.
type Step struct {
	Events []audit.Event
	// Would is audited in Shadow, in place of the step.
	Would []audit.Event
	// Probes are each sent to the provider by themselves.
	Probes [][]*transcript.Result
	Retry  *Retry
	// GiveUp says why a block stands, though something was tried against it.
	GiveUp audit.Reason
	// Explained is set with GiveUp if the conversation's own words are the cause, so that others need no pause.
	Explained bool
	// Present names the tools whose results the request holds, for the audit of a block that stands.
	Present []audit.Result
	// Facts are stored with GiveUp.
	Facts []fact.Fact
}

// Retry is the request again, with other edits.
type Retry struct {
	Edits transcript.Edits
	// Before is audited as the retry is sent.
	Before []audit.Event
	// If it gets through, the edits and Facts are stored, Events are audited, and Action is reported.
	Facts  []fact.Fact
	Events []audit.Event
	Action string
	// Copies are stored for the whole tenant, so that the same results are known in a summary request.
	Copies []fact.Fact
	// Provisional edits serve this request alone, since nothing has proved that a later one needs them.
	Provisional bool
	// Again is set where the request is sent again as it was, to tell a passing error from a lasting one.
	Again bool
}

// Trial is a probe or a retry that has been made, and did not end the mending.
type Trial struct {
	Probe []*transcript.Result
	Retry *Retry
	// Refusal is nil for a probe that passed. With no block in it, the probe has shown nothing.
	Refusal *Refusal
}

// Describe names results for an audit event, without quoting them.
func Describe(results ...*transcript.Result) []audit.Result {
	described := make([]audit.Result, len(results))
	for i, r := range results {
		described[i] = audit.Result{
			Tool:   strings.Clone(r.Tool),
			CallID: strings.Clone(r.CallID),
			Bytes:  len(r.Content.Raw()),
		}
	}
	return described
}
