// Package redisconn turns a URL into a Redis client that keeps to deadlines.
package redisconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// topologyAge is how soon a Cluster client learns that a dead node was replaced.
	topologyAge = time.Second
	// maxIdle is shorter than the time after which cloud load balancers drop a connection without a word.
	maxIdle = 3 * time.Minute
)

// errURL quotes nothing: where a URL is malformed, any part of it may be the password.
var errURL = errors.New("the Redis URL is not valid: expected redis://[user:password@]host[:port][/db], " +
	"or rediss:// for TLS, with any of / ? # % in the password percent-encoded")

// Settings are what a URL does not say.
type Settings struct {
	// Timeout is how long callers wait for a silent server.
	Timeout time.Duration
	// CAFile holds the roots that sign Redis's certificate, if the system's do not.
	CAFile string
	// CertFile and KeyFile hold a client certificate, if Redis demands one.
	CertFile, KeyFile string
}

// Open picks the client that the URL asks for: one server, Sentinel or Cluster.
// It does not wait for Redis, and its errors never quote the URL.
//
// The client gives up on a read soon after Timeout. Only a Cluster's sends a command
// again, after a redirect or a cut connection.
func Open(rawURL string, s Settings) (redis.UniversalClient, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || !wellFormed(u) {
		return nil, errURL
	}
	secure, err := s.loadTLS(u)
	if err != nil {
		return nil, err
	}
	query := u.Query()
	switch {
	case query.Has("master_name"):
		return openSentinel(u, secure, s.Timeout)
	case query.Has("addr") || query.Get("cluster") == "true":
		query.Del("cluster")
		u.RawQuery = query.Encode()
		return openCluster(u, secure, s.Timeout)
	}
	return openSingle(u, secure, s.Timeout)
}

// wellFormed also catches a password with an unescaped / ? or #, the first part
// of which would otherwise be dialled, and logged, as the host.
func wellFormed(u *url.URL) bool {
	if u.Scheme == "unix" {
		return u.Path != ""
	}
	spilled := u.Fragment != "" || strings.Contains(u.Path, "@") ||
		strings.Contains(u.RawQuery, "@") && !u.Query().Has("password")
	return (u.Scheme == "redis" || u.Scheme == "rediss") && u.Hostname() != "" && !spilled
}

func openSingle(u *url.URL, secure func(*tls.Config), timeout time.Duration) (redis.UniversalClient, error) {
	c, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, optionError(u)
	}
	secure(c.TLSConfig)
	c.Protocol, c.DisableIdentity, c.MaintNotificationsConfig = 2, true, noMaintenance()
	c.ContextTimeoutEnabled, c.MaxRetries, c.DialerRetries = true, -1, 1
	c.DialTimeout, c.ReadTimeout = socketTimeouts(timeout)
	c.ConnMaxIdleTime = cmp.Or(c.ConnMaxIdleTime, maxIdle)
	return redis.NewClient(c), nil
}

func openSentinel(u *url.URL, secure func(*tls.Config), timeout time.Duration) (redis.UniversalClient, error) {
	c, err := redis.ParseFailoverURL(u.String())
	if err != nil || c.MasterName == "" || c.RouteByLatency || c.RouteRandomly || c.ReplicaOnly {
		return nil, optionError(u)
	}
	// go-redis gives the URL's password to the sentinels alone.
	if c.Password == "" {
		c.Username, c.Password = c.SentinelUsername, c.SentinelPassword
	}
	secure(c.TLSConfig)
	c.Protocol, c.DisableIdentity = 2, true
	c.ContextTimeoutEnabled, c.MaxRetries, c.DialerRetries = true, -1, 1
	c.DialTimeout, c.ReadTimeout = socketTimeouts(timeout)
	c.ConnMaxIdleTime = cmp.Or(c.ConnMaxIdleTime, maxIdle)
	return redis.NewFailoverClient(c), nil
}

func openCluster(u *url.URL, secure func(*tls.Config), timeout time.Duration) (redis.UniversalClient, error) {
	c, err := redis.ParseClusterURL(u.String())
	if err != nil || c.RouteByLatency || c.RouteRandomly || c.ReadOnly {
		return nil, optionError(u)
	}
	secure(c.TLSConfig)
	c.Protocol, c.DisableIdentity, c.MaintNotificationsConfig = 2, true, noMaintenance()
	c.ContextTimeoutEnabled, c.MaxRetries, c.DialerRetries = true, -1, 1
	c.DialTimeout, c.ReadTimeout = socketTimeouts(timeout)
	c.ConnMaxIdleTime = cmp.Or(c.ConnMaxIdleTime, maxIdle)
	c.MinRetryBackoff, c.MaxRetryBackoff, c.ClusterStateReloadInterval = -1, -1, topologyAge
	return redis.NewClusterClient(c), nil
}

// socketTimeouts are longer than a call's deadline, because a Cluster client
// retries after a read timeout. A dial has room for the three read timeouts
// that it takes go-redis to abandon a sentinel that has gone silent.
func socketTimeouts(timeout time.Duration) (dial, read time.Duration) {
	read = timeout + 250*time.Millisecond
	return 4 * read, read
}

// optionError stands in for go-redis's errors, which quote the URL.
func optionError(u *url.URL) error {
	if u.RawQuery == "" {
		return errURL
	}
	return errors.New("the Redis URL has a database or an option that is unknown, not valid, or reads from replicas: " +
		"Sentinel takes ?master_name=NAME&addr=HOST:PORT, and Cluster takes ?addr=HOST:PORT or ?cluster=true")
}

// noMaintenance keeps go-redis from following a server's notices to other hosts.
func noMaintenance() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}
