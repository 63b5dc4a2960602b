// Package mail reads lists of mail addresses as models write them, which is more loosely than net/mail allows.
package mail

import (
	"regexp"
	"strings"
)

const address = `[^\s<>,;:@"()/]+@[^\s<>,;:@"()/]+`

var (
	// mailbox matches one entry of a list, "a@b.example" or "Ann <a@b.example>", with what ends it.
	mailbox = regexp.MustCompile(
		`^[\s,;]*(?:(?:"[^"]*"|[^"<>@:\n]*)\s*<(` + address + `)>|(` + address + `))[\s,;]*`)
	anyAddress = regexp.MustCompile(address)
)

// Addresses returns the addresses of a text that is a list of them, and else nil. Domains are in lower case.
func Addresses(text string) (all []string) {
	for strings.Contains(text, "@") {
		match := mailbox.FindStringSubmatch(text)
		if match == nil {
			break
		}
		local, domain, _ := strings.Cut(match[1]+match[2], "@")
		all, text = append(all, local+"@"+strings.ToLower(domain)), text[len(match[0]):]
	}
	if text != "" {
		return nil
	}
	return all
}

// Within returns whatever looks like an address in any text.
func Within(text string) []string { return anyAddress.FindAllString(text, -1) }
