package tracing_test

import (
	"encoding/hex"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/tracing"
	"github.com/turnguard/turnguard/internal/fake"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerID    = "00f067aa0ba902b7"
	traceparent = "00-" + traceID + "-" + callerID + "-01"
)

// collector receives OTLP over HTTP.
type collector struct {
	mu    sync.Mutex
	spans []*tracepb.Span
	text  string
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var export otlp.ExportTraceServiceRequest
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path != "/v1/traces" || r.Header.Get("Authorization") != "Basic a+b=" ||
		r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += export.String()
	for _, resource := range export.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
}

func clearEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
}

func collect(t *testing.T) *collector {
	c := &collector{}
	server := httptest.NewTLSServer(c)
	t.Cleanup(server.Close)
	certificate := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	clearEnvironment(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL+"/")
	t.Setenv("OTEL_EXPORTER_OTLP_CERTIFICATE", certificate)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "x-team=ops, authorization=Basic%20a+b=")
	t.Setenv("OTEL_SERVICE_NAME", "edge-guard")
	return c
}

// play runs an incident as part of the caller's trace, and returns what the provider got.
func play(t *testing.T, incident fake.Incident) []fake.Exchange {
	provider := incident.Provider()
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	p := servertest.Start(t, "routes: [{prefix: /, upstream: '"+upstream.URL+"'}]")
	agent := fake.Agent{
		URL: p.URL, Tools: incident.Tools, Key: "sk-secret",
		Header: http.Header{"Traceparent": {traceparent}, "Tracestate": {"vendor=1"}},
		Client: &http.Client{Transport: keyInQuery{}},
	}
	_, err := agent.Ask(t.Context(), incident.Prompt)
	require.NoError(t, err)
	require.NoError(t, p.Server.Shutdown(t.Context()))
	return provider.Log()
}

type keyInQuery struct{}

func (keyInQuery) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.RawQuery = "key=secret"
	return http.DefaultTransport.RoundTrip(r)
}

func TestEachRequestAndUpstreamCallContinuesTheCallersTrace(t *testing.T) {
	c := collect(t)
	calls := play(t, fake.Research())

	c.mu.Lock()
	defer c.mu.Unlock()
	byID, names := map[string]*tracepb.Span{}, map[string]int{}
	for _, span := range c.spans {
		assert.Equal(t, traceID, hex.EncodeToString(span.TraceId))
		byID[hex.EncodeToString(span.SpanId)] = span
		names[span.Name]++
	}
	assert.Equal(t, map[string]int{"POST /": 3, "upstream forward": 3, "upstream probe": 8, "upstream retry": 2}, names)
	assert.Len(t, calls, 13)
	for _, call := range calls {
		own := byID[strings.Split(call.Header.Get("Traceparent"), "-")[2]]
		require.NotNil(t, own, "the provider is given the call's span")
		assert.Equal(t, call.Probe(), own.Name == "upstream probe")
		assert.Equal(t, callerID, hex.EncodeToString(byID[hex.EncodeToString(own.ParentSpanId)].GetParentSpanId()))
		assert.Equal(t, "vendor=1", call.Header.Get("Tracestate"))
	}
	assert.Contains(t, c.text, `"recovered"`)
	assert.Contains(t, c.text, `"edge-guard"`)
	assert.NotContains(t, c.text, "secret")
	for _, key := range []string{"gen_ai.operation.name", "gen_ai.provider.name", "url.scheme", "server.port", "error.type"} {
		assert.Contains(t, c.text, key)
	}
	assert.NotContains(t, c.text, "gen_ai.conversation.id", "it would be a digest of content")
}

func TestWithTracingOffTraceparentPassesUntouched(t *testing.T) {
	for name, turnOff := range map[string][2]string{
		"no endpoint":   {"OTEL_EXPORTER_OTLP_ENDPOINT", ""},
		"disabled":      {"OTEL_SDK_DISABLED", "TRUE"},
		"no exporter":   {"OTEL_TRACES_EXPORTER", "none"},
		"a bad setting": {"OTEL_EXPORTER_OTLP_PROTOCOL", "thrift"},
	} {
		t.Run(name, func(t *testing.T) {
			c := collect(t)
			t.Setenv(turnOff[0], turnOff[1])
			calls := play(t, fake.Research())
			require.NotEmpty(t, calls)
			for _, call := range calls {
				assert.Equal(t, traceparent, call.Header.Get("Traceparent"))
			}
			assert.Empty(t, c.spans)
		})
	}
}

func TestABadSettingIsNamedAndNotQuoted(t *testing.T) {
	for name, value := range map[string]string{
		"OTEL_TRACES_EXPORTER":        "zipkin",
		"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
		"OTEL_EXPORTER_OTLP_ENDPOINT": "secret:4318",
	} {
		collect(t)
		t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "")
		t.Setenv(name, value)
		_, err := tracing.FromEnvironment(t.Context(), "")
		require.ErrorContains(t, err, name)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestAnIgnoredSettingIsLoggedAndNotQuoted(t *testing.T) {
	collect(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "secret")
	p := servertest.Process(t, "--upstream", "http://127.0.0.1:1")
	p.AwaitLog(t, "an OTEL_ setting is ignored")
	assert.NotContains(t, p.Log(), "secret")
}
