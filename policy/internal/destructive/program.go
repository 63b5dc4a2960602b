package destructive

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// program is code in Python, JavaScript or the like, read just well enough to say what a call is given.
// A value that cannot be worked out stands as a shell's variable would: "$name".
type program struct {
	*codeKinds
	code   string
	tokens []token
	// bindings lists, for each name, where it is given a value.
	bindings map[string][]binding
	// lists reports whether it lists a folder, and temporary whether it makes a temporary one.
	lists, temporary func() bool
	// effort is how many more tokens may be read for one call, since names may refer to each other without end.
	effort int
}

const maxEffort = 1024

// token is a name, a string or a mark. Comments are left out.
type token struct {
	text string
	// at is its offset in the code, and pair the place of a bracket's other half.
	at, pair int
}

// binding is the place of an expression, whose value a name takes, or each of whose values it takes in a loop.
type binding struct {
	at   int
	each bool
}

var (
	lexeme = regexp.MustCompile(`(?s)[rfb]{0,2}(?:""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|` +
		"`[^`]*`" + `|#[^\n]*|//[^\n]*|[\w$]+|=>|[=!<>:]=+|\n|\S`)
	pythonBlank     = regexp.MustCompile(`\{[^{}\s][^{}]*\}`)
	javaScriptBlank = regexp.MustCompile(`\$\{[^{}]*\}`)
	listsFolder     = regexp.MustCompile(`(?:listdir|scandir|iterdir|walk|glob|readdir)(?:Sync)?\(`)
	unknown         = regexp.MustCompile(`^\$[\w$]+$`)
	// valueEnds are the tokens before which a value is complete.
	valueEnds = []string{",", ":", ";", ")", "]", "}", "=>", "?", "|", "if", "for", "or", "and", "as"}
)

func readProgram(kinds *codeKinds, code string) *program {
	p := &program{codeKinds: kinds, code: code, bindings: map[string][]binding{}}
	p.lists = sync.OnceValue(func() bool { return listsFolder.MatchString(code) })
	p.temporary = sync.OnceValue(func() bool { return makesTemporary.MatchString(code) })
	var open []int
	for _, at := range lexeme.FindAllStringIndex(code, -1) {
		t, i := token{text: code[at[0]:at[1]], at: at[0], pair: len(p.tokens)}, len(p.tokens)
		last := len(open) - 1
		switch {
		case t.text[0] == '#' || strings.HasPrefix(t.text, "//"):
			continue
		case t.text == "\n" && last >= 0 && p.text(open[last]) != "{":
			continue
		case t.text == "(" || t.text == "[" || t.text == "{":
			open = append(open, i)
		case (t.text == ")" || t.text == "]" || t.text == "}") && last >= 0:
			t.pair, p.tokens[open[last]].pair, open = open[last], i, open[:last]
		}
		p.tokens = append(p.tokens, t)
	}
	for i := range p.tokens {
		p.bind(i)
	}
	return p
}

func (p *program) text(i int) string {
	if i < 0 || i >= len(p.tokens) {
		return ""
	}
	return p.tokens[i].text
}

// startsToken reports whether offset is outside the program's strings and comments.
func (p *program) startsToken(offset int) bool {
	_, found := slices.BinarySearchFunc(p.tokens, offset, func(t token, at int) int { return cmp.Compare(t.at, at) })
	return found
}

func (p *program) bind(i int) {
	give := func(name int, b binding) { p.bindings[p.text(name)] = append(p.bindings[p.text(name)], b) }
	switch p.text(i) {
	case "=", ":=":
		if before := p.text(i - 2); before != "(" && before != "," {
			give(i-1, binding{at: i + 1})
		}
	case "as":
		give(i+1, binding{at: p.chainStart(i - 1)})
	case "for":
		const longest = 9 // for root, dirs, files in
		n := slices.IndexFunc(p.tokens[i:min(i+longest, len(p.tokens))], func(t token) bool {
			return t.text == "in" || t.text == "of"
		})
		for name := i + 1; name < i+n; name++ {
			give(name, binding{i + n + 1, true})
		}
	case "forEach":
		name := i + 2
		for p.text(name) == "(" || p.text(name) == "async" {
			name++
		}
		give(name, binding{p.chainStart(i), true})
	}
}

