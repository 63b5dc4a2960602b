package repair

import (
	"regexp"

	"github.com/turnguard/turnguard/internal/guard"
)

// What a complaint may be about. These are topics and not sentences, because providers reword their errors.

func hint(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }

const (
	unknown  = `unknown|unrecogni[sz]ed|unexpected|extra|property\W+\w+\W+is unsupported`
	unwanted = `not (supported|permitted|allowed|accepted)|(not|n't) (support|accept|allow)|unsupported|` +
		`deprecated|` + unknown
	both     = `both|only one|together`
	anyID    = `(call|tool.?use|tool)\W?_?ids?\b|tool_calls\W+\d+\W+id\b|tool_use\W+ids?\b`
	anyLimit = `max(imum)?[ _]?(new|output|completion)?[ _]?tokens`
	media    = `image|vision|audio|video|multi.?modal|\bdocuments?\b|\bpdf`
)

// Topics that are none of repair's business.
var (
	// aboutContent keeps repair away from a filter that no signature knows.
	aboutContent = hint(`safety|unsafe|sensitive|polic(y|ies)|moderat|inappropriate|flagged|blocked|guardrail|` +
		`filter|prohibited|violat|harmful|\brisk`)
	aboutCaller = hint(`api.?key|credit|billing|quota|model.not.found|tool_use_failed`)
	aboutLoad   = hint(`concurren|rate.limit|overload|too many requests|temporar|try again later|capacity|timed?.?out`)
	// aboutSettings leaves the history alone, unless the complaint speaks of that too.
	aboutSettings = hint(`(unsupported|unknown|unrecognized|invalid) (request )?(parameter|argument supplied|model)|` +
		`budget.tokens|effort|temperature|top_[pk]|tool.choice|response.format|schema|\btools[.\[]\d|declarations`)
	aboutOneTool = hint(`\btools[.\[]\d`)
	aboutHistory = hint(`\b(messages|input|contents)\W{1,2}\d|\brole\b|` + anyID)
)

// Topics in the history.
var (
	aboutPairs = hint(`tool.?(use|result|call|output|message|response)|function.?(call|response)|call.?id|role\W+tool|` +
		`\bresults?\b.{0,60}\bcalls?\b`)
	aboutEmpty = hint(`empty|blank|whitespace|at least (one|1) (part|char|item)|too.short|` +
		`must (have|contain|include)|required oneof|content.{0,20}(required|missing|null)`)
	aboutArguments = hint(`argument|\bargs\b|json|dictionary|\.input\b|pars(e|ing)|unterminated|expecting|column \d`)
	aboutEncoding  = hint(`surrogate|utf.?8|unicode|(not |in)valid json|hex escape|encod`)
	aboutString    = hint(`(expected|must be|should be) a (valid )?string|of type string|untagged enum|single\W+text`)
	aboutObject    = hint(`argument|\bmap\b`)
	aboutNoContent = hint(`missing\W+(field|\w+ \w+)\W+(content|summary)\b|input\W+\d+\W+summary|` +
		`content\W+(is a required|field required)|content type\W+nil`)
	aboutSize  = guard.AboutSize
	aboutBytes = hint(`too.(large|big)|payload|bytes|\d ?[km]i?b\b|(request|body|file|image) size`)

	aboutReasoning = hint(`signature|thinking|reasoning|encrypted|thought|\brs_`)
	aboutSignature = hint(
		`(missing|requir|without).{0,40}thought.?signature|thought.?signature.{0,40}(missing|requir)`,
	)
	// aboutNoReasoning is from providers that want reasoning back but do not sign it.
	aboutNoReasoning = hint(`(thinking|reasoning).{0,80}(passed back|is missing|is required|field required)|` +
		`missing\W+(reasoning|thinking)`)
	aboutNotKept = hint(`not persisted`)

	aboutMedia        = hint(media + `|\bfile|(\b|_)media|mime|base64|pixel|\burl\b|download`)
	aboutDocumentName = hint(`document (file )?name|document\.name`)
	aboutFileCount    = hint(`(too (many|much)|number of|(at most|more than|up to|maximum of|contains) \d+) ` +
		`(` + media + `|media)|` +
		`(` + media + `)s? count`)
	aboutFileRole = hint(`(` + media + `).{0,40}(only.{0,40}\buser\b|\buser\b.{0,20}only)|` +
		`function_?response\W+parts\W+is not supported`)
	aboutFetching = hint(`fetch|download|expired|not found`)
	// aboutNoMedia is from a model that takes no file of some medium, and aboutFormat from one that may take others.
	aboutNoMedia = hint(`(not|n't|no endpoints found that) (support|accept)\w*[^.]{0,40}(` + media + `)|` +
		`(` + media + `)[^.]{0,40}(not|only) supported|unknown variant\W+image|not a multi.?modal|text.only`)
	aboutFormat = hint(`format|mime|(media|file|image).type|\burl\b|dimension|size`)

	aboutOrder = hint(`\broles?\b|alternat|consecutive|successive|system (message|prompt)|user (message|turn|query)|` +
		`prefill|model turn|same turn|call turn|(last|first|final) message|developer`)
	aboutDeveloper = hint(`developer`)
	aboutSystem    = hint(`system`)
	aboutTurns     = hint(`alternat|consecutive|successive|in a row|call turn`)
	aboutResultEnd = hint(`after (role|an?)\W+tool|role\W+tool\W+after|same turn|except for tool|ending with a model`)
	aboutStart     = hint(`no user|(start|begin)s? with|first (non.system )?(message|turn)|at least one user`)
	aboutEnd       = hint(`prefill|end(s|ing)? (with|on)|(last|final) (message|role|turn)`)

	aboutIDs       = hint(anyID)
	aboutRepeats   = hint(`unique|duplicate|repeat|already`)
	aboutIDForm    = hint(`must be|pattern|format|length|character|alphanumeric|invalid.{0,20}id\b`)
	aboutNine      = hint(`\b(9|nine)\b\.?(\s|$)`)
	aboutUnmatched = hint(`not found|without|no tool|respon`)
	aboutItemID    = hint(`input\W+\d+\W+id\b`)
	aboutTiedItem  = hint(`without its required\W+reasoning`)
	aboutName      = hint(`\bname\b`)
)

