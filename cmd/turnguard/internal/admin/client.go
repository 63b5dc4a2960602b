package admin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
)

// Client talks to an admin listener.
type Client struct {
	// Addr is a URL, or an address as admin.listen gives it.
	Addr  string
	Token string
	// TLS, if not nil, replaces the system's settings.
	TLS *tls.Config
}

// Explain asks what the guards did.
func (c Client) Explain(ctx context.Context, q explain.Query) (*explain.Report, error) {
	var report explain.Report
	return &report, c.do(ctx, http.MethodGet, "/api/v1/explain?"+encode(q), &report)
}

// Tools asks which tools have been in the traffic over a period up to now.
func (c Client) Tools(ctx context.Context, period time.Duration) (*discovery.Report, error) {
	var report discovery.Report
	return &report, c.do(ctx, http.MethodGet, "/api/v1/tools?window="+period.String(), &report)
}

// Health returns nil if the server is alive or, with ready set, if it also takes traffic.
func (c Client) Health(ctx context.Context, ready bool) error {
	if ready {
		return c.do(ctx, http.MethodGet, "/readyz", nil)
	}
	return c.do(ctx, http.MethodGet, "/healthz", nil)
}

func encode(q explain.Query) string { return url.Values{"id": {q.ID}, "tenant": {q.Tenant}}.Encode() }

func (c Client) do(ctx context.Context, method, path string, result any) error {
	return c.send(ctx, method, path, nil, result)
}

// ErrNotApplicable matches the listener's answer that the thing asked about is unknown, or not in a state for this.
var ErrNotApplicable = errors.New("not applicable")

// refusal is an answer other than 200.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func (r refusal) Is(target error) bool {
	return target == ErrNotApplicable && (r.status == http.StatusNotFound || r.status == http.StatusConflict)
}

func (c Client) send(ctx context.Context, method, path string, body io.Reader, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, URL(c.Addr, c.TLS != nil)+path, body)
	if err != nil {
		return fmt.Errorf("the admin address is not valid: %w", errors.Unwrap(err))
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	host := request.URL.Host
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: c.TLS, DisableKeepAlives: true}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return fmt.Errorf("no admin listener answers at %s (serve starts one with --admin or admin.listen): %w",
			host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		answer := apiError{response.Status}
		_ = json.NewDecoder(response.Body).Decode(&answer) // the status will do
		return refusal{response.StatusCode, host + " answered: " + explain.Printable(answer.Error)}
	}
	if result == nil {
		return nil
	}
	if err := json.NewDecoder(response.Body).Decode(result); err != nil {
		return fmt.Errorf("%s does not answer like an admin listener: %w", host, err)
	}
	return nil
}

// URL turns a listen address into the URL that reaches it from this machine.
func URL(addr string, secure bool) string {
	if strings.Contains(addr, "://") {
		return strings.TrimSuffix(addr, "/")
	}
	if host, port, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		addr = net.JoinHostPort("127.0.0.1", port)
	}
	if secure {
		return "https://" + addr
	}
	return "http://" + addr
}

// Trusting returns the TLS settings for a listener whose certificate, or a root of it, is in a PEM file.
func Trusting(file string) (*tls.Config, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	settings := &tls.Config{RootCAs: roots}
	// The listener's own certificate is for its public name, even when it is reached on loopback.
	if block, _ := pem.Decode(data); block != nil {
		if own, err := x509.ParseCertificate(block.Bytes); err == nil && len(own.DNSNames) > 0 {
			settings.ServerName = strings.Replace(own.DNSNames[0], "*", "admin", 1)
		}
	}
	return settings, nil
}
