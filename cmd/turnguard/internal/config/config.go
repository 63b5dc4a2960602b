// Package config reads a YAML file into one immutable, compiled Config.
package config

import (
	"net/url"
	"time"

	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy"
)

// Config is a whole configuration, with defaults filled in.
type Config struct {
	Listen string `yaml:"listen"`
	TLS    TLS    `yaml:"tls"`
	// Drain is how long requests in flight may take to finish after SIGTERM.
	Drain   time.Duration `yaml:"drain"`
	Admin   Admin         `yaml:"admin"`
	Session Session       `yaml:"session"`
	Audit   Audit         `yaml:"audit"`
	Limits  Limits        `yaml:"limits"`
	// Notify lists who is told of audit events.
	Notify []Receiver `yaml:"notify"`
	// Routes are sorted, longest prefix first.
	Routes []Route `yaml:"routes"`
	// Tenants gives names to the digests that stand for callers.
	Tenants map[string][]string `yaml:"tenants"`
	// Tests are the files of policy tests that `turnguard check` runs.
	Tests []string `yaml:"tests"`

	// Policies holds every policy by name, "default" included.
	Policies map[string]*policy.Policy `yaml:"-"`
	// Shadow is set if --shadow has turned every enforce into shadow.
	Shadow bool `yaml:"-"`
	// Hash identifies the file's content.
	Hash string `yaml:"-"`
	// Blank is set if there is no file, or it holds no key.
	Blank bool `yaml:"-"`

	warnings Problems
}

// Audit says where events go.
type Audit struct {
	// Path is "" for standard output.
	Path string `yaml:"path"`
	Text bool   `yaml:"text"`
}

// Limits bound what one request, and all of them together, may take.
type Limits struct {
	// Body applies before and after decompression.
	Body      Size `yaml:"body"`
	Header    Size `yaml:"header"`
	Event     Size `yaml:"event"`
	HeldReply Size `yaml:"held_reply"`
	Buffered  Size `yaml:"buffered"`
	Facts     int  `yaml:"facts"`
	// UpstreamIdle is the longest silence from upstream, before or after its headers.
	UpstreamIdle time.Duration `yaml:"upstream_idle"`
	// ClientIdle is the longest that a client may stall a read or a write.
	ClientIdle time.Duration `yaml:"client_idle"`
}

// Route sends the paths under Prefix to one upstream.
type Route struct {
	Prefix   string   `yaml:"prefix"`
	Upstream *url.URL `yaml:"upstream"`
	// Policy applies unless an entry of Select matches first.
	Policy string     `yaml:"policy"`
	Select []Selector `yaml:"select"`
	Record *Record    `yaml:"record"`
	AWS    *AWS       `yaml:"aws"`
}

// Record turns on recording for a route.
type Record struct {
	Path string `yaml:"path"`
	// Sample is the share of conversations recorded, from 0 to 1.
	Sample float64 `yaml:"sample"`
	// MaxSize caps the file.
	MaxSize Size `yaml:"max_size"`
}

// Size is a number of bytes.
type Size = yamlconf.Size
