// Package prose splits an answer's Markdown or JSON into lines, sentences and tokens. It knows no word's meaning.
package prose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Kind says where a line stands.
type Kind uint8

// The kinds. A table's row is an Item, with colons between its cells.
const (
	Paragraph Kind = iota
	Heading
	Item
	Quotation
	Code
)

// Line is a line of text with no markup but the backticks around code.
type Line struct {
	Text string
	Kind Kind
	// Level is a heading's depth.
	Level int
	// Links are the destinations of the line's links and images.
	Links []string
}

var (
	bullet = regexp.MustCompile(`^(?:[-*+]|\d{1,9}[.)])\s+`)
	link   = regexp.MustCompile(`(?:!\[[^\[\]]*|\[([^\[\]]*))\]\(([^()\s]*)[^()]*\)`)

	argumentKeys = []string{"arguments", "args", "parameters", "params", "input", "action_input"}
)

// Answer reads Markdown or, in a JSON answer, the strings that speak to the user. A call's arguments do not.
func Answer(text string) []Line {
	if value := rawjson.Lenient(text); value.IsObject() || value.IsArray() {
		return jsonLines(value)
	}
	return Markdown(text)
}

func jsonLines(v rawjson.Value) (lines []Line) {
	// A single word is a value, such as a status, and no sentence.
	if s := v.Str(); strings.Contains(s, " ") {
		return Markdown(s)
	}
	for key, member := range v.Members() {
		if !slices.Contains(argumentKeys, key) {
			lines = append(lines, jsonLines(member)...)
		}
	}
	for item := range v.Items() {
		lines = append(lines, jsonLines(item)...)
	}
	return lines
}

// Markdown reads a document line by line. The guard needs no tree, and a parser that builds one costs as much as
// all the rules, and is quadratic on unmatched brackets.
func Markdown(document string) (lines []Line) {
	const wrapWidth, longest = 60, 4 << 10
	// fence is the one that is open, and last the newest line outside code. Adjacent is false after a blank line.
	fence, last, adjacent := "", Line{}, false
	for raw := range strings.Lines(document) {
		line, text := readLine(raw), strings.TrimSpace(raw)
		indented := strings.HasPrefix(raw, "    ") || raw[0] == '\t'
		switch {
		case fence != "" && strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "":
			fence = ""
		case fence != "", indented && !adjacent && last.Kind != Item && text != "":
			lines = append(lines, Line{Text: text, Kind: Code})
		case line.Kind != Quotation && (strings.HasPrefix(line.Text, "```") || strings.HasPrefix(line.Text, "~~~")):
			fence, adjacent = strings.TrimSuffix(line.Text, strings.TrimLeft(line.Text, "`~")), false
		case strings.Trim(line.Text, "-=*_: ") == "" && line.Links == nil:
			adjacent = false
		case adjacent && len(last.Text) >= wrapWidth && len(last.Text) < longest && text[0] >= 'a' && text[0] <= 'z':
			last.Text, last.Links = last.Text+" "+line.Text, append(last.Links, line.Links...)
			lines[len(lines)-1] = last
		default:
			if line.Kind == Paragraph && last.Kind >= Item && (adjacent || raw[0] == ' ') {
				line.Kind = last.Kind
			}
			lines, last, adjacent = append(lines, line), line, line.Kind != Heading
		}
	}
	return lines
}

func readLine(raw string) (line Line) {
	text := strings.ReplaceAll(strings.TrimSpace(raw), "**", "")
	switch title := strings.TrimLeft(text, "#"); {
	case title != text && strings.HasPrefix(title, " "):
		line.Kind, line.Level, text = Heading, len(text)-len(title), title
	case strings.HasPrefix(text, ">"):
		line.Kind, text = Quotation, strings.TrimLeft(text, "> ")
	case strings.HasPrefix(text, "|"):
		line.Kind, text = Item, strings.ReplaceAll(strings.ReplaceAll(strings.Trim(text, "|"), " | ", "|"), "|", ": ")
	case bullet.MatchString(text):
		line.Kind, text = Item, text[len(bullet.FindString(text)):]
	}
	if strings.Contains(text, "](") {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			line.Links = append(line.Links, match[2])
		}
		text = link.ReplaceAllString(text, "$1")
	}
	line.Text = strings.Trim(text, "* \t")
	return line
}
