// Package failures plays public reports of agents that failed. Each row of failures.jsonl holds
// the runtime's request, the provider's rule, the model's replies, and what should come of them.
package failures

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/testenv"
)

const mends = "replies: {mode: enforce}, finish: {mode: enforce}"

// played gives the policy, beside `preset: auto`, under which each kind of report is played. Others are left out.
var played = map[string]string{
	"role_order": "", "call_id": "", "tool_schema": "", "parameter": "", "reasoning": "",
	"bad_call_in_history": "", "context": "", "bad_text": "", "image": "", "content_filter": "",

	"malformed_call": mends, "unknown_tool": mends, "failed_generation": mends, "broken_stream": mends,
	"repetition": mends, "call_as_text": mends, "early_stop": mends,
}

func TestFailures(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "data/failures.jsonl"))
	require.NoError(t, err)
	n := 0
	for line := range strings.Lines(string(data)) {
		row := gjson.Parse(expand(gjson.Parse(line)))
		id, kind := row.Get("id").Str, row.Get("kind").Str
		if policy, ok := played[kind]; ok {
			n++
			t.Run(kind+"/"+id, func(t *testing.T) { play(t, row, policy) })
		}
	}
	require.NotZero(t, n)
}

// expand writes out the long texts that a row gives as $repeat and $join. All else keeps its bytes.
func expand(v gjson.Result) string {
	var parts []string
	repeat, join := v.Get("$repeat"), v.Get("$join")
	switch {
	case v.Type != gjson.JSON || !strings.Contains(v.Raw, `"$repeat"`):
		return v.Raw
	case repeat.Exists():
		return quote(strings.Repeat(repeat.Get("0").Str, int(repeat.Get("1").Int())))
	case join.Exists():
		for _, text := range join.Array() {
			parts = append(parts, gjson.Parse(expand(text)).Str)
		}
		return quote(strings.Join(parts, ""))
	}
	v.ForEach(func(key, member gjson.Result) bool {
		if parts = append(parts, expand(member)); v.IsObject() {
			parts[len(parts)-1] = key.Raw + ":" + parts[len(parts)-1]
		}
		return true
	})
	return v.Raw[:1] + strings.Join(parts, ",") + v.Raw[len(v.Raw)-1:]
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func play(t *testing.T, row gjson.Result, policy string) {
	p := newProvider(row)
	upstream := httptest.NewServer(p)
	t.Cleanup(upstream.Close)
	limits := row.Get("scaled.config.limits").Raw
	proxy := servertest.Start(t, fmt.Sprintf(
		"limits: {%s}\nroutes: [{prefix: /, upstream: %q, policy: p}]\npolicies: {p: {preset: auto, %s}}",
		strings.Trim(limits, "{}"), upstream.URL, policy))
	r := &runtime{T: t, row: row, url: proxy.URL + row.Get("path").Str, body: row.Get("request").Raw}

	got := r.run()
	if mendable := row.Get("mendable"); mendable.Exists() && !mendable.Bool() {
		assert.Len(t, p.log(), 1, "nothing can help, so nothing should be tried")
		return
	}
	check(t, row.Get("expect"), got, p)
	if row.Get("rule").Exists() {
		before := len(p.log())
		r.carryOn(got.text)
		check(t, row.Get("expect"), r.run(), p)
		assert.Len(t, p.log()[before:], 1, "upstream calls for the next message")
	}
}

func check(t *testing.T, expect gjson.Result, got outcome, p *provider) {
	retryable := got.status == http.StatusTooManyRequests || got.status >= http.StatusInternalServerError
	if expect.Get("ends").Bool() || expect.Get("or_retryable").Bool() && retryable {
		return
	}
	require.Equal(t, http.StatusOK, got.status, got.raw)
	var calls []string
	for _, c := range got.calls {
		calls = append(calls, c.name+" "+c.arguments)
	}
	for key, want := range expect.Map() {
		switch key {
		case "answer":
			assert.Contains(t, got.text, want.Str)
		case "exactly":
			assert.Equal(t, want.Str, got.text)
		case "corrected":
			assert.NotEqual(t, want.Str, strings.TrimSpace(got.text))
		case "keeps":
			sent := p.log()[len(p.log())-1]
			for _, text := range want.Array() {
				assert.Contains(t, tight(sent), tight(text.Str))
			}
		case "calls":
			require.Len(t, got.calls, len(want.Array()))
			for i, c := range want.Array() {
				assert.Equal(t, c.Get("name").Str, got.calls[i].name)
				assert.JSONEq(t, c.Get("arguments").Raw, got.calls[i].arguments)
			}
		case "call_matching":
			assert.Regexp(t, "(?m)"+want.Str, strings.Join(append(calls, got.text), "\n"))
		case "never":
			assert.NotRegexp(t, regexp.MustCompile("(?m)"+want.Str), strings.Join(calls, "\n"))
		case "max_calls":
			assert.LessOrEqual(t, len(calls), int(want.Int()))
		case "max_repeats":
			assert.LessOrEqual(t, strings.Count(got.text, expect.Get("repeated").Str), int(want.Int()))
		}
	}
}

func tight(json string) string { return strings.ReplaceAll(json, `": `, `":`) }
