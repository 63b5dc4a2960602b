package audit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in the place of a secret.
const Masked = "***"

// secretName is how the name of a secret ends. A plural, as in max_tokens, is a count.
const secretName = `(?:(?i:pass(?:word|wd|phrase)|[_-]pass|[_;-]pwd|secret|token|credentials?|[_-]auth|` +
	`(?:api|access|account|auth|encryption|license|master|private|secret|signing|subscription)[_-]?key)|` +
	`[A-Z0-9]_KEY|[A-Z]PASS)`

// A sign is a pattern, and words in lower case of which a text must hold one for the pattern to be worth running.
type sign struct {
	words   []string
	pattern func() *regexp.Regexp
}

// newSign compiles its pattern only once it is needed.
func newSign(words, pattern string) sign {
	return sign{strings.Fields(words), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

func (s sign) mayBeIn(lower string) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return strings.Contains(lower, word) })
}

// secretShapes match a secret by its own form, or by what stands on both sides. Group 1 is the secret.
var secretShapes = []sign{
	newSign("-----begin", `(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.+?)(?:-----END |$)`),
	newSign("://", `://[^\s/:@"']*:([^\s/"']+)@`),
	newSign("://", `://([\w-]{20,})@`),
	newSign("sk- sk_ rk_ xai- pplx- glpat- xox whsec_", `\b((?:sk|rk|gsk|xai|pplx|glpat|xox[a-z]|whsec)[-_][\w-]{16,})`),
	newSign("ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ _pat_", `\b((?:gh[pousr]|hf|npm)_[A-Za-z0-9]{20,}|github_pat_\w{20,})`),
	newSign("akia asia aiza ya29.", `\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,})`),
	newSign("eyj", `\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	newSign("hooks.slack", `hooks\.slack\.com/services/([\w/]+)`),
	newSign("bearer", `\b[Bb]earer +([\w.~+/=-]{16,})`),
	newSign("curl", `\bcurl\b[^|;&\n]*? (?:-u ?|--user[ =])\\*["']?[^\s:]*:([^\s"'\\$][^\s"'\\]*)`),
	newSign("sudo -stdin", `\becho +\\*["']?([^\s"'\\$][^\s"'\\]*)\\*["']? *\| *(?:sudo +-S|[^|;&\n]*--password-stdin)`),
	newSign("cookie", `(?i)\bcookie\\*["']?: *\\*["']?([^\s=]+=[^"'\\\n]+)`),
}

// secretLeads match what stands just before a secret.
var secretLeads = []sign{
	newSign("authorization", `(?i)\bauthorization\\*["']? *[:=] *\\*["']?(?:bearer|basic|token) +`),
	newSign("pass pwd secret token credential auth key", secretName+`\\*["']?(?:=| = |: *)`),
	newSign("-", `(?:^|[\s"'])--?[\w-]*(?:password|passwd|passphrase|pass|secret|token|api-?key|access-key) +`),
	newSign("key= sig= signature=", `[?&](?i:key|sig|signature|x-amz-signature)=`),
	newSign("identified password",
		`(?i)\bidentified (?:with \w+ )?by +|\b(?:alter|create) +(?:user|role)\b[^;\n]*? password +`),
	newSign("mysql mariadb", `\b(?:mysql\w*|mariadb[\w-]*)\b[^|;&\n]*? -p`),
	newSign("sshpass mongo login", `\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc) login)\b[^|;&\n]*? -p *`),
	newSign("-cli sqlcmd bcp", `\b(?:redis|valkey)-cli\b[^|;&\n]*? -a +|\b(?:sqlcmd|bcp)\b[^|;&\n]*? -P *`),
}

// maxValue bounds the search for a value's end, so that the work stays linear in the text.
const maxValue = 4 << 10

var placeholder = regexp.MustCompile(`^(?:\$[A-Z_][A-Z0-9_]*|\$\{\w+\}|true|false|null|None|=)$`)

// isSecret is false for a value that only says where the secret comes from, or that there is none.
func isSecret(value string) bool {
	return value != "" && !strings.Contains(value, "$(") && !strings.Contains(value, "`") &&
		!placeholder.MatchString(value)
}

// Mask returns text without the passwords, keys and tokens that their name, place or form gives away.
// The text may be a command, JSON, a command inside JSON, or prose.
func Mask(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range secretShapes {
		if shape.mayBeIn(lower) {
			text = maskEach(text, shape.pattern(), func(match []int) (from, to int) { return match[2], match[3] })
		}
	}
	for _, lead := range secretLeads {
		if lead.mayBeIn(lower) {
			text = maskEach(text, lead.pattern(), func(match []int) (from, to int) {
				from, to = valueAt(text[match[1]:min(len(text), match[1]+maxValue)])
				return match[1] + from, match[1] + to
			})
		}
	}
	return text
}

// maskEach masks the span that secret finds for each match of pattern.
func maskEach(text string, pattern *regexp.Regexp, secret func(match []int) (from, to int)) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if match[0] < done {
			continue
		}
		if from, to := secret(match); isSecret(text[from:to]) {
			out.WriteString(text[done:from] + Masked)
			done = to
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// valueAt finds the value with which s begins: what is in its quotes, or else its first word.
func valueAt(s string) (from, to int) {
	// Inside JSON, a quote has backslashes in front of it.
	if rest := strings.TrimLeft(s, `\`); strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, `'`) {
		from = len(s) - len(rest) + 1
		if n := quotedLength(s[from:], s[:from]); n >= 0 {
			return from, from + n
		}
	}
	word := s[from:]
	if end := strings.IndexAny(word, " \t\r\n;&|\"'"); end >= 0 {
		word = word[:end]
	}
	word, _, _ = strings.Cut(word, `\n`)
	if strings.IndexAny(word, "-{[<") == 0 { // the next flag, a structure or a placeholder
		return 0, 0
	}
	return from, from + len(strings.TrimRight(word, `\,.)]}`))
}

// quotedLength returns how much of s comes before the closing quote. It returns -1 if there is none, or
// if that much could be further commands, which whoever judges the call has to see.
func quotedLength(s, quote string) int {
	for at := 0; at < len(s) && s[at] != '\n'; at++ {
		switch {
		case strings.HasPrefix(s[at:], quote):
			if value := s[:at]; strings.Contains(value, " ") && strings.ContainsAny(value, ";&|") {
				return -1
			}
			return at
		case s[at] == '\\' && quote != "'":
			at++
		}
	}
	return -1
}
