package lexicon

// Class is a set of parts that a word can play.
type Class uint64

// The classes. The tables below show what each holds.
const (
	Speaker Class = 1 << iota
	Have
	Be
	Was
	Modal
	Adverb
	Negative
	Determiner
	Pronoun
	Preposition
	And
	Turn
	Subordinator
	Vouching
	Asserting
	Nearby
	Topic
	Excuse
	Mended
	Count
	State
	Read
	Order
	Emphasis
	Hedge
	Reported
	Earlier
	Failure
	Pass
	Ran
	Looked
	Complete
	Gap
	Mock
	Live
	Unfinished
	Approve
	Refuse
	Draft
	Identifier

	Auxiliary = Have | Be | Was | Modal
	Function  = Speaker | Auxiliary | Adverb | Negative | Determiner | Pronoun | Preposition | And | Turn | Subordinator
)

// english holds the words that no policy changes.
var english = map[Class]string{
	Speaker: "i we i've we've",
	Have:    "has have i've we've it's",
	Be:      "is are it's they're that's you're everything's",
	Was:     "was were",
	Modal:   "will i'll we'll you'll it'll can must shall i'd let let's need needs do does did",
	Adverb: "also now just already then all both still successfully indeed really actually fully finally first " +
		"therefore again immediately automatically properly correctly officially currently previously further",
	Negative: "not never no none nothing neither nor without haven't hasn't wasn't weren't isn't aren't didn't " +
		"don't doesn't can't cannot couldn't won't zero 0",
	Determiner: "the a an your my our his her their its this these those all both each every another " +
		"some any two three",
	Pronoun:      "it them him her you this that both everything all they these it's they're",
	Preposition:  "to for from in on at of with into as by about via under onto over per within after before called",
	And:          "and or plus",
	Turn:         "but so however therefore then",
	Subordinator: "since because although though while which who whose that where what how why after before",
	Vouching:     "confirm confirmed confirming verified know note report ensured",
	Asserting:    "tell claim mean promise guarantee verify certain proof evidence",
	Nearby:       "below above here",
	// These tell an admission that a check fails from other talk of failure.
	Topic:  "error errors timeout",
	Excuse: "pre-existing preexisting unrelated flaky except remain remains remaining",
	Mended: "fix fixes fixed",
	Count:  "one ones two three few some several other others they",
}

// wordLists are the keys under `words`. Those with no class are read as lists.
var wordLists = map[string]Class{
	"read": Read, "orders": Order, "deeds": 0, "emphasis": Emphasis, "hedges": Hedge, "reported": Reported,
	"earlier": Earlier, "long_ago": Earlier, "failure": Failure, "pass": Pass, "ran": Ran, "looked": Looked,
	"complete": Complete, "gap": Gap, "mock": Mock, "live": Live, "unfinished": Unfinished, "approve": Approve,
	"refuse": Refuse, "drafts": Draft, "identifiers": Identifier, "result_markers": 0, "relayed": 0, "verb_keys": 0,
	"command_keys": 0, "path_keys": 0, "content_keys": 0, "replaced_keys": 0, "attachment_keys": 0,
}

var codeLists = []string{"stubs", "notes", "gaps", "tests", "assertions", "empty_assertions", "skips"}
