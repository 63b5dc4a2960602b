package dialect

import (
	"reflect"

	"github.com/tidwall/gjson"
)

// SameJSON reports whether two texts are one value, which allows for gateways that write arguments afresh.
func SameJSON(a, b string) bool {
	return a == b || gjson.Valid(a) && gjson.Valid(b) && !repeatsKeys(gjson.Parse(a)) &&
		reflect.DeepEqual(gjson.Parse(a).Value(), gjson.Parse(b).Value())
}

func repeatsKeys(v gjson.Result) (repeats bool) {
	keys := map[string]bool{}
	v.ForEach(func(key, member gjson.Result) bool {
		repeats = v.IsObject() && keys[key.Str] || member.Type == gjson.JSON && repeatsKeys(member)
		keys[key.Str] = true
		return !repeats
	})
	return repeats
}
