package tools

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Past these limits a script is reported as incomplete, which keeps the work linear.
const (
	maxScript   = 1 << 20
	maxCommands = 4096
	// maxNesting counts blocks, substitutions, and scripts given to another shell.
	maxNesting = 32
	// maxFrames is the depth of stack at which the parser is stopped.
	maxFrames = 2000
)

// Command is one simple command of a script.
type Command struct {
	// Args are the program and its arguments, unquoted, with expansions as written. They are
	// never empty: a bare assignment or redirection has the program ":".
	Args []string
	// Via names the programs that run it, outermost first: sudo, sh, ssh, docker, npx.
	Via []string
	// Assigns are the variables that it sets, as NAME=value.
	Assigns []string
	// Stdin is its here-document, or the literal text that is piped to it.
	Stdin     string
	Redirects []Redirect
	// Piped is the command that feeds it, and Upstream are all of the pipeline before it, those in a group too.
	Piped    *Command
	Upstream []*Command
	// Substituted is set inside $(...), backticks and <(...). Such a command comes
	// before the one that uses its output.
	Substituted bool
	// Masked is set when the script can exit with 0 though this command failed,
	// as before "| tail", "|| true" or ";".
	Masked bool
	// Guards is how many of the next commands run only if this one succeeds, as after "&&".
	Guards int
	// Loops are the variables of the for loops around it, as NAME={a,b}.
	Loops []string
}

// Redirect sends a command's input or output to a file.
type Redirect struct {
	// Op is the operator without its descriptor: >, >>, <, &>, >&.
	Op     string
	Target string
}

// Program is the command's name without its folder.
func (c *Command) Program() string { return path.Base(c.Args[0]) }

// Writes reports whether the redirection makes or changes a file.
func (r Redirect) Writes() bool {
	return strings.Contains(r.Op, ">") && r.Op != ">&" && !strings.HasPrefix(r.Target, "/dev/")
}

// ParseShell lists the simple commands of a script in the order in which they run. If the script
// is malformed or past a limit, it returns those that it could read, and complete is false.
func ParseShell(script string) (commands []Command, complete bool) {
	commands, malformed, overLimit := ReadShell(script)
	return commands, !malformed && !overLimit
}

// ReadShell is ParseShell, and says why it is not complete. A shell would run what lies past a limit.
func ReadShell(script string) (commands []Command, malformed, overLimit bool) {
	p := shellParser{unspent: 8*min(len(script), maxScript) + 4096}
	p.script(script, scope{})
	commands = make([]Command, len(p.commands))
	for i, c := range p.commands {
		commands[i] = *c
	}
	return commands, p.malformed, p.overLimit
}

type shellParser struct {
	commands []*Command
	// unspent is how many more bytes may be parsed. An inner script is parsed once for each shell around it.
	unspent              int
	malformed, overLimit bool
}

// scope is what a statement inherits from those around it.
type scope struct {
	source              string
	via, loops          []string
	piped               *Command
	upstream            []*Command
	depth               int
	substituted, masked bool
}

func (p *shellParser) script(source string, s scope) {
	if len(source) > maxScript {
		source, p.overLimit = source[:maxScript], true
	}
	if p.unspent -= len(source); p.unspent < 0 {
		p.overLimit = true
		return
	}
	s.source = strings.ReplaceAll(source, "\r\n", "\n")
	statements, err := parse(s.source, syntax.LangBash)
	if err != nil {
		inZsh, err := parse(s.source, syntax.LangZsh)
		if err == nil {
			statements = inZsh
		}
		p.malformed = p.malformed || err != nil
		p.overLimit = p.overLimit || errors.Is(err, errTooDeep)
	}
	p.statements(statements, s)
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse returns the statements before the first error, since a shell runs those.
func parse(source string, language syntax.LangVariant) (statements []*syntax.Stmt, failure error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	for statement, err := range parser.StmtsSeq(shallowReader{strings.NewReader(source)}) {
		if err != nil {
			failure = err
		} else if failure == nil {
			statements = append(statements, statement)
		}
	}
	return statements, failure
}

var errTooDeep = errors.New("the script nests too deeply")

// shallowReader ends the input once the parser has recursed too far, as it has no limit of its own.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(b []byte) (int, error) {
	var frame [1]uintptr
	if r.source.Len() > 0 && r.source.Len() < int(r.source.Size()) && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.source.Read(b)
}

func (p *shellParser) statements(list []*syntax.Stmt, s scope) {
	for i, statement := range list {
		inner := s
		inner.masked = s.masked || i < len(list)-1
		p.statement(statement, inner)
	}
}

func (p *shellParser) statement(statement *syntax.Stmt, s scope) {
	if s.depth++; s.depth > maxNesting || len(p.commands) >= maxCommands {
		p.overLimit = true
		return
	}
	s.masked = s.masked || statement.Background || statement.Negated
	switch node := statement.Cmd.(type) {
	case nil, *syntax.CallExpr, *syntax.DeclClause:
		p.simple(statement, s)
		return
	case *syntax.BinaryCmd:
		p.chain(node, s)
	case *syntax.Block:
		p.statements(node.Stmts, s)
	case *syntax.Subshell:
		p.statements(node.Stmts, s)
	case *syntax.TimeClause:
		p.within(node, s)
	case *syntax.ForClause:
		s.masked, s.loops = true, append(slices.Clip(s.loops), loopVariable(s.source, node)...)
		p.within(node, s)
	default:
		s.masked = true
		p.within(node, s)
	}
	if len(statement.Redirs) > 0 {
		p.simple(&syntax.Stmt{Redirs: statement.Redirs}, s)
	}
}