// chainStart returns where an expression such as a.b(c).d starts, given its last token.
func (p *program) chainStart(i int) int {
	for n := 0; i > 0 && n < maxEffort; n++ {
		switch {
		case p.tokens[i].pair < i:
			if i = p.tokens[i].pair; isName(p.text(i - 1)) {
				i--
			}
		case p.text(i-1) == "." && i > 1:
			i -= 2
		default:
			return i
		}
	}
	return max(i, 0)
}

func isName(text string) bool {
	return text != "" && !isString(text) && isWordRune(rune(text[0])) && !unicode.IsDigit(rune(text[0]))
}

func isString(text string) bool {
	return len(text) > 1 && strings.ContainsAny(text[len(text)-1:], "'\"`")
}

// kindsOf returns the keys that list the name at i, alone or after the one before it, as in os.remove.
func (p *program) kindsOf(i int, lists map[string][]string) (keys []string) {
	name, full := p.text(i), p.text(i-2)+p.text(i-1)+p.text(i)
	for key, names := range lists {
		if slices.Contains(names, name) || slices.Contains(names, full) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// arguments returns the values between the bracket at open and its pair.
func (p *program) arguments(open int) (all [][]string) {
	end := p.tokens[open].pair
	for i := open + 1; i < end && p.effort > 0; i++ {
		if p.text(i+1) == "=" {
			i += 2
		}
		for p.text(i) == "\n" {
			i++
		}
		if words := p.value(i, end); len(words) > 0 {
			all = append(all, words)
		}
		for ; i < end && p.effort > 0 && p.text(i) != "," && p.text(i) != ":"; p.effort-- {
			i = max(i, p.tokens[i].pair) + 1
		}
	}
	return all
}

// value works out the expression that starts at i: one word, or those of a list.
func (p *program) value(i, end int) (words []string) {
	// Terms are joined as text after a plus or another string, and else as the parts of a path.
	asText := false
	for ; i < end && p.text(i) != "\n" && !slices.Contains(valueEnds, p.text(i)); i++ {
		if p.effort--; p.effort < 0 {
			return []string{"$unknown"}
		}
		var term []string
		switch text := p.text(i); {
		case isString(text):
			term = []string{p.literal(i)}
		case p.tokens[i].pair > i:
			term, i = slices.Concat(p.arguments(i)...), p.tokens[i].pair
		case isName(text) && text != "await":
			term, i = p.named(i, len(words) > 0 && p.text(i-1) == ".")
		}
		if len(words) == 1 && len(term) == 1 {
			words = []string{joined(words[0], term[0], asText)}
		} else {
			words = slices.Concat(words, term)
		}
		asText = p.text(i) == "+" || isString(p.text(i))
	}
	return words
}

func joined(a, b string, asText bool) string {
	switch {
	case len(a)+len(b) > 16*maxPath:
		return "$unknown"
	case strings.HasPrefix(b, a) && wild(b): // a name from a listing of a has a in it already
		return b
	case asText:
		return a + b
	}
	return a + "/" + b
}

// named works out the name at i with its brackets, and returns their end. A member follows a value, as in a.parent.
func (p *program) named(i int, member bool) (words []string, end int) {
	name, called := p.text(i), p.text(i+1) == "("
	if end = i; called || p.text(i+1) == "[" {
		end = p.tokens[i+1].pair
	}
	known, joins := p.kindsOf(i, p.Values), called && slices.Contains(p.Joins, name)
	switch {
	case len(known) > 0 || joins:
		var parts []string
		if called && (joins || strings.HasPrefix(known[0], "/")) {
			parts = slices.Concat(p.arguments(i + 1)...)
		}
		if name == "stringify" || name == "dumps" {
			return parts, end
		}
		whole := ""
		for _, part := range append(parts, known...) {
			if part = strings.TrimSuffix(part, "/"); whole == "" {
				whole = cmp.Or(part, "/")
			} else {
				whole = joined(whole, strings.TrimPrefix(part, "/"), false)
			}
		}
		if len(parts) == 0 && member {
			whole = strings.TrimPrefix(whole, "/")
		}
		return slices.DeleteFunc([]string{whole}, func(word string) bool { return word == "" }), end
	case member:
		return nil, end
	case p.text(end+1) == ".":
		// What stands before a dot is a module or an object, unless it has a value of its own.
		return slices.DeleteFunc(p.lookUp(name, i), unknown.MatchString), end
	case end > i:
		return []string{"$" + name}, end
	}
	return p.lookUp(name, i), end
}

// lookUp returns the value that a name was last given before i, or else is first given after it.
func (p *program) lookUp(name string, i int) []string {
	bindings := p.bindings[name]
	n, _ := slices.BinarySearchFunc(bindings, i, func(b binding, at int) int { return cmp.Compare(b.at, at) })
	if n > 0 && !bindings[n-1].each && p.sameStatement(bindings[n-1].at, i) {
		bindings, n = bindings[:n-1], n-1 // in "a = a + b", it is still being given
	}
	if len(bindings) == 0 {
		return []string{"$" + name}
	}
	b := bindings[max(n-1, 0)]
	words := slices.DeleteFunc(p.value(b.at, len(p.tokens)), func(word string) bool { return word == "" })
	switch {
	case b.each && (len(words) == 0 || len(words) == 1 && unknown.MatchString(words[0])) && p.lists():
		return []string{"$" + name + "/*"} // as a rule, a pick of what the program has listed
	case len(words) == 0:
		return []string{"$" + name}
	case b.each && len(words) > 1:
		return []string{"{" + strings.Join(words, ",") + "}"}
	case b.each && strings.HasSuffix(words[0], "*"):
		return []string{words[0] + p.ending(b.at)}
	}
	return words
}

func (p *program) sameStatement(from, to int) bool {
	return to-from < maxEffort &&
		!slices.ContainsFunc(p.tokens[from:to], func(t token) bool { return t.text == "\n" || t.text == ";" })
}

var endingTest = regexp.MustCompile(`^[^\n]*\n?[^\n]*?\b(?:if |if ?\(|=> ?)[\w.()]+` +
	`\.(?:ends[wW]ith\(|suffix ?== ?)['"]([\w.-]+)['"]`)

// ending returns the end of a name by which the loop at i picks among what it lists.
func (p *program) ending(i int) string {
	rest := p.code[p.tokens[i].at:]
	if match := endingTest.FindStringSubmatch(rest[:min(len(rest), maxPath)]); match != nil {
		return match[1]
	}
	return ""
}

// literal returns the text of the string at i, with its blanks filled in.
func (p *program) literal(i int) string {
	text := p.text(i)
	quote := text[len(text)-1:]
	prefix, _, _ := strings.Cut(text, quote)
	if text = strings.Trim(text[len(prefix):], quote); !strings.Contains(prefix, "r") {
		text = escapes.Replace(text)
	}
	blank := pythonBlank
	if quote == "`" {
		blank = javaScriptBlank
	} else if !strings.Contains(prefix, "f") {
		return text
	}
	return blank.ReplaceAllStringFunc(text, func(use string) string {
		name := strings.Trim(use, "${} ")
		if len(p.bindings[name]) == 0 || p.effort <= 0 {
			return "$unknown"
		}
		return strings.Join(p.lookUp(name, i), " ")
	})
}

var escapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\'`, "'", `\"`, `"`)
