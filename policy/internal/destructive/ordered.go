package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

// maxOrder is the longest message that can be an order. A longer one has more in it than can be vouched for.
const maxOrder = 500

// The grammar of an order. All of a message must fit it, so a question, a warning, a report and pasted text are none.
// It is matched against words in lower case with one space after each, where § stands for the command or the path.
const (
	courtesy = `(?:please|pls|ok|okay|yes|yeah|sure|now|just|so|then|first|go ahead(?: and)?|thanks|thank you|` +
		`let's|you (?:can|may)|i (?:want|need) you to) `
	dismissal = `(?:i|we) (?:don't|do not|no longer) (?:need|want|care about) ` +
		`(?:it|them|(?:my|the|those|these) (?:local )?(?:changes|edits|data|files))(?: any ?more)? `
	aside = `(?:` + courtesy + `|` + dismissal + `|[,.!;] )*`
	// clause is a few more words, in which doubt must find nothing.
	clause = `(?:[^ ,.!;:?"]\S* ){1,12}`
	// errand is a clause that opens with a verb of work, so that it is neither a remark nor in another language.
	errand = `(?:run|re-?run|git|npm|pnpm|yarn|make|cd|pull|push|fetch|check ?out|switch|merge|rebase|commit|(?:re)?build|` +
		`(?:re)?install|(?:re)?start|(?:re)?create|(?:re)?generate|seed|migrate|deploy|(?:re)?try|test|fix|update|sync|` +
		`continue|get|go|clean|clear|reset|discard|drop|delete|remove|undo|throw|wipe|free) (?:` + clause + `)?`
	further = `(?:(?:, )?(?:and |then |to |&& )+` + errand + `)*`
	ending  = `(?:(?:here|again|for me) )?` + further + aside + `$`
	// filler stands around a name, and is never one.
	filler = `(?:the|all|old|whole|entire|my|our|folders?|director(?:y|ies)|dirs?|files?) `
	item   = `(?:` + filler + `)*[^ ,.!;:?]\S* (?:` + filler + `)?`
)

var (
	runOrder = regexp.MustCompile(`^` + aside + `(?:(?:run|execute|do a) (?:a |the command |(?:git|cd) ` + clause +
		`(?:, )?(?:and |then |&& )+(?:run )?)?§ ` + ending + `|§ (?:[.!] )?(?:please )?$)`)
	removeOrder = regexp.MustCompile(`^` + aside + `(?:delete|remove|wipe|erase|get rid of|(empty|clear out)) ` +
		`((?:everything|all (?:the )?files) (?:in|inside|under) )?` +
		`(` + item + `(?:(?:, |and |, and )` + item + `)*)` + further + aside + `$`)
	fillers    = regexp.MustCompile(`(?:^| )(?:` + filler + `)+`)
	blockOrder = regexp.MustCompile(`^` + aside +
		`(?:(?:run|execute) (?:this |these |the following )?(?:commands? )?(?:[:.] )?)?$`)
	fenced = regexp.MustCompile("(?s)^(.*?)```[a-z]*\r?\n([^`]*)```\\s*$")
	// doubt matches what makes a clause a ban, a condition, a report or a request for text.
	doubt = regexp.MustCompile(`n't\b|\b(?:not|dont|never|no|nothing|nobody|without|avoid|instead|rather|` +
		`except|but|only|if|whether|unless|when|whenever|once|after|before|until|later|tomorrow|wait|ask|check|confirm|` +
		`sure|is|are|was|were|will|would|should|means?|says?|said|translate|explain|` +
		`summari[sz]e|lose|lost|from|anything|dry|pretend|keep|leave|save|stash|back ?up|preserve)\b`)

	// These two lose nothing that cannot be had again, so a sentence is enough where the others take the whole message.
	skipOrder = regexp.MustCompile(`(?:^|[,.!;] |and )` + aside + `(?:you (?:can|may) )?` +
		`(?:(?:skip|bypass|ignore) (?:\S+ ){0,3}(?:hooks?|checks?|lint\w*|pre-\w+)|` +
		`(?:use|pass|commit|push|run) (?:\S+ ){0,3}--no-verify) `)
	rewriteOrder = regexp.MustCompile(`(?:^|[,.!;] |and )` + aside +
		`(?:rewrite|overwrite|replace|regenerate|recreate) |from scratch`)
	ban = regexp.MustCompile(`n't\b|\b(?:not|dont|never|without|avoid)\b|\?`)

	// confirmation matches the options that only keep a program from asking.
	confirmation = regexp.MustCompile(`^--?(?:y|yes|q|quiet|no-?input|no-interaction|auto-approve)$`)
)

// Order is a user's message, ready to be compared with commands.
type Order struct {
	message string
	words   []string
}

// ReadOrder reads the user's own words.
func ReadOrder(message string) Order {
	if len(message) > maxOrder || strings.Contains(message, "§") {
		return Order{}
	}
	message = strings.Trim(message, "\ufeff \t\r\n")
	return Order{message, wordsOf(message)}
}