// Topics in the rest of a request.
var (
	aboutUnwanted = hint(unwanted + `|instead`)
	aboutSchema   = hint(`(tool|function).{0,120}(schema|parameters)|schema.{0,60}(tool|function)|input_?schema|` +
		`function_?declarations|\btools[.\[/]\d|schema conversion`)
	aboutItems    = hint(`\bitems\b`)
	aboutUnion    = hint(`(one|any|all)Of|top.level|type\W+object|missing properties`)
	aboutRefs     = hint(`\$ref|\$defs|definitions|reference`)
	aboutRequired = hint(`\brequired\b`)
	aboutTypes    = hint(`type (is not|should be) defined|must be an object|` +
		`(missing|without|specify|no) (the |a )?(schema )?\W?type\b`)
	aboutStrict = hint(`strict|required to be supplied`)

	aboutSameTools   = hint(`(tool|function).{0,40}(unique|duplicate|already defined)|duplicate.{0,20}(tool|function)`)
	aboutNoSchema    = hint(`parameters\W+(is )?(empty|required|missing|field required)|missing.{0,40}\bparameters\b`)
	aboutDescription = hint(`(tool|function).{0,40}description.{0,80}(length|long|short|empty|required)`)

	// aboutRefusedMember is from a provider that does not take some member, and aboutUnknown from one that never does.
	aboutRefusedMember = hint(unwanted + `|` + both + `|only \S+ is allowed|may only be`)
	aboutUnknown       = hint(unknown)
	aboutBoth          = hint(both)
	aboutCacheMarks    = hint(`maximum.{0,30}cache_control|cache_control.{0,60}(after|order)`)
	aboutBudget        = hint(`budget.tokens`)

	aboutLimit      = hint(anyLimit)
	aboutOutput     = hint(anyLimit + `|output|completion`)
	aboutPrompt     = hint(`context|\binputs?\b|prompt|messages`)
	aboutStop       = hint("[\"'`]stop[\"'`]|stop.?sequences|(parameter|argument)s?\\W+stop\\b|\\bstop (parameter|is)")
	aboutEmptyTools = hint(`\btools\b.{0,40}(empty|too short|at least)|(too short|empty).{0,20}\btools\b|` +
		`only allowed when\W+tools|not permitted.{0,20}"tools"`)
	aboutNoTools = hint("tool.?config.{0,40}(must be|required|missing)|(need|without|must define)\\W+tools\\b")
)
