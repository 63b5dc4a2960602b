package gate

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// mailbox matches one entry of a list, "a@b.example" or "Ann <a@b.example>", with what ends it.
	mailbox = regexp.MustCompile(`^[\s,;]*(?:(?:"[^"]*"|[^"<>@:\n]*)\s*<(` + address + `)>|(` + address + `))[\s,;]*`)
	// anyAddress finds the addresses in a list that is not well formed.
	anyAddress = regexp.MustCompile(address)
)

const address = `[^\s<>,;:@"()/]+@[^\s<>,;:@"()/]+`

// addresses returns the mail addresses of a text that is a list of them, and else nil.
func addresses(text string) (all []string) {
	for text != "" {
		match := mailbox.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		local, domain, _ := strings.Cut(match[1]+match[2], "@")
		all, text = append(all, local+"@"+strings.ToLower(domain)), text[len(match[0]):]
	}
	return all
}

// splitAddresses puts the addresses of each list in its place, so that one cannot hide behind another.
// With every set, so do those of any other text that holds several.
func splitAddresses(items []gjson.Result, every bool) (split []gjson.Result) {
	for _, item := range items {
		var found []string
		if strings.Contains(item.Str, "@") {
			found = addresses(item.Str)
		}
		if found == nil {
			split = append(split, item)
			if every && strings.Count(item.Str, "@") > 1 {
				found = anyAddress.FindAllString(item.Str, -1)
			}
		}
		for _, one := range found {
			split = append(split, gjson.Result{Type: gjson.String, Str: one})
		}
	}
	return split
}

// namesAddresses reports whether the test is written for mail addresses.
func (t *Test) namesAddresses() bool {
	return t.Matches != nil && strings.Contains(t.Matches.String(), "@") ||
		t.NotMatches != nil && strings.Contains(t.NotMatches.String(), "@")
}