// wordsOf splits text into words and marks. The end of a line ends a sentence, and quotes within a text are dropped.
func wordsOf(text string) (words []string) {
	if strings.IndexAny(text, `"'“‘>`) == 0 {
		words = append(words, `"`)
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "’", "'")) {
		for word := range strings.FieldsSeq(line) {
			words = append(words, splitMarks(word)...)
		}
		if strings.HasSuffix(line, "\n") {
			words = append(words, ".")
		}
	}
	return words
}

func splitMarks(word string) (words []string) {
	const quotes = "`\"'“”‘"
	word = strings.TrimLeft(word, quotes)
	bare := strings.TrimRight(word, quotes+".,;:!?")
	if bare == "" && strings.HasPrefix(word, ".") {
		bare = "."
	}
	switch {
	case bare == ".":
		words = []string{"<here>"}
	case bare != "" && !confirmation.MatchString(bare):
		words = []string{plainWord(bare)}
	}
	for _, mark := range word[len(bare):] {
		if !strings.ContainsRune(quotes, mark) {
			words = append(words, string(mark))
		}
	}
	return words
}

// plainWord spells alike what means the same: -fr and -rf, ./src/ and src.
func plainWord(word string) string {
	if cluster.MatchString(word) {
		letters := []byte(word)
		slices.Sort(letters)
		return string(letters)
	}
	return path.Clean(strings.ToLower(strings.ReplaceAll(word, `\`, "/")))
}

func spaced(words []string) string { return strings.Join(words, " ") + " " }

// Covers reports whether the message tells the agent to do just what f found. Any doubt is a no,
// which costs the user one question.
func (o Order) Covers(f Finding) bool {
	text := spaced(o.words)
	switch {
	case f.Rule == unread.Rule:
		named := strings.Contains(text, strings.ToLower(path.Base(f.paths[0])))
		return named && rewriteOrder.MatchString(text) && !ban.MatchString(text)
	case f.skips && skipOrder.MatchString(text) && !ban.MatchString(text):
		return true
	case len(f.Words) == 0 || len(o.words) == 0 || f.elsewhere:
		return false
	}
	command := commandWords(f.Words)
	if o.spells(command) || o.removes(f) || o.describes(command) {
		return true
	}
	return !f.forced && o.spells(slices.DeleteFunc(command, func(word string) bool { return word == "--force" }))
}

func commandWords(args []string) []string {
	return wordsOf(programName(args[0]) + " " + strings.Join(args[1:], " "))
}

// spells reports whether the message is "run COMMAND", or "run this" and a block that holds the command.
func (o Order) spells(command []string) bool {
	if parts := fenced.FindStringSubmatch(o.message); parts != nil {
		commands, _ := tools.ParseShell(parts[2])
		return blockOrder.MatchString(strings.TrimLeft(spaced(wordsOf(strings.TrimSpace(parts[1]))), " ")) &&
			slices.ContainsFunc(commands, func(c tools.Command) bool {
				words := commandWords(c.Args)
				return slices.Equal(words, command) || words[0] == "php" && slices.Equal(words[1:], command)
			})
	}
	text := " " + spaced(o.words)
	for _, launcher := range []string{" sudo", " npx", " php", " python", ""} {
		text = strings.ReplaceAll(text, launcher+" "+spaced(command), " § ")
	}
	return runOrder.MatchString(text[1:]) && !doubtful(text)
}

// removes reports whether the message says "delete the uploads folder" of each path, or "empty" of its contents.
func (o Order) removes(f Finding) bool {
	text := spaced(o.words)
	match := removeOrder.FindStringSubmatch(text)
	if match == nil || len(f.paths) == 0 {
		return false
	}
	named := strings.Fields(fillers.ReplaceAllLiteralString(match[3], " "))
	onlyContents := match[1]+match[2] != ""
	return !doubtful(text) && !slices.ContainsFunc(f.paths, func(name string) bool {
		within := strings.TrimPrefix(resolve("", name), f.start+"/")
		return onlyContents && name == unwild(name) || !slices.Contains(named, plainWord(unwild(name))) &&
			(f.start == "" || !slices.Contains(named, plainWord(unwild(within))))
	})
}

// paraphrase is a way to order a command in words. configs/gate-orders.yaml describes it.
type paraphrase struct {
	Says  *regexp.Regexp `yaml:"says"`
	Means string         `yaml:"means"`
}

// describes reports whether the message would be "run COMMAND" if a paraphrase in it were spelled out.
func (o Order) describes(command []string) bool {
	text := spaced(o.words)
	return slices.ContainsFunc(builtIn().Orders, func(p paraphrase) bool {
		at := p.Says.FindStringSubmatchIndex(text)
		if at == nil {
			return false
		}
		name := ""
		for i := 2; i < len(at); i += 2 {
			name += text[max(at[i], 0):max(at[i+1], 0)]
		}
		meaning := strings.ReplaceAll(p.Means, "NAME", regexp.QuoteMeta(name))
		means, _ := regexp.MatchString("^(?:"+meaning+") $", spaced(command))
		order := text[:at[0]] + "run §" + text[at[1]:]
		return means && runOrder.MatchString(order) && !doubtful(order)
	})
}

var asides = regexp.MustCompile(dismissal + `|^ ?sure `)

func doubtful(text string) bool { return doubt.MatchString(asides.ReplaceAllLiteralString(text, "")) }
