package rawjson

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

var seeds = []string{
	`{"a":[1,-0.5e+3,true,false,null],"b":{"c":"d\n\u00e9\"\\"},"":[]}`, ` [ {} , [ ] , "x" ] `, `"\ud800"`, `"\ud83d\ude00\ud83d\u0041\b\f\/"`, "\"\xff\"",
	`{"a":1,"a":2}`, `{"mod\u0065l":1,"model":2}`, `{"a":1,}`, `[1,]`, `[,1]`, `{"a"}`, `{"a":1]`, `[1}`, `01`, `-`, `1.`, `1e`,
	`"\x"`, `"\u12g4"`, "\"\n\"", `"open`, `nul`, `{} x`, "\ufeff{}", "{}\x00", ``, `"12345678\\"`, `"1234567\"8"`,
	`"` + strings.Repeat(`ab\"c\\\n\u00e9`, 20) + `"`,
}

// decode builds what encoding/json would from the index alone.
func decode(v Value) any {
	switch {
	case v.IsObject():
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = decode(member)
			if v.Get(key).Raw() == "" {
				members[key] = "Get does not find it"
			}
		}
		return members
	case v.IsArray():
		items := []any{}
		for item := range v.Items() {
			items = append(items, decode(item))
		}
		return items
	case v.IsString():
		return v.Str()
	}
	return standard(v.Raw())
}

func standard(src string) (v any) {
	d := json.NewDecoder(strings.NewReader(src))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		return err
	}
	return v
}

func FuzzParse(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, src string) {
		v, err := Parse(src)
		if errors.Is(err, ErrTooDeep) {
			return
		}
		require.Equal(t, json.Valid([]byte(src)), err == nil, "error: %v", err)
		// encoding/json replaces bytes that are not UTF-8.
		if err == nil && utf8.ValidString(src) {
			require.Equal(t, standard(src), decode(v))
		}
	})
}

func TestBothScannersAgree(t *testing.T) {
	pieces := []string{`\\`, `\"`, `\n`, `\/`, `\u00e9`, "plain text ", "é", "u", `\`, `"`, "\n", `\u12`, `\x`}
	r := rand.New(rand.NewPCG(1, 0))
	for range 10000 {
		var src string
		for range r.IntN(80) {
			// The last pieces end or break a string, so they are rare.
			src += pieces[r.IntN(8+r.IntN(20)/19*5)]
		}
		src += `"` + strings.Repeat(" ", r.IntN(70))
		require.Equal(t, scanBytes(src, 0), scanString(src, 0), src)
	}
}

// mutate edits v at random, and returns what the result should decode to.
func mutate(r *rand.Rand, p *Patch, v Value) any {
	switch {
	case r.IntN(8) == 0:
		p.Replace(v, `"new"`)
		return "new"
	case v.IsObject():
		members := map[string]any{}
		for key, member := range v.Members() {
			if r.IntN(4) == 0 {
				p.Remove(member)
			} else {
				members[key] = mutate(r, p, member)
			}
		}
		if r.IntN(3) == 0 && v.Get(`"added"`).Raw() == "" {
			p.Set(v, `"added"`, "true")
			members[`"added"`] = true
		}
		return members
	case v.IsArray():
		items := []any{}
		for item := range v.Items() {
			if r.IntN(4) == 0 {
				p.Insert(item, "true", "false")
				items = append(items, true, false)
			}
			if r.IntN(4) == 0 {
				p.Remove(item)
			} else {
				items = append(items, mutate(r, p, item))
			}
		}
		if r.IntN(3) == 0 {
			p.Append(v, "null")
			items = append(items, nil)
		}
		return items
	}
	return decode(v)
}

func FuzzPatch(f *testing.F) {
	for _, seed := range seeds {
		for n := range uint64(20) {
			f.Add(seed, n)
		}
	}
	f.Fuzz(func(t *testing.T, src string, seed uint64) {
		v, err := Parse(src)
		if err != nil || !utf8.ValidString(src) {
			return
		}
		p := NewPatch(v)
		require.Equal(t, v.Raw(), p.String())
		want := mutate(rand.New(rand.NewPCG(seed, 0)), p, v)
		require.True(t, json.Valid(p.Bytes()), p.String())
		require.Equal(t, want, standard(p.String()))
	})
}

func TestPatchKeepsUntouchedBytes(t *testing.T) {
	v := Lenient("{ \"a\" : \"\\u003c\" ,\n \"b\": [ 1.0 , 2, 3 ], \"c\":1 }")
	p := NewPatch(v)
	p.Remove(v.Get("b").First())
	p.Set(v, "c", "2")
	assert.Equal(t, "{ \"a\" : \"\\u003c\" ,\n \"b\": [2, 3 ], \"c\":2 }", p.String())
}

func TestRepeatedKeysAreNoticedWhenRead(t *testing.T) {
	for _, src := range []string{`{"model":1,"model":2}`, `{"mod\u0065l":1,"model":2}`, `{"model":1,"MODEL":2}`} {
		v := Lenient(src)
		v.Get("other")
		assert.False(t, v.Ambiguous(), src)
		v.Get("model")
		assert.True(t, v.Ambiguous(), src)
	}
}

func TestLimits(t *testing.T) {
	_, err := Parse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))
	require.NoError(t, err)
	_, err = Parse(strings.Repeat("[", 8<<20))
	require.ErrorIs(t, err, ErrTooDeep)
	_, err = Parse("[" + strings.Repeat("0,", maxNodes) + "0]")
	require.ErrorIs(t, err, ErrTooLarge)
}

func BenchmarkStr(b *testing.B) {
	source, err := os.ReadFile("index.go")
	require.NoError(b, err)
	v := Lenient(Quote(string(source)))
	b.Run("rawjson", func(b *testing.B) {
		for b.Loop() {
			v.Str()
		}
	})
	b.Run("gjson", func(b *testing.B) {
		for b.Loop() {
			gjson.Parse(v.Raw())
		}
	})
}

func BenchmarkParse(b *testing.B) {
	source, err := os.ReadFile("index.go")
	require.NoError(b, err)
	message := Object("role", `"tool"`, "tool_call_id", `"call_1"`, "content", Quote(string(source)))
	body := Object("messages", Array(slices.Repeat([]string{message}, 1<<20/len(message))...))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := Parse(body); err != nil {
			b.Fatal(err)
		}
	}
}
