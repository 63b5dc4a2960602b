package dialects

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

const notice = "set aside"

func read(t *testing.T, d dialect.Dialect, body []byte) *dialect.Request {
	t.Helper()
	r, err := dialect.Read(d, body)
	require.NoError(t, err, "%s", body)
	return r
}

// pairs lists each call with the result that answers it.
func pairs(t *testing.T, r *dialect.Request) (list []string) {
	for _, turn := range r.Turns {
		for _, c := range turn.Calls {
			require.NotNil(t, c.Result, "call %s is unanswered", c.ID)
			list = append(list, c.ID+" "+c.Tool+" "+c.Result.CallID)
		}
		for _, result := range turn.Results {
			require.NotNil(t, result.Call, "result %s is an orphan", result.CallID)
		}
	}
	return list
}

// randomFacts nudges, sets aside and clears at random, as a conversation's guards might over time.
func randomFacts(r *rand.Rand, req *dialect.Request) (facts []fact.Fact, edits transcript.Edits) {
	d, t := req.Dialect, &req.Transcript
	for i := range t.Turns {
		if call := t.Turns[i].FirstCall(); call != nil && r.IntN(4) == 0 {
			held := d.History(rawjson.Lenient(d.Compose(dialect.Answer{Text: "held"})))
			held = rawjson.Array(append(dialect.Raws(rawjson.Lenient(held)), req.UserTurn("nudge"))...)
			anchor := history(req).CallAnchor(i, call.ID, call)
			facts = append(facts, fact.Fact{
				Kind: fact.Nudged, Anchor: anchor, Tool: call.Tool, Raw: fact.CallDigest(call), Items: held,
				Held: &fact.Held{Answer: "held"}, Hidden: &fact.Hiding{Dialect: d.Name()},
			})
			edits.Splices = append(edits.Splices, transcript.Splice{Before: i, Hidden: held, Anchor: anchor})
		}
	}
	results := slices.DeleteFunc(slices.Collect(t.Results(0)), func(*transcript.Result) bool { return r.IntN(3) > 0 })
	after := setAside(t, edits, results, notice)
	after.ChangeFrom(t, r.IntN(2*len(t.Turns)), transcript.Clear)
	return append(facts, fact.Learn(t, edits, after)...), after
}

func replay(t *testing.T, d dialect.Dialect, facts []fact.Fact, body []byte) string {
	req := read(t, d, body)
	memory := fact.Remember(facts)
	return string(req.Rewrite(memory.Edits(&req.Transcript, d.Name(), places(memory, history(req)))))
}

func history(req *dialect.Request) *fact.History {
	return &fact.History{Run: req.Run(transcript.Habits{}), Context: func() string { return "" }}
}

// reserialise spells body as another JSON library would.
func reserialise(t *testing.T, body []byte) []byte {
	var v any
	require.NoError(t, json.Unmarshal(body, &v))
	out, err := json.MarshalIndent(v, "", " ")
	require.NoError(t, err)
	return out
}

func TestEditsKeepTheirPromises(t *testing.T) {
	for _, d := range generated {
		t.Run(d.Name(), func(t *testing.T) {
			for seed := range uint64(300) {
				r := rand.New(rand.NewPCG(seed, 0))
				s := generate(r)
				req := read(t, d, s.body(d))
				facts, edits := randomFacts(r, req)
				sent := string(req.Rewrite(edits))

				require.Equal(t, pairs(t, req), pairs(t, read(t, d, []byte(sent))), "seed %d: pairing", seed)
				require.Equal(t, len(edits.Notices), strings.Count(sent, notice), "seed %d", seed)
				requireUntouched(t, req, edits, sent)

				require.Equal(t, sent, replay(t, d, facts, s.body(d)), "seed %d: replay", seed)
				require.JSONEq(t, sent, replay(t, d, facts, reserialise(t, s.body(d))), "seed %d: other spelling", seed)
				longer := slices.Concat(s, generate(r))
				require.True(t, strings.HasPrefix(replay(t, d, facts, longer.body(d)), strings.TrimSuffix(sent, "]"+bodyTail)),
					"seed %d: a later request extends this one", seed)
			}
		})
	}
}

func requireUntouched(t *testing.T, req *dialect.Request, edits transcript.Edits, sent string) {
	require.True(t, strings.HasPrefix(sent, bodyHead) && strings.HasSuffix(sent, bodyTail), sent)
	for i, turn := range req.Turns {
		edited := edits.Turns[i] != transcript.Keep
		for j := range turn.Results {
			edited = edited || edits.Notices[&turn.Results[j]] != ""
		}
		for _, item := range turn.Source {
			if !edited {
				var found bool
				_, sent, found = strings.Cut(sent, item.Raw())
				require.True(t, found, "turn %d changed: %s", i, item.Raw())
			}
		}
	}
}

