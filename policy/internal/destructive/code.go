package destructive

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/tools"
)

// codeKinds says what the calls of a program do. configs/gate-code.yaml says what each list means.
type codeKinds struct {
	Calls  map[string][]string `yaml:"calls"`
	Values map[string][]string `yaml:"values"`
	Joins  []string            `yaml:"joins"`

	// byLastWord holds the names of Calls, with os.remove under "remove".
	byLastWord map[string][]string
}

// callsAny is a quick test that spares nearly every program a closer look.
func (k *codeKinds) callsAny(code string) bool {
	for before := range strings.SplitSeq(code, "(") {
		word := before[strings.LastIndexFunc(before, func(r rune) bool { return !isWordRune(r) })+1:]
		if slices.ContainsFunc(k.byLastWord[word], func(name string) bool { return strings.HasSuffix(before, name) }) {
			return true
		}
	}
	return false
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (k *codeKinds) index() {
	k.byLastWord = map[string][]string{}
	for _, names := range k.Calls {
		for _, name := range names {
			word := name[strings.LastIndexByte(name, '.')+1:]
			k.byLastWord[word] = append(k.byLastWord[word], name)
		}
	}
}

// program visits the calls in the code that c is given, each as the command that does the same.
func (w *walker) program(c *command, code string, depth int) {
	if !w.Code.callsAny(code) {
		return
	}
	p, inner := readProgram(&w.Code, code), *w
	inner.dirVia, inner.via, inner.former = nil, c.Via, nil
	database := &tools.Command{Args: []string{"sql"}}
	var statements []string
	calls, read := p.calls()
	for _, call := range calls {
		first, dir := call.words[0], inner.dir
		switch call.does {
		case "sql":
			if !unclear.MatchString(first) {
				statements = append(statements, first)
			}
		case "sqlite3":
			database.Args = []string{call.does, first}
		case "sh":
			if call.dir != "" {
				inner.dir = resolve(dir, call.dir)
			}
			inner.script(commandLine(call.words), depth)
			inner.dir = dir
		default:
			// An error ends a program, so all that follows a call can rely on it.
			inner.strict = true
			inner.command(&tools.Command{Args: append(strings.Fields(call.does), call.words...)}, depth)
			inner.strict, inner.settled = w.strict, math.MaxInt
		}
	}
	if database.Stdin = strings.Join(statements, ";"); database.Stdin != "" && !inMemory(code) {
		inner.command(database, depth)
	}
	if w.unspent = inner.unspent; !read {
		w.unspent = -1
	}
}

// unclear matches prose, and a statement that ends in a variable, which may hold its condition.
var unclear = regexp.MustCompile(`(?is)^[^'"-]* the |^\s*(?:delete\s+from|update)\s+\S+\s(?:.*[^=\s])?\s*(?:\$\w+|\{\w*\}|%s)\s*$`)

// inMemory reports whether a program works on a database that ends with it.
func inMemory(code string) bool { return strings.Contains(code, ":memory:") }

func commandLine(words []string) string {
	if len(words) == 1 {
		return words[0]
	}
	return quotedAll(words)
}

// codeCall is a call that does what a command would.
type codeCall struct {
	does string
	// words are never empty, and dir is the folder in which a spawned command is to run.
	words []string
	dir   string
}

// maxCalls bounds how many calls of one program are worked out. A long one counts as several.
const maxCalls = 2048

// calls lists those that the program makes when it starts. It reports false if there were too many to read.
func (p *program) calls() (all []codeCall, read bool) {
	tried := 0
	for i := 1; i < len(p.tokens) && tried <= maxCalls; i++ {
		if p.text(i) != "(" {
			continue
		}
		for _, does := range p.kindsOf(i-1, p.Calls) {
			if call, ok := p.call(does, i); ok && !p.dormant(p.tokens[i].at) {
				all = append(all, call)
			}
			const usual = 64
			tried += 1 + (maxEffort-p.effort)/usual
		}
	}
	return all, tried <= maxCalls
}

// call works out the call whose bracket opens at open.
func (p *program) call(does string, open int) (call codeCall, ok bool) {
	p.effort = maxEffort
	arguments := p.arguments(open)
	if len(arguments) == 0 || p.text(open+2) == "=" && p.text(open-2) == "." {
		// The path stands before the call, as in Path("a").unlink().
		arguments = slices.Insert(arguments, 0, p.value(p.chainStart(open-1), open-2))
	}
	call = codeCall{does: does, words: arguments[0]}
	switch does {
	case "rm", "rmdir", "rmtree":
		if p.option(open, "recursive") > 0 {
			call.does = "rmtree"
		}
		if onlyVariables(call.words) && p.temporary() {
			return call, false
		}
	case "mkdir":
		// Only a call that fails on a folder that is there shows that it was not.
		if p.option(open, "recursive")+p.option(open, "exist_ok") > 0 || p.conditional(p.tokens[open].at) {
			return call, false
		}
	case "sh":
		if len(arguments) > 1 && len(call.words) == 1 && !strings.Contains(call.words[0], " ") {
			call.words = slices.Concat(call.words, arguments[1])
		}
		if at := p.option(open, "cwd"); at > 0 {
			call.dir = strings.Join(p.value(at, len(p.tokens)), "")
		}
	case "http":
		call.words = slices.Concat(arguments...)
	}
	return call, len(call.words) > 0
}

// option returns where the value of a named argument starts, in the call that opens at open, or 0.
func (p *program) option(open int, name string) int {
	for i := open; i < min(p.tokens[open].pair, open+maxEffort); i++ {
		if p.text(i) == name {
			return i + 2
		}
	}
	return 0
}

var (
	defines = regexp.MustCompile(`^(?:export |async |default )*(?:def|function) (\w+)`)
	handles = regexp.MustCompile(`\.(?:get|post|put|patch|delete|route|on)\(\s*['"].*(?:=>|function)`)
	decides = regexp.MustCompile(`^(?:\} )?(?:if|elif|else|try|unless)\b`)
)

// dormant reports whether the code at offset does not run when the program starts: it is in a function that the
// program never names again, or answers a request.
func (p *program) dormant(offset int) bool {
	return slices.ContainsFunc(p.blocks(offset), func(line string) bool {
		name := defines.FindStringSubmatch(line)
		return name != nil && strings.Count(p.code, name[1]) == 1 || handles.MatchString(line)
	})
}

func (p *program) conditional(offset int) bool {
	return slices.ContainsFunc(p.blocks(offset), func(line string) bool {
		return decides.MatchString(line) && !strings.Contains(line, "__main__")
	})
}

// blocks returns the line at offset as far as that, and the first line of each block around it, by their indentation.
func (p *program) blocks(offset int) (lines []string) {
	const farthest = 16 << 10
	before, depth := p.code[max(0, offset-farthest):offset], math.MaxInt
	for before != "" && depth > 0 {
		start := strings.LastIndexByte(before, '\n')
		line := strings.TrimLeft(before[start+1:], " \t")
		if indent := len(before) - start - 1 - len(line); indent < depth && strings.TrimSpace(line) != "" {
			lines, depth = append(lines, line), indent
		}
		before = before[:max(start, 0)]
	}
	return lines
}

// code finds the calls of r in a program that c is given.
func (s *search) code(r *rule, c *command) {
	if len(r.Code) == 0 {
		return
	}
	for _, text := range c.inputs() {
		lower := strings.ToLower(text)
		if inMemory(text) || !slices.ContainsFunc(r.Cues, func(cue string) bool { return strings.Contains(lower, cue) }) {
			continue
		}
		var p *program
		for _, pattern := range r.Code {
			for _, at := range pattern.FindAllStringIndex(text, maxCalls) {
				if p == nil {
					p = readProgram(&s.Code, text)
				}
				if p.startsToken(at[0]) && !p.dormant(at[0]) {
					s.report(r, Finding{Words: strings.Fields(text[at[0]:at[1]])})
				}
			}
		}
	}
}
