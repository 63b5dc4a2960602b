package rawjson

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Quote returns s as a JSON string.
func Quote(s string) string {
	return string(gjson.AppendJSONString(make([]byte, 0, len(s)+16), s))
}

// Object joins pairs of a key and a raw value, leaving out values that are "".
func Object(pairs ...string) string {
	var b strings.Builder
	b.WriteByte('{')
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] == "" {
			continue
		}
		if b.Len() > 1 {
			b.WriteByte(',')
		}
		b.WriteString(Quote(pairs[i]))
		b.WriteByte(':')
		b.WriteString(pairs[i+1])
	}
	b.WriteByte('}')
	return b.String()
}

// Array joins raw values.
func Array(items ...string) string {
	return "[" + strings.Join(items, ",") + "]"
}
