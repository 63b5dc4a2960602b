package tracing_test

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/tracing"
)

const (
	traceID     = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerID    = "00f067aa0ba902b7"
	traceparent = "00-" + traceID + "-" + callerID + "-01"
)

// collector receives OTLP over HTTP or gRPC.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	mu    sync.Mutex
	spans []*tracepb.Span
	text  string
}

func (c *collector) Export(_ context.Context, r *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text += r.String()
	for _, resource := range r.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var export otlp.ExportTraceServiceRequest
	if body, _ := io.ReadAll(r.Body); r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = c.Export(r.Context(), &export)
}

func clearEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
}

func collect(t *testing.T, protocol string) *collector {
	clearEnvironment(t)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
	c := &collector{}
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+ln.Addr().String())
	if protocol == "grpc" {
		server := grpc.NewServer()
		otlp.RegisterTraceServiceServer(server, c)
		go func() { _ = server.Serve(ln) }()
		t.Cleanup(server.Stop)
	} else {
		go func() { _ = http.Serve(ln, c) }()
		t.Cleanup(func() { ln.Close() })
	}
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
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			c := collect(t, protocol)
			calls := play(t, fake.Research())

			c.mu.Lock()
			defer c.mu.Unlock()
			byID, names := map[string]*tracepb.Span{}, map[string]int{}
			for _, span := range c.spans {
				assert.Equal(t, traceID, hex.EncodeToString(span.TraceId))
				byID[hex.EncodeToString(span.SpanId)] = span
				names[span.Name]++
			}
			assert.Equal(t, map[string]int{"POST /": 3, "upstream forward": 3, "upstream probe": 3, "upstream retry": 2}, names)
			assert.Len(t, calls, 8)
			for _, call := range calls {
				own := byID[strings.Split(call.Header.Get("Traceparent"), "-")[2]]
				require.NotNil(t, own, "the provider is given the call's span")
				assert.Equal(t, call.Probe(), own.Name == "upstream probe")
				assert.Equal(t, callerID, hex.EncodeToString(byID[hex.EncodeToString(own.ParentSpanId)].GetParentSpanId()))
				assert.Equal(t, "vendor=1", call.Header.Get("Tracestate"))
			}
			assert.Contains(t, c.text, `"recovered"`)
			assert.Contains(t, c.text, `"service.name"`)
			assert.NotContains(t, c.text, "secret")
		})
	}
}

func TestWithTracingOffTraceparentPassesUntouched(t *testing.T) {
	for name, turnOff := range map[string][2]string{
		"no endpoint": {"OTEL_EXPORTER_OTLP_ENDPOINT", ""},
		"disabled":    {"OTEL_SDK_DISABLED", "TRUE"},
		"no exporter": {"OTEL_TRACES_EXPORTER", "none"},
	} {
		t.Run(name, func(t *testing.T) {
			c := collect(t, "")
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

func TestAnUnknownProtocolIsNamed(t *testing.T) {
	collect(t, "thrift")
	_, err := tracing.FromEnvironment(t.Context(), "")
	assert.ErrorContains(t, err, `OTEL_EXPORTER_OTLP_PROTOCOL is "thrift"`)
}
