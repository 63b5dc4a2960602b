// Package signing signs a route's upstream calls with the proxy's own AWS identity.
// A caller's signature cannot pass a proxy, since it covers the host and the body.
package signing

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/credential"
	"github.com/turnguard/turnguard/internal/trip"
)

// modelPath matches the calls of a model on Bedrock, in its own forms and in those of OpenAI and Anthropic.
var modelPath = regexp.MustCompile(`^/(model/[^/]+/(converse|converse-stream|invoke|invoke-with-response-stream|count-tokens)|` +
	`(openai/)?v1/(chat/completions|responses)|anthropic/v1/messages(/count_tokens)?)$`)

// Signer lends the proxy's identity to the callers of one route.
type Signer struct {
	region, service string
	// base is the path of the route's upstream.
	base string
	// callers holds a digest of each key, so that comparing takes the same time for any.
	callers     [][sha256.Size]byte
	maxBody     int
	credentials aws.CredentialsProvider
	signer      *v4.Signer
}

// New returns the Signer of a route that has an aws section. It looks for credentials only when it first signs.
func New(route *config.Route, maxBody int) (*Signer, error) {
	loaded, err := awsconfig.LoadDefaultConfig(context.Background(), awsconfig.WithRegion(route.AWS.Region))
	if err != nil {
		return nil, fmt.Errorf("aws of route %s: %w", route.Prefix, err)
	}
	s := &Signer{
		region: route.AWS.Region, service: "bedrock", base: strings.TrimSuffix(route.Upstream.EscapedPath(), "/"),
		maxBody: maxBody, credentials: loaded.Credentials, signer: v4.NewSigner(),
	}
	// A private endpoint has its own id in front of the service's name.
	if slices.Contains(strings.Split(route.Upstream.Hostname(), "."), "bedrock-mantle") {
		s.service = "bedrock-mantle"
	}
	for _, key := range route.AWS.Callers {
		s.callers = append(s.callers, sha256.Sum256([]byte(strings.TrimSpace(key))))
	}
	return s, nil
}

// Admit refuses all but model calls by the listed callers. A nil Signer admits everything.
func (s *Signer) Admit(next http.RoundTripper) http.RoundTripper {
	if s == nil {
		return next
	}
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		refusal := s.refusal(req)
		if refusal == nil {
			return next.RoundTrip(req)
		}
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, refusal
	})
}

func (s *Signer) refusal(req *http.Request) error {
	scheme, key, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	sum, known := sha256.Sum256([]byte(strings.TrimSpace(key))), 0
	for _, caller := range s.callers {
		known |= subtle.ConstantTimeCompare(caller[:], sum[:])
	}
	switch {
	case known == 0 || !strings.EqualFold(scheme, "Bearer"):
		return &trip.Refusal{Status: http.StatusUnauthorized, Message: "this route takes only a bearer key from its aws.callers"}
	case req.Method != http.MethodPost || !s.callsModel(req.URL.EscapedPath()):
		return &trip.Refusal{Status: http.StatusForbidden, Message: "this route signs only calls of a model"}
	}
	return nil
}

// callsModel lets a model's path begin anywhere in the upstream's own, since the SDKs' base URLs end in
// /anthropic and /openai/v1.
func (s *Signer) callsModel(path string) bool {
	for at := range min(len(s.base)+1, len(path)) {
		if modelPath.MatchString(path[at:]) {
			return true
		}
	}
	return false
}

// Calls signs each upstream call, in place of the caller's key. Nothing behind it may change the request.
func (s *Signer) Calls(next http.RoundTripper) http.RoundTripper {
	if s == nil {
		return next
	}
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		signed, err := s.sign(req)
		if err != nil {
			return nil, err
		}
		return next.RoundTrip(signed)
	})
}

func (s *Signer) sign(req *http.Request) (*http.Request, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, cmp.Or[io.ReadCloser](req.Body, http.NoBody), int64(s.maxBody)))
	if req.Body != nil {
		req.Body.Close()
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &trip.Refusal{Status: http.StatusRequestEntityTooLarge, Message: "the request's body is over limits.body"}
	}
	if err != nil {
		return nil, err
	}
	credentials, err := s.credentials.Retrieve(req.Context())
	if err != nil {
		// The cause can name roles and files, which are no business of the caller's.
		slog.Error("no AWS credentials", "error", err)
		return nil, errors.New("the proxy has no AWS credentials; see its log")
	}

	out := req.Clone(req.Context())
	out.Host, out.ContentLength = "", int64(len(body))
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	out.Body = io.NopCloser(bytes.NewReader(body))
	for _, name := range slices.Concat(credential.Headers, []string{"X-Amz-Date", "X-Amz-Security-Token", "X-Amz-Content-Sha256"}) {
		out.Header.Del(name)
	}
	sum := sha256.Sum256(body)
	return out, s.signer.SignHTTP(out.Context(), credentials, out, hex.EncodeToString(sum[:]), s.service, s.region, time.Now())
}
