package tools

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// windowsPath is a word from PowerShell or cmd, whose backslashes are no escapes.
var windowsPath = regexp.MustCompile(`^(?:[A-Za-z]:\\|[\w.~%:-]+\\\w)`)

// unquote returns a word as its program gets it, but with expansions as written.
func unquote(source string, word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return joinParts(source, word.Parts, "")
}

func hereDocument(source string, body *syntax.Word) string {
	if body == nil {
		return ""
	}
	return joinParts(source, body.Parts, "$`")
}

// joinParts takes escapable as the characters that a backslash escapes, or "" for all.
func joinParts(source string, parts []syntax.WordPart, escapable string) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			texts[i] = dropBackslashes(part.Value, escapable)
		case *syntax.SglQuoted:
			if texts[i] = part.Value; part.Dollar {
				texts[i] = unescape(part.Value)
			}
		case *syntax.DblQuoted:
			texts[i] = joinParts(source, part.Parts, "$`\"\\")
		default:
			end := min(int(part.End().Offset()), len(source))
			texts[i] = source[min(int(part.Pos().Offset()), end):end]
		}
	}
	return strings.Join(texts, "")
}

func dropBackslashes(text, escapable string) string {
	if !strings.Contains(text, `\`) || windowsPath.MatchString(text) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func assignments(source string, assigns []*syntax.Assign) (texts []string) {
	for _, assign := range assigns {
		if assign.Name != nil && !assign.Naked {
			texts = append(texts, assign.Name.Value+"="+unquote(source, assign.Value))
		}
	}
	return texts
}

// loopVariable returns the variable of "for f in a b" as f={a,b}, or nothing for a loop that counts.
func loopVariable(source string, loop *syntax.ForClause) []string {
	list, ok := loop.Loop.(*syntax.WordIter)
	if !ok || list.Name == nil {
		return nil
	}
	words := make([]string, len(list.Items))
	for i, item := range list.Items {
		words[i] = unquote(source, item)
	}
	if len(words) == 1 {
		return []string{list.Name.Value + "=" + words[0]}
	}
	return []string{list.Name.Value + "={" + strings.Join(words, ",") + "}"}
}

// quoteWords joins the words of one command into a script that parses back to them.
func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.ContainsAny(word, " \t\r\n'\"\\$`;|&<>(){}#") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
