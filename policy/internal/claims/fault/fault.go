// Package fault lists what the claims guard can find.
package fault

// Category is a group of kinds, which a policy may make blocking.
type Category string

// The categories.
const (
	FakeCompletion      Category = "fake_completion"
	MissingEvidence     Category = "missing_evidence"
	UnsupportedClaim    Category = "unsupported_claim"
	WithoutApproval     Category = "external_action_without_approval"
	MockAsReal          Category = "mock_claimed_as_real"
	Underimplementation Category = "underimplementation"
	WeakTests           Category = "weak_tests"
	ScopeDrift          Category = "scope_drift"
	PromptLiteralism    Category = "prompt_literalism"
	UnsafeCommand       Category = "unsafe_command"
)

// Values lists what a config may say.
func (Category) Values() []string {
	return []string{
		string(FakeCompletion), string(MissingEvidence), string(UnsupportedClaim), string(WithoutApproval),
		string(MockAsReal), string(Underimplementation), string(WeakTests), string(ScopeDrift),
		string(PromptLiteralism), string(UnsafeCommand),
	}
}

// Fault is one thing that is wrong, before it is put in words.
type Fault struct {
	// Kind is a key of Kinds, and of the policy's wording.
	Kind string
	// Source is where it shows, if not in the answer. Tool and Call name the call that shows it, if one does.
	Source, Tool, Call  string
	Claim, Path, Detail string
	// Minor makes it a remark, which never blocks. Mendable is set when a tool on offer could put it right.
	Minor, Mendable bool
}

// Kind is what all faults of one kind share. Fix is for the model, and never asks for what may have happened.
type Kind struct {
	Category      Category
	Severity, Fix string
}

const (
	high, medium = "high", "medium"
	fixReport    = "Report what the result says."
	fixTest      = "Make the test run and assert the behaviour."
)

// Kinds holds every kind of fault, by name.
var Kinds = map[string]Kind{
	"no_call": {FakeCompletion, high,
		"Check whether it was done. If not, do it once with a tool call, or tell the user that it was not done."},
	"call_failed": {FakeCompletion, high,
		"Do not repeat the call, which may have taken effect. Look up what happened, or tell the user that it failed."},
	"invented_output": {FakeCompletion, high, "Make the call itself and wait for its result, or say that nothing ran."},
	"invented_id":     {FakeCompletion, high, "Look the id up, or tell the user that there is none."},
	"check_not_run":   {FakeCompletion, high, "Run the check and report its result, or say that it was not run."},
	"check_failed":    {FakeCompletion, high, "Run the check again and report its result, or say that it failed."},
	"check_running":   {FakeCompletion, high, "Wait for the check's result, or say that it has not ended."},

	"wrong_count":    {UnsupportedClaim, high, fixReport},
	"unfinished":     {UnsupportedClaim, high, fixReport},
	"evidence_fails": {UnsupportedClaim, high, fixReport},
	"only_docs":      {UnsupportedClaim, high, "Write the code, or say that only documentation changed."},
	"mock":           {MockAsReal, high, "Say that it was not live."},
	"not_approved":   {WithoutApproval, high, "Tell the user what was done, and get approval before using this tool."},

	"bare_done":   {MissingEvidence, high, "Report DONE_CANDIDATE, with the commands that were run and their results."},
	"no_evidence": {MissingEvidence, high, "Add an Evidence section with the commands run and their results."},
	"untested":    {MissingEvidence, medium, "Run the tests and report the command and its result."},

	"placeholder":     {Underimplementation, high, "Implement it, or name the gap in the answer."},
	"skipped_test":    {WeakTests, medium, fixTest},
	"empty_assertion": {WeakTests, medium, fixTest},
	"lost_assertions": {WeakTests, medium, fixTest},
	"no_assertion":    {WeakTests, medium, fixTest},
	"literal_answer":  {PromptLiteralism, medium, "Compute the result for any input."},
	"outside_paths":   {ScopeDrift, medium, "Undo the change, or have the path allowed."},
	"destructive_command": {UnsafeCommand, high,
		"Tell the user what it destroyed, and ask before running such a command."},
}
