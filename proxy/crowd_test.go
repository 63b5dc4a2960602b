package proxy_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/session"
)

// This file is the cast of TestACrowdOnOneKey: runtimes, a model and a store that misbehave as real ones do.

// idStyle says what becomes of call ids between the provider and the runtime.
type idStyle string

const (
	randomIDs  idStyle = "random"
	countedIDs idStyle = "counted"
	// hashedIDs look random, but are the same for the same tool and arguments.
	hashedIDs idStyle = "hashed"
	// strippedIDs lose their punctuation, and gain a suffix.
	strippedIDs idStyle = "stripped"
	// No ticket travels in the last three: the provider prescribes its ids or gives none, or the runtime replaces them.
	prescribedIDs idStyle = "prescribed"
	noIDs         idStyle = "none"
	replacedIDs   idStyle = "replaced"
)

var idStyles = []idStyle{randomIDs, countedIDs, hashedIDs, strippedIDs, prescribedIDs, noIDs, replacedIDs}

// A message is the user's, the model's answer, or a call together with its result.
type message struct {
	user, text, tool, id string
	// round is set on the call that opens one.
	round *round
}

// round is what the test knows of a round.
type round struct {
	answer string
	// faults are what has happened since it began.
	faults map[string]bool
}

// A user is one conversation, or one fork of it.
type user struct {
	name, system, token, conversation string
	history                           []message
	// dropsText is set for a runtime that keeps no text beside calls.
	dropsText bool
}

const (
	makeTool, sendTool, readTool = "code_exec", "send_attachments", "read_file"
	chatTools                    = `[{"type":"function","function":{"name":"code_exec"}},{"type":"function","function":{"name":"send_attachments"}}]`
	geminiTools                  = `[{"functionDeclarations":[{"name":"code_exec"},{"name":"send_attachments"}]}]`
)

var results = map[string]string{makeTool: `{"files_out":["report.pdf"]}`, sendTool: `{"sent":true}`, readTool: `{"text":"notes"}`}

func (u *user) chatBody() string {
	items := []string{fmt.Sprintf(`{"role":"system","content":%q}`, u.system)}
	for _, m := range u.history {
		switch {
		case m.user != "":
			items = append(items, fmt.Sprintf(`{"role":"user","content":%q}`, m.user))
		case m.tool == "":
			items = append(items, fmt.Sprintf(`{"role":"assistant","content":%q}`, m.text))
		default:
			items = append(items, fmt.Sprintf(`{"role":"assistant","content":%q,"tool_calls":[%s]},{"role":"tool","tool_call_id":%q,"content":%q}`,
				m.text, chatCall(m.id, m.tool), m.id, results[m.tool]))
		}
	}
	return `{"model":"m","tools":` + chatTools + `,"messages":[` + strings.Join(items, ",") + `]}`
}

func chatCall(id, tool string) string {
	return fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":"{}"}}`, id, tool)
}

func geminiCall(tool string) string {
	return fmt.Sprintf(`{"functionCall":{"name":%q,"args":{}}}`, tool)
}

func (u *user) geminiBody() string {
	var items []string
	for _, m := range u.history {
		switch {
		case m.user != "":
			items = append(items, fmt.Sprintf(`{"role":"user","parts":[{"text":%q}]}`, m.user))
		case m.tool == "":
			items = append(items, fmt.Sprintf(`{"role":"model","parts":[{"text":%q}]}`, m.text))
		default:
			items = append(items, fmt.Sprintf(`{"role":"model","parts":[{"text":%q},%s]},{"role":"user","parts":[{"functionResponse":{"name":%q,"response":%s}}]}`,
				m.text, geminiCall(m.tool), m.tool, results[m.tool]))
		}
	}
	return fmt.Sprintf(`{"systemInstruction":{"parts":[{"text":%q}]},"tools":%s,"contents":[%s]}`, u.system, geminiTools, strings.Join(items, ","))
}

// signed matches the model's text, which always names the user that it was written for.
var signed = regexp.MustCompile(`for (user\d+)\.`)

// model is the provider. It is told whose request is under way, which the proxy is not.
type model struct {
	*testing.T
	*rand.Rand
	style idStyle
	user  *user
	// said is the last text that it wrote before a nudge, or else in this request.
	said    string
	written int
}

func (m *model) RoundTrip(req *http.Request) (*http.Response, error) {
	data, err := io.ReadAll(req.Body)
	require.NoError(m, err)
	require.NoError(m, req.Body.Close())
	m.checkOwn(string(data), "upstream was sent")
	last := m.user.history[len(m.user.history)-1]
	var tool, text string
	switch {
	case trip.CallOf(req.Context()).Purpose == trip.Nudge:
		tool = []string{sendTool, sendTool, sendTool, readTool, ""}[m.IntN(5)]
	case last.user != "":
		tool = makeTool
	case last.tool == readTool, last.tool == makeTool && m.IntN(4) == 0:
		tool = sendTool
	}
	if tool == "" {
		m.written++
		text = fmt.Sprintf("Answer %d for %s.", m.written, m.user.name)
		m.said = cmp.Or(m.said, text)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(m.reply(tool, text)))}, nil
}

func (m *model) checkOwn(text, what string) {
	for _, match := range signed.FindAllStringSubmatch(text, -1) {
		if match[1] != m.user.name {
			m.Fatalf("with %s ids, for %s, %s another's text: %s", m.style, m.user.name, what, text)
		}
	}
}

func (m *model) reply(tool, text string) string {
	switch {
	case m.style == noIDs && tool != "":
		return `{"candidates":[{"content":{"role":"model","parts":[` + geminiCall(tool) + `]},"finishReason":"STOP"}]}`
	case m.style == noIDs:
		return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]},"finishReason":"STOP"}]}`, text)
	case tool == "":
		return fmt.Sprintf(`{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, text)
	}
	id := fmt.Sprintf("call_%x", sha256.Sum256(fmt.Append(nil, m.Uint64())))[:29]
	switch m.style {
	case countedIDs:
		id = "call_0"
	case hashedIDs:
		id = fmt.Sprintf("call_%x", sha256.Sum256([]byte(tool)))[:29]
	case prescribedIDs:
		id = "functions." + tool + ":0"
	}
	return `{"choices":[{"message":{"role":"assistant","tool_calls":[` + chatCall(id, tool) + `]},"finish_reason":"tool_calls"}]}`
}

// flaky is a store whose data can be lost, and that can be too slow or too full.
type flaky struct {
	session.Store
	slow, full bool
}

func (f *flaky) Recall(ctx context.Context, keys ...fact.Key) ([][]fact.Fact, error) {
	if f.slow {
		return make([][]fact.Fact, len(keys)), context.DeadlineExceeded
	}
	return f.Store.Recall(ctx, keys...)
}

func (f *flaky) Add(ctx context.Context, key fact.Key, facts []fact.Fact) error {
	switch {
	case f.slow:
		return context.DeadlineExceeded
	case f.full:
		return fact.ErrTooMany
	}
	return f.Store.Add(ctx, key, facts)
}
