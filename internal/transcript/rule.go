package transcript

import (
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Rule is a repair that has no one place. It is applied to the whole body after every other
// edit, so it also covers hidden turns, and the turns that later requests add.
type Rule struct {
	Name RuleName `json:"name"`
	// Of narrows the rule to a keyword, a parameter, or the digest of a tool's declaration.
	Of string `json:"of,omitempty"`
	// Limit is a length, or a number of tokens.
	Limit int `json:"limit,omitempty"`
	// From, if set, spares bodies of fewer bytes.
	From int `json:"from,omitempty"`
	// General is set where the model needs the rule in every conversation.
	General bool `json:"general,omitempty"`
}

// RuleName says what a Rule does. It is audited and stored.
type RuleName string

// The rules.
const (
	SystemRole  RuleName = "developer_as_system"
	OneSystem   RuleName = "one_system_message"
	MergeTurns  RuleName = "merge_neighbours"
	AfterResult RuleName = "model_after_result"
	UserFirst   RuleName = "user_first"
	UserLast    RuleName = "user_last"

	UniqueIDs RuleName = "unique_ids"
	PlainIDs  RuleName = "plain_ids"
	ShortIDs  RuleName = "short_ids"
	NineIDs   RuleName = "nine_character_ids"
	KimiIDs   RuleName = "numbered_ids"
	ItemIDs   RuleName = "drop_foreign_item_ids"

	UntieItems RuleName = "untie_items"
	// AwaitedResult answers a call that the provider keeps. Its Of is the call's type, a space, and its id.
	AwaitedResult RuleName = "awaited_result"
	// AwaitedCall puts a call in front of a result that the continued reply has none for. Its Of is the call's id.
	AwaitedCall RuleName = "awaited_call"

	LegalNames RuleName = "legal_names"

	JoinTexts       RuleName = "join_texts"
	BlankContent    RuleName = "blank_content"
	RecodeArguments RuleName = "recode_arguments"
	DocumentNames   RuleName = "document_names"
	FitCacheMarks   RuleName = "fit_cache_marks"
	// DropMember's Of is the Key of a Member.
	DropMember RuleName = "drop_member"

	UniqueTools     RuleName = "unique_tools"
	AddSchemas      RuleName = "add_schemas"
	FitDescriptions RuleName = "fit_descriptions"

	InlineRefs   RuleName = "inline_refs"
	ObjectAtTop  RuleName = "object_at_top"
	ArrayItems   RuleName = "array_items"
	DefinedOnly  RuleName = "require_only_defined"
	StateTypes   RuleName = "state_types"
	DropKeyword  RuleName = "drop_keyword"
	AsJSONSchema RuleName = "as_json_schema"
	NotStrict    RuleName = "not_strict"
	DropTool     RuleName = "drop_tool"

	RenameLimit  RuleName = "rename_limit"
	DropStop     RuleName = "drop_stop"
	NoEmptyTools RuleName = "no_empty_tools"
	DeclareTools RuleName = "declare_past_tools"
	LowerLimit   RuleName = "lower_limit"
	LowerBudget  RuleName = "lower_thinking_budget"

	WholeCharacters RuleName = "whole_characters"
	PadAnswers      RuleName = "pad_answers"
)

// Sent is a request as it goes upstream, with its edits.
type Sent interface {
	Body() rawjson.Value
	// Changes reports whether the repair's Rule would change the body.
	Changes(repair Repair) bool
	Declared() []Declared
	// Spare returns the members that the request can do without.
	Spare() []Member
	// OutputLimit returns the limit on the reply, and the part of it that is kept for thinking. Either may be 0.
	OutputLimit() (limit, thinking int)
}

// Declared is a tool that a request declares with a schema.
type Declared struct {
	Name string
	// Index is its place in its list, and Digest changes with its declaration.
	Index  int
	Digest string
}

// Member is one member of an object in a request.
type Member struct {
	// Place is the kind of object that holds it, and "" for a setting.
	Name, Place   string
	Holder, Value rawjson.Value
}

// Key is shared by the members of one name in one kind of object.
func (m Member) Key() string {
	return strings.TrimSpace(m.Name + " " + strings.TrimSuffix(m.Place, "."))
}
