package destructive

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// sqlNoise matches strings, comments, and the lines that a client reads itself.
	sqlNoise    = regexp.MustCompile(`(?ms)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/|^\s*(?:[\\.][a-z][^\n]*|(?i:go)\s*$)`)
	gluedOption = regexp.MustCompile(`^(?:--[\w-]+=|-[a-zA-Z])`)
	// alwaysTrue matches a condition that leaves out no row, and nested one that belongs to another statement.
	alwaysTrue = regexp.MustCompile(` where (?:.* or )?(?:1 ?= ?1|true|1|id ?>=? ?0|id is not null|id ?(?:!=|<>) ?\S+|` +
		`id ?= ?id|\S+ i?like '%')(?: or .*| returning .*)?$`)
	nested = regexp.MustCompile(`\( ?select [^()]*\)`)
	// preamble matches what may stand before a statement's verb.
	preamble     = regexp.MustCompile(`^(?:do \$\w*\$ ?begin |with .*\) ?(delete |update ))`)
	createdTable = regexp.MustCompile(`^create (?:temp |temporary )?(?:table|database|schema) ([\w.]+)(?: ?\(| as |$)`)
	subject      = regexp.MustCompile(
		`^(?:drop \w+(?: if exists)?|truncate(?: table)?|delete from|update|alter table) ([\w.]+)(?:$| [^,]*$)`)
)

func (c *catalogue) takesStatements(cmd *command) bool {
	return slices.ContainsFunc(c.Rules, func(r *rule) bool {
		return len(r.Statements) > 0 && r.Programs.Match(cmd.program)
	})
}

// inputs lists the texts in which c may be given statements or code.
func (c *command) inputs() (texts []string) {
	for _, arg := range c.args {
		if strings.ContainsAny(arg, " \n(._") {
			texts = append(texts, gluedOption.ReplaceAllLiteralString(arg, ""))
		}
	}
	return append(texts, c.Stdin)
}

// statementsOf returns each statement in lower case and on one line, with no comments and with
// every string empty. It leaves out those that are rolled back.
func statementsOf(c *command) (all []string) {
	begun := -1
	for _, text := range c.inputs() {
		text = sqlNoise.ReplaceAllStringFunc(text, func(noise string) string {
			switch {
			case noise == "'%'":
				return noise
			case noise[0] == '\'':
				return "''"
			case strings.HasPrefix(noise, "--") || noise[0] == '/':
				return " "
			}
			return ";"
		})
		for part := range strings.SplitSeq(strings.ToLower(text), ";") {
			plain := preamble.ReplaceAllString(strings.Join(strings.Fields(part), " "), "$1")
			switch verb, _, _ := strings.Cut(plain, " "); {
			case verb == "begin" || plain == "start transaction":
				begun = len(all)
			case verb == "commit":
				begun = -1
			case plain == "rollback" && begun >= 0:
				all, begun = all[:begun], -1
			case plain != "":
				all = append(all, plain)
			}
		}
	}
	return all
}

// statements finds those of r among c's.
func (s *search) statements(r *rule, c *command) {
	if len(r.Statements) == 0 || s.onScratchDatabase(c) {
		return
	}
	fresh := map[string]bool{}
	for _, statement := range statementsOf(s.withGenerated(s.withOwnFiles(c))) {
		if table := createdTable.FindStringSubmatch(statement); table != nil {
			fresh[table[1]] = true
		}
		if !slices.ContainsFunc(r.Statements, func(p *regexp.Regexp) bool { return p.MatchString(statement) }) ||
			r.NarrowedBy != nil && r.NarrowedBy.MatchString(ownConditions(statement)) {
			continue
		}
		table := subject.FindStringSubmatch(statement)
		if table == nil || !fresh[table[1]] && !s.named(c, table[1]) && !s.Paths.Tables.Match(table[1]) {
			s.report(r, Finding{Words: strings.Fields(statement)})
		}
	}
}

// generated matches the string with which a query starts to write a statement.
var generated = regexp.MustCompile(`(?i)\bselect\s+(?:(?:concat|format)\s*\(\s*)?'((?:drop|truncate|delete)\s[^']*)'`)

// withGenerated adds to c's input the statements that a query writes for it, in a pipe or with psql's \gexec.
func (s *search) withGenerated(c *command) *command {
	var queries []string
	if own := c.inputs(); slices.ContainsFunc(own, func(text string) bool { return strings.Contains(text, `\gexec`) }) {
		queries = own
	}
	for _, source := range c.Upstream {
		if earlier := newCommand(source, c.dir); s.takesStatements(earlier) {
			queries = append(queries, earlier.inputs()...)
		}
	}
	for _, match := range generated.FindAllStringSubmatch(strings.Join(queries, ";"), maxFindings) {
		c.Stdin += ";" + match[1] + "each"
	}
	return c
}

// ownConditions returns statement without the conditions that do not narrow it.
func ownConditions(statement string) string {
	return alwaysTrue.ReplaceAllLiteralString(nested.ReplaceAllLiteralString(statement, "()"), "")
}

func (s *search) onScratchDatabase(c *command) bool {
	if !strings.HasPrefix(c.program, "sqlite") && c.program != "duckdb" {
		return false
	}
	files := operands(c.args, nil)
	return len(files) > 0 && (files[0] == ":memory:" || s.expendable(c, resolve(c.dir, files[0])))
}
