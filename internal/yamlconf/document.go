package yamlconf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile bounds a config or a file of policy tests.
const maxFile = 4 << 20

// ReadFile reads one byte past maxFile at most, for ParseDocument to refuse.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFile+1))
}

// ParseDocument returns the root of the one YAML document in data.
func ParseDocument(name string, data []byte) (*yaml.Node, error) {
	if len(data) > maxFile {
		return nil, Problems{{File: name, Message: fmt.Sprintf("the file is larger than the limit of %d MiB", maxFile>>20)}}
	}
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			if line := firstTag(root, loneMarks(data)); line > 0 {
				return nil, Problems{{File: name, Line: line, Message: quoteTheTag}}
			}
			return root, nil
		case err != nil:
			return nil, Problems{syntaxProblem(name, data, err)}
		case isNull(document.Content[0]):
		case isNull(root):
			root = document.Content[0]
		default:
			return nil, Problems{{File: name, Line: document.Line, Message: "expected one YAML document, found a second"}}
		}
	}
}

const quoteTheTag = "put quotes round a value that starts with !, which YAML takes for a tag"

var lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

// place is a line and a column, as the parser counts them.
type place [2]int

// loneMarks returns where data has a ! that does not begin one of YAML's own tags, such as !!str.
func loneMarks(data []byte) map[place]bool {
	if !bytes.Contains(data, []byte("!")) {
		return nil
	}
	marks := map[place]bool{}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it has been parsed
	for i, line := range lineBreak.Split(string(text), -1) {
		column := 0
		for at, r := range line {
			if column++; r == '!' && !strings.HasPrefix(line[at:], "!!") {
				marks[place{i + 1, column}] = true
			}
		}
	}
	return marks
}

// firstTag returns the line of the first value that begins at one of marks, or 0. The parser drops
// such a tag, so that `if: ! args.paid` would mean its opposite. A bare ! leaves no trace but in the source.
func firstTag(n *yaml.Node, marks map[place]bool) int {
	if marks[place{n.Line, n.Column}] {
		return n.Line
	}
	for _, inner := range n.Content {
		if line := firstTag(inner, marks); line > 0 {
			return line
		}
	}
	return 0
}

var (
	yamlPlace     = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '.*' referenced`)
)

// pasteSlips are hard to see in an editor, and the parser's message does not name them.
var pasteSlips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`(?m)^ *\t\s*?[\w-]`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?\x{A0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^[^#'"\n]*\bif: +!`), quoteTheTag},
}

func syntaxProblem(name string, data []byte, err error) Problem {
	for _, slip := range pasteSlips {
		if at := slip.pattern.FindIndex(data); at != nil {
			return Problem{File: name, Line: 1 + bytes.Count(data[:at[0]], []byte("\n")), Message: "not valid YAML: " + slip.advice}
		}
	}
	p := Problem{File: name}
	if strings.Contains(err.Error(), "UTF-8") {
		p.Line = 1 + slices.IndexFunc(slices.Collect(bytes.Lines(data)), func(line []byte) bool { return !utf8.Valid(line) })
		p.Message = "the file is not in UTF-8; save it in that encoding"
		return p
	}
	if place := yamlPlace.FindStringSubmatch(err.Error()); place != nil {
		p.Line, _ = strconv.Atoi(place[1])
	}
	// What YAML took for an anchor's name may be a token that starts with *.
	message := unknownAnchor.ReplaceAllString(err.Error(), "unknown anchor; put quotes round a value that starts with *")
	p.Message = "not valid YAML: " + yamlPlace.ReplaceAllString(message, "")
	return p
}

// Blank reports whether a document holds nothing, or only comments.
func Blank(root *yaml.Node) bool { return isNull(root) }

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// ReadStrict reads the YAML file at path into target by the rules of a config
// file, but expands no variables.
func ReadStrict(path string, target any) error {
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	root, err := ParseDocument(path, data)
	if err != nil {
		return err
	}
	d := NewDecoder(path)
	d.Literal = true
	d.Into(target, root, "")
	return d.Problems.OrNil()
}
