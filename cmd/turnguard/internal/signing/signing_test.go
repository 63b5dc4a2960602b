package signing_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
)

const (
	teamKey  = "made-up-team-key"
	converse = "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aprofile%2Fclaude/converse"
	// stranded has made a file and not sent it, so its stop turn draws a hidden call.
	stranded = `{"toolConfig":{"tools":[{"toolSpec":{"name":"send_file"}}]},"messages":[
		{"role":"user","content":[{"text":"Write it."}]},
		{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"code_exec","input":{}}}]},
		{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"json":{"files_out":["a.pdf"]}}]}}]}]}`
)

var identity = aws.Credentials{AccessKeyID: "AKIDMADEUP", SecretAccessKey: "made-up-secret"}

// verify signs what arrived all over again, as the service does.
func verify(t *testing.T, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	assert.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(req.Header), teamKey)
	got := req.Header.Get("Authorization")
	_, names, _ := strings.Cut(got, "SignedHeaders=")
	names, _, _ = strings.Cut(names, ",")
	again, err := http.NewRequestWithContext(t.Context(), req.Method, "http://"+req.Host+req.RequestURI, bytes.NewReader(body))
	assert.NoError(t, err)
	for name := range strings.SplitSeq(names, ";") {
		if name != "host" && name != "content-length" {
			again.Header[name] = req.Header.Values(name)
		}
	}
	delete(again.Header, "x-amz-date")
	at, err := time.Parse("20060102T150405Z", req.Header.Get("X-Amz-Date"))
	assert.NoError(t, err)
	assert.NoError(t, v4.NewSigner().SignHTTP(t.Context(), identity, again, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", "us-east-1", at))
	assert.Equal(t, again.Header.Get("Authorization"), got)
}

func setIdentity(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": identity.AccessKeyID, "AWS_SECRET_ACCESS_KEY": identity.SecretAccessKey, "AWS_SESSION_TOKEN": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func TestTheUpstreamMayBeAnSDKsBaseURL(t *testing.T) {
	setIdentity(t)
	upstream := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { verify(t, req) }))
	defer upstream.Close()
	for _, c := range []struct {
		base, path string
		status     int
	}{
		{"/anthropic", "/v1/messages", http.StatusOK},
		{"/openai/v1/", "/responses", http.StatusOK},
		{"/gateway/openai/v1", "/chat/completions", http.StatusOK},
		{"/gateway", "/model/m/converse", http.StatusOK},
		{"/openai/v1", "/files", http.StatusForbidden},
		{"/gateway", "/jobs/model/m/converse", http.StatusForbidden},
	} {
		const format = "routes: [{upstream: %q, aws: {region: us-east-1, callers: %s}}]"
		proxy := servertest.Start(t, fmt.Sprintf(format, upstream.URL+c.base, teamKey))
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, proxy.URL+c.path, strings.NewReader("{}"))
		require.NoError(t, err)
		req.Header.Set("Authorization", "Bearer "+teamKey)
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, c.status, resp.StatusCode, c.base+c.path)
	}
}

func TestARouteSignsForItsCallersAndForNobodyElse(t *testing.T) {
	setIdentity(t)
	var calls atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		calls.Add(1)
		verify(t, req)
		assert.Equal(t, converse, req.RequestURI)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"output":{"message":{"role":"assistant","content":[{"text":"Done."}]}},"stopReason":"end_turn"}`)
	}))
	defer upstream.Close()
	proxy := servertest.Start(t, fmt.Sprintf("routes: [{upstream: %q, aws: {region: us-east-1, callers: [other, %s]}}]", upstream.URL, teamKey))

	for name, c := range map[string]struct {
		method, path, authorization string
		status, calls               int
	}{
		"a caller, and its nudge": {http.MethodPost, converse, "Bearer " + teamKey, http.StatusOK, 2},
		"no key":                  {http.MethodPost, converse, "", http.StatusUnauthorized, 0},
		"an empty key":            {http.MethodPost, converse, "Bearer ", http.StatusUnauthorized, 0},
		"another key":             {http.MethodPost, converse, "Bearer " + teamKey + "x", http.StatusUnauthorized, 0},
		"a caller's signature":    {http.MethodPost, converse, "AWS4-HMAC-SHA256 " + teamKey, http.StatusUnauthorized, 0},
		"another service":         {http.MethodPost, "/guardrails", "Bearer " + teamKey, http.StatusForbidden, 0},
		"a path that ends alike":  {http.MethodPost, "/jobs/model/m/converse", "Bearer " + teamKey, http.StatusForbidden, 0},
		"another method":          {http.MethodDelete, converse, "Bearer " + teamKey, http.StatusForbidden, 0},
	} {
		req, err := http.NewRequestWithContext(t.Context(), c.method, proxy.URL+c.path, strings.NewReader(stranded))
		require.NoError(t, err)
		req.Header = http.Header{"Authorization": {c.authorization}, "X-Api-Key": {teamKey}, "X-Amz-Date": {"20200101T000000Z"}}
		resp, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, c.status, resp.StatusCode, name)
		assert.Equal(t, c.calls, int(calls.Swap(0)), name)
	}
}
