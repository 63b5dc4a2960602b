package gate

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/policy/internal/mail"
)

// splitAddresses puts the addresses of each list in its place, so that one cannot hide behind another.
// With every set, so do those of any other text that holds several.
func splitAddresses(items []gjson.Result, every bool) (split []gjson.Result) {
	for _, item := range items {
		found := mail.Addresses(item.Str)
		if found == nil {
			split = append(split, item)
			if every && strings.Count(item.Str, "@") > 1 {
				found = mail.Within(item.Str)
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