// chain reads commands joined by &&, || and |. The tree leans left, and is as deep as the chain is long.
func (p *shellParser) chain(last *syntax.BinaryCmd, s scope) {
	type link struct {
		*syntax.BinaryCmd
		masked bool
	}
	var links []link
	masked := s.masked
	for node := last; node != nil; {
		links = append(links, link{node, masked})
		masked = masked || node.Op != syntax.AndStmt
		node, _ = node.X.Cmd.(*syntax.BinaryCmd)
	}
	next, first := s, len(p.commands)
	next.masked = masked
	p.statement(links[len(links)-1].X, next)
	var guards []int // the commands that must have succeeded for the chain to get this far
	ran := true      // whether the last command has surely run by then
	for _, link := range slices.Backward(links) {
		last := len(p.commands) - 1
		switch link.Op {
		case syntax.OrStmt:
			p.endGuards(guards)
			guards, ran = nil, false
			if last >= 0 && exits(link.Y) {
				p.commands[last].Guards = maxCommands
			}
		case syntax.AndStmt:
			if ran && last >= 0 {
				guards = append(guards, last)
			}
			ran = true
		}
		next.masked, next.piped, next.upstream = link.masked, nil, nil
		if (link.Op == syntax.Pipe || link.Op == syntax.PipeAll) && len(p.commands) > 0 {
			next.piped, next.upstream = p.commands[len(p.commands)-1], slices.Clip(p.commands[first:])
		}
		p.statement(link.Y, next)
	}
	p.endGuards(guards)
}

// endGuards notes that all commands so far depend on those at these indexes.
func (p *shellParser) endGuards(indexes []int) {
	for _, i := range indexes {
		p.commands[i].Guards = max(p.commands[i].Guards, len(p.commands)-1-i)
	}
}

func exits(statement *syntax.Stmt) bool {
	if block, ok := statement.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		statement = block.Stmts[len(block.Stmts)-1]
	}
	call, ok := statement.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "exit"
}

// within reads the statements and substitutions that lie in node.
func (p *shellParser) within(node syntax.Node, s scope) {
	substitution := s
	substitution.substituted, substitution.masked, substitution.piped, substitution.upstream = true, true, nil, nil
	depth := 0
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil:
			depth--
		case *syntax.Stmt:
			p.statement(node, s)
		case *syntax.CmdSubst:
			p.statements(node.Stmts, substitution)
		case *syntax.ProcSubst:
			p.statements(node.Stmts, substitution)
		default:
			if depth < maxFrames {
				depth++
				return true
			}
			p.overLimit = true
		}
		return false
	})
}

func (p *shellParser) simple(statement *syntax.Stmt, s scope) {
	c := &Command{Via: s.via, Piped: s.piped, Substituted: s.substituted, Masked: s.masked, Loops: s.loops}
	c.Stdin, c.Upstream = s.piped.Printed(), s.upstream
	if statement.Cmd != nil {
		p.within(statement.Cmd, s)
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c.Assigns = assignments(s.source, node.Assigns)
		for _, word := range node.Args {
			c.Args = append(c.Args, unquote(s.source, word))
		}
	case *syntax.DeclClause:
		c.Assigns = assignments(s.source, node.Args)
		c.Args = append([]string{node.Variant.Value}, c.Assigns...)
	}
	if len(c.Args) == 0 {
		c.Args = []string{":"}
	}
	for _, redirect := range statement.Redirs {
		p.within(redirect, s)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			c.Stdin = hereDocument(s.source, redirect.Hdoc)
		case syntax.WordHdoc:
			c.Stdin = unquote(s.source, redirect.Word)
		default:
			c.Redirects = append(c.Redirects, Redirect{redirect.Op.String(), unquote(s.source, redirect.Word)})
		}
	}
	p.add(c, s)
}

// Printed returns the output of a command that only prints its own text. The command may be nil.
func (c *Command) Printed() string {
	switch {
	case c == nil:
	case c.Program() == "cat" && len(c.Args) == 1:
		return c.Stdin
	case c.Program() == "echo" && len(c.Args) > 1 && c.Args[1] == "-e":
		return strings.ReplaceAll(strings.Join(c.Args[2:], " "), `\n`, "\n")
	case c.Program() == "echo":
		return strings.Join(skipOptions(c.Args[1:], ""), " ")
	case c.Program() == "printf" && len(c.Args) > 2 && strings.HasPrefix(c.Args[1], "%s"):
		return strings.Join(c.Args[2:], "\n")
	case c.Program() == "printf":
		return strings.ReplaceAll(strings.Join(c.Args[1:], " "), `\n`, "\n")
	}
	return ""
}
