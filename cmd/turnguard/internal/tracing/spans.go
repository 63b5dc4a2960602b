package tracing

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/turnguard/turnguard/internal/trip"
)

// Requests is the middleware that opens a span for each request on a route. A
// nil Tracer adds none. Spans hold no path, query, request header or body,
// since any of these can carry a credential.
func (t *Tracer) Requests(route, scheme string, next http.RoundTripper) http.RoundTripper {
	if t == nil {
		return next
	}
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		current, provider := trip.From(req.Context()), req.URL.Hostname()
		ctx := propagation.TraceContext{}.Extract(req.Context(), propagation.HeaderCarrier(req.Header))
		ctx, span := t.tracer.Start(ctx, req.Method+" "+route,
			trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(current.Start),
			trace.WithAttributes(
				text("http.request.method", req.Method),
				text("http.route", route),
				text("url.scheme", scheme),
				text("turnguard.request_id", current.ID),
			))
		resp, err := next.RoundTrip(req.WithContext(ctx))
		status := trip.Status(ctx, resp, err)
		end := func(broken bool) {
			setStatus(span, status, http.StatusInternalServerError, broken)
			describe(span, &current.Summary, provider)
			span.End()
		}
		if err != nil {
			end(false)
			return nil, err
		}
		trip.Watch(resp, nil, end)
		return resp, nil
	})
}

// describe adds what the round loop learned. The conversation's id may be a
func describe(span trace.Span, s *trip.Summary, host string) {
	if s.Dialect == "" {
		return
	}
	operation := "chat"
	if s.Dialect == "gemini" {
		operation = "generate_content"
	}
	span.SetAttributes(
		text("gen_ai.operation.name", operation),
		text("gen_ai.provider.name", providerName(host, s.Dialect)),
		text("gen_ai.request.model", s.Model),
		text("turnguard.conversation", s.Conversation),
		text("turnguard.dialect", s.Dialect),
		text("turnguard.policy", s.Policy),
		attribute.StringSlice("turnguard.actions", s.Actions),
		attribute.Int("turnguard.extra_calls", s.ExtraCalls),
		attribute.Int("turnguard.extra_tokens", s.ExtraTokens.Input+s.ExtraTokens.Output),
	)
}

// providerName is the conventions' name for the provider at host or, for a
// gateway or any other, for the one whose API it speaks.
func providerName(host, dialect string) string {
	for end, name := range map[string]string{
		"aiplatform.googleapis.com": "gcp.vertex_ai", ".rep.googleapis.com": "gcp.vertex_ai",
		"generativelanguage.googleapis.com": "gcp.gemini", ".amazonaws.com": "aws.bedrock", ".azure.com": "azure.ai.openai",
		".deepseek.com": "deepseek", ".groq.com": "groq", ".mistral.ai": "mistral_ai", ".x.ai": "x_ai",
	} {
		if strings.HasSuffix(host, end) {
			return name
		}
	}
	byDialect := map[string]string{
		"messages": "anthropic", "gemini": "gcp.gen_ai", "interactions": "gcp.gen_ai", "converse": "aws.bedrock",
		"ollama": "ollama",
	}
	return cmp.Or(byDialect[dialect], "openai")
}

// Calls is the middleware that opens a span for each upstream call, and passes it on to the provider.
func (t *Tracer) Calls(next http.RoundTripper) http.RoundTripper {
	if t == nil {
		return next
	}
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		purpose := string(trip.CallOf(req.Context()).Purpose)
		ctx, span := t.tracer.Start(req.Context(), "upstream "+purpose,
			trace.WithSpanKind(trace.SpanKindClient),
			trace.WithAttributes(
				text("http.request.method", req.Method),
				text("url.scheme", req.URL.Scheme),
				text("server.address", req.URL.Hostname()),
				attribute.Int("server.port", port(req.URL)),
				text("turnguard.purpose", purpose),
			))
		req = req.Clone(ctx)
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(req.Header))
		resp, err := next.RoundTrip(req)
		if err != nil {
			span.SetAttributes(text("error.type", errorType(err)))
			span.SetStatus(codes.Error, strings.ToValidUTF8(err.Error(), "\uFFFD"))
			span.End()
			return nil, err
		}
		status := resp.StatusCode
		trip.Watch(resp, nil, func(broken bool) {
			setStatus(span, status, http.StatusBadRequest, broken)
			span.End()
		})
		return resp, nil
	})
}

func port(u *url.URL) int {
	if n, err := strconv.Atoi(u.Port()); err == nil {
		return n
	}
	if u.Scheme == "https" {
		return 443
	}
	return 80
}

func errorType(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout"
	case errors.Is(err, context.Canceled):
		return "canceled"
	}
	return "connection"
}

// setStatus marks span as failed if its response was broken off, or its status is failsFrom or more.
func setStatus(span trace.Span, status, failsFrom int, broken bool) {
	span.SetAttributes(attribute.Int("http.response.status_code", status))
	switch {
	case status >= failsFrom:
		span.SetAttributes(text("error.type", strconv.Itoa(status)))
	case broken:
		span.SetAttributes(text("error.type", "cut"))
	default:
		return
	}
	span.SetStatus(codes.Error, "")
}

// text copies value, which may lie in a request's buffer. Bytes that are not
// UTF-8, or very many, would cost the whole batch its export.
func text(key, value string) attribute.KeyValue {
	const maxLength = 256
	return attribute.String(key, strings.ToValidUTF8(strings.Clone(value[:min(len(value), maxLength)]), "\uFFFD"))
}