func TestAProbeHoldsOneResultAndTheSelectors(t *testing.T) {
	s := script{{user: "secret"}, {text: "secret", calls: []call{{"a", "fetch", `{"q":"secret"}`, "page"}, {"b", "exec", "{}", "secret"}}}}
	for _, d := range generated {
		req := read(t, d, s.body(d))
		probe := req.Probe(slices.Collect(req.Results(0))[0])
		assert.Len(t, pairs(t, read(t, d, probe)), 1, d.Name())
		assert.Contains(t, string(probe), `"page"`)
		assert.Contains(t, string(probe), `"guardrails":["g"]`)
		assert.NotContains(t, string(probe), "secret")
	}
}

func TestCustomAndLegacyCallsAreEditedToo(t *testing.T) {
	for path, bodies := range map[string][2]string{
		"/responses": {
			`{"input":[{"type":"custom_tool_call","id":"ctc_1","call_id":"a","name":"fetch","input":"copy"},
				{"type":"custom_tool_call_output","call_id":"a","output":[{"type":"input_image","image_url":"data:page"}]}]}`,
			`{"input":[{"type":"custom_tool_call","call_id":"a","name":"fetch","input":"{}"},
				{"type":"custom_tool_call_output","call_id":"a","output":"set aside"}]}`,
		},
		"/chat/completions": {
			`{"messages":[{"role":"assistant","tool_calls":[{"id":"a","type":"custom","custom":{"name":"fetch","input":"copy"}}]},
				{"role":"tool","tool_call_id":"a","content":"page"},
				{"role":"assistant","function_call":{"name":"fetch","arguments":"copy"}},{"role":"function","name":"fetch","content":"page"}]}`,
			`{"messages":[{"role":"assistant","tool_calls":[{"id":"a","type":"custom","custom":{"name":"fetch","input":"{}"}}]},
				{"role":"tool","tool_call_id":"a","content":"set aside"},
				{"role":"assistant","function_call":{"name":"fetch","arguments":"{}"}},{"role":"function","name":"fetch","content":"set aside"}]}`,
		},
	} {
		d, _ := ForPath(path)
		req := read(t, d, []byte(bodies[0]))
		require.NotEmpty(t, pairs(t, req))
		edits := setAside(&req.Transcript, transcript.Edits{}, slices.Collect(req.Results(0)), notice)
		edits.ChangeFrom(&req.Transcript, 0, transcript.Clear)
		assert.JSONEq(t, bodies[1], string(req.Rewrite(edits)))
	}
}

func TestANudgeIsNotFoundInALookAlikeConversation(t *testing.T) {
	sends := step{text: "x", calls: []call{{"call_0", "send", "{}", "ok"}}}
	for _, d := range generated {
		mine := read(t, d, script{{user: "I am A"}, sends}.body(d))
		at := mine.AfterModel() - 1
		call := mine.Turns[at].FirstCall()
		memory := fact.Remember([]fact.Fact{{
			Kind: fact.Nudged, Tool: "send", Raw: fact.CallDigest(call), Anchor: history(mine).CallAnchor(at, call.ID, call),
			Held: new(fact.Held), Hidden: new(fact.Hiding),
		}})
		assert.Len(t, places(memory, history(mine)), 1, d.Name())
		assert.Empty(t, places(memory, history(read(t, d, script{{user: "I am B"}, sends}.body(d)))), d.Name())
	}
}

// Anchors are part of the stored format: if this fails, stored facts no longer match.
func TestAnchorsAreStable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var anchors []string
	for range 20 {
		for _, d := range generated {
			req := read(t, d, generate(r).body(d))
			facts, _ := randomFacts(r, req)
			for _, f := range facts {
				anchors = append(anchors, f.Field())
			}
			anchors = append(anchors, fact.Identify(req.Run(transcript.Habits{}), transcript.Reply{}, "").Own)
		}
	}
	assert.Equal(t, "0e7f872b270b57ddd95f50e2f28e1f53", fact.Digest(anchors...))
}

func BenchmarkRead(b *testing.B) {
	var s script
	for r := rand.New(rand.NewPCG(1, 0)); len(s) < 500; {
		s = append(s, generate(r)...)
	}
	for _, d := range generated {
		b.Run(d.Name(), func(b *testing.B) {
			body := s.body(d)
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := dialect.Read(d, body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// setAside returns edits with notice in place of results, and without the thinking that this invalidates.
func setAside(t *transcript.Transcript, edits transcript.Edits, results []*transcript.Result, notice string) transcript.Edits {
	edits = edits.Clone()
	first := len(t.Turns)
	for _, result := range results {
		edits.Notices[result] = notice
		first = min(first, result.Turn)
	}
	edits.ChangeFrom(t, first, transcript.Unsign)
	return edits
}

// places also finds the rounds that an older release stored.
func places(memory *fact.Memory, h *fact.History) []fact.Place {
	memory.Upgrade(fact.Old{History: h})
	return memory.Places(h)
}
