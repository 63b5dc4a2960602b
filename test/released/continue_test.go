package released

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/redistest"
)

// The provider gets the bytes that the release sent it, and an open round ends with its answer.
func TestConversationsGoOn(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, f *fixture, server *redistest.Server) { f.goOn(t, server) })
}

// What a release stored goes on after encryption is turned on, or its key is rotated.
func TestConversationsGoOnUnderANewKey(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, f *fixture, server *redistest.Server) {
		f.goOn(t, server, strings.Repeat("A", 43))
	})
}

func (f *fixture) goOn(t *testing.T, server *redistest.Server, newKeys ...string) {
	provider := &provider{}
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	proxy := servertest.Process(t, "--config", f.config(t, server, upstream.URL, newKeys...))

	var renamed []string
	for i, x := range f.Next {
		rename := strings.NewReplacer(renamed...).Replace
		provider.expect(x.Upstream)
		header, body := x.send(t, proxy.URL, rename(x.Request))

		got := provider.received()
		require.Len(t, got, len(x.Upstream), "upstream calls for request %d", i)
		for j, call := range x.Upstream {
			assert.Equal(t, call.Path, got[j].Path)
			want, sent := rename(call.Request), got[j].Request
			if i > 0 {
				first := len(gjson.Get(f.Next[0].Upstream[0].Request, "input").Array())
				want, sent = byReference(t, want, first), byReference(t, sent, first)
			}
			assert.Equal(t, want, sent, "what the provider got for request %d", i)
		}
		if strings.Contains(t.Name(), "/asked") {
			// A release kept nothing by which a yes could be used up, so its question is put again.
			assert.Contains(t, body, "(ref ")
			assert.NotContains(t, body, "reworded", "the call went out")
			return
		}
		assert.Equal(t, x.Action, header.Get("X-Turnguard-Action"), "request %d", i)
		x.checkResponse(t, body)
		renamed = append(renamed, pairIDs(string(x.Response), body)...)
	}
}

// byReference leaves only the ids of the Responses items from first on. Those come from steps that this
// build has made, and it may send whole what the release referred to.
func byReference(t *testing.T, body string, first int) string {
	for i, item := range gjson.Get(body, "input").Array() {
		if id := item.Get("id"); i >= first && id.Exists() {
			var err error
			body, err = sjson.SetRaw(body, fmt.Sprint("input.", i), id.Raw)
			require.NoError(t, err)
		}
	}
	return body
}

func (x *exchange) send(t *testing.T, base, body string) (http.Header, string) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, base+x.Path, strings.NewReader(body))
	require.NoError(t, err)
	for name, value := range x.Header {
		req.Header.Set(name, value)
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, "%s", got)
	return resp.Header, string(got)
}

// roundWords are what the model says inside a round, which the user never sees.
var roundWords = []string{"As I said above.", "Let me zip it."}

func (x *exchange) checkResponse(t *testing.T, body string) {
	if n := len(x.Upstream); n > 0 && x.Response == x.Upstream[n-1].Reply {
		assert.Equal(t, string(x.Response), body, "a reply that no guard touched")
		return
	}
	assert.Contains(t, body+unwrapped(body), x.Text)
	for _, words := range roundWords {
		assert.NotContains(t, body+unwrapped(body), words)
	}
}

var bedrockChunk = regexp.MustCompile(`"bytes":"([^"]+)"`)

// unwrapped returns the events that Bedrock's streams carry in base64.
func unwrapped(body string) string {
	var events []byte
	for _, match := range bedrockChunk.FindAllStringSubmatch(body, -1) {
		events, _ = base64.StdEncoding.AppendDecode(events, []byte(match[1]))
	}
	return string(events)
}

var idMember = regexp.MustCompile(`"id":"([^"]+)"`)

// pairIDs pairs the ids of two responses. Those that turnguard makes up differ
// in each run, and a runtime sends them back.
func pairIDs(released, now string) (pairs []string) {
	old, fresh := distinctIDs(released), distinctIDs(now)
	for i := range min(len(old), len(fresh)) {
		pairs = append(pairs, `"`+old[i]+`"`, `"`+fresh[i]+`"`)
	}
	return pairs
}

func distinctIDs(body string) (ids []string) {
	for _, match := range idMember.FindAllStringSubmatch(body, -1) {
		if !slices.Contains(ids, match[1]) {
			ids = append(ids, match[1])
		}
	}
	return ids
}

// provider gives the replies that the release got, in order.
type provider struct {
	mu          sync.Mutex
	script, got []upstreamCall
}

func (p *provider) expect(calls []upstreamCall) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.script, p.got = calls, nil
}

func (p *provider) received() []upstreamCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.got
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	n := len(p.got)
	p.got = append(p.got, upstreamCall{Path: r.URL.RequestURI(), Request: string(body)})
	if n >= len(p.script) {
		http.Error(w, "the release made no such call", http.StatusTeapot)
		return
	}
	w.Header().Set("Content-Type", p.script[n].ContentType)
	_, _ = io.WriteString(w, string(p.script[n].Reply))
}
