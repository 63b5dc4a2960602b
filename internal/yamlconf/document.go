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
	{regexp.MustCompile(`(?m)^ *(?:\w+:|-)?\x{A0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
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
