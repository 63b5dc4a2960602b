package scenario

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/vertex"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const region = "us-east-1"

// envelope is the cloud API that carries Messages or Gemini, if any does.
type envelope int

const (
	bare envelope = iota
	inInvoke
	inVertex
	inCodeAssist
)

// messagesOptions points Anthropic's SDK at the proxy. Every key is given, so that the SDK looks for none.
func (s *scene) messagesOptions(ctx context.Context) []option.RequestOption {
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), option.WithHTTPClient(s.tap.client()), option.WithMaxRetries(s.retries),
	}
	switch s.envelope {
	case inInvoke:
		config := aws.Config{Region: region, BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(s.key)}
		return append(options, bedrock.WithConfig(config), option.WithBaseURL(s.baseURL()))
	case inVertex:
		token := &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: s.key})}
		// For Vertex the SDK takes no base URL with a path.
		prefixed := option.WithMiddleware(func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			req.URL.Path, req.URL.RawPath = s.prefix+req.URL.Path, ""
			return next(req)
		})
		return append(options, vertex.WithCredentials(ctx, "global", "project", token), option.WithBaseURL(s.proxy.URL), prefixed)
	default:
		return append(options, option.WithBaseURL(s.baseURL()), option.WithAPIKey(s.key))
	}
}

// chunks returns the events that a stream of InvokeModel holds in base64.
func chunks(stream string) string {
	var events strings.Builder
	for frames := strings.NewReader(stream); ; {
		frame, err := eventstream.NewDecoder().Decode(frames, nil)
		if err != nil {
			return events.String()
		}
		event, _ := base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)
		events.Write(event)
	}
}
