package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Overrides are command-line flags, which win over the file.
type Overrides struct {
	// Upstream becomes the upstream of the route for /, which is added if the file has none.
	Upstream, Listen, Redis, Admin string
	// AdminToken is the one exception: it applies only if the file sets no admin.token.
	AdminToken string
	// Shadow turns every enforce into shadow.
	Shadow bool
}

// file is the top level of a config file. Its policies are decoded last, each
// over the preset that it names.
type file struct {
	Config   `yaml:",inline"`
	Policies map[string]yaml.Node `yaml:"policies"`
}

func defaults() Config {
	return Config{
		Listen:  "127.0.0.1:8787",
		Drain:   2 * time.Minute,
		Session: Session{TTL: 72 * time.Hour, Timeout: 250 * time.Millisecond, MaxMemory: 256 << 20},
		Audit:   Audit{Text: true},
		Limits: Limits{
			Body: 64 << 20, Header: 32 << 10, Event: 16 << 20, HeldReply: 32 << 20, Buffered: 1 << 30,
			Facts: 4096, UpstreamIdle: 15 * time.Minute, ClientIdle: time.Minute,
		},
	}
}

// SetDefaults is called before a route's record section is read.
func (r *Record) SetDefaults() { *r = Record{Sample: 1, MaxSize: 1 << 30} }

// Load reads the file at path, or gives the defaults if path is "".
func Load(path string, o Overrides) (*Config, error) {
	if path == "" {
		return Parse("", nil, o)
	}
	data, err := yamlconf.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, o)
}

// Parse compiles data, the content of the file called name. Relative paths are
// taken from that file's folder. Its error is Problems, which lists every fault.
func Parse(name string, data []byte, o Overrides) (*Config, error) {
	root, err := yamlconf.ParseDocument(name, data)
	if err != nil {
		return nil, err
	}
	d, f := &decoder{yamlconf.NewDecoder(name)}, file{Config: defaults()}
	d.Homes = policyHomes()
	d.Into(&f, root, "")
	c := &f.Config
	c.Admin.normalize(o.AdminToken)
	c.Policies, c.Shadow = d.policies(f.Policies, o.Shadow), o.Shadow
	for i := range c.Routes {
		c.Routes[i].normalize(c.Policies)
	}
	d.check(c)
	if err := append(d.Problems, o.apply(c)...).OrNil(); err != nil {
		return nil, err
	}
	c.Blank, c.warnings = yamlconf.Blank(root), d.warn(c)
	slices.SortStableFunc(c.Routes, func(a, b Route) int { return cmp.Compare(len(b.Prefix), len(a.Prefix)) })
	c.resolvePaths(filepath.Dir(name))
	sum := sha256.Sum256(data)
	c.Hash = hex.EncodeToString(sum[:6])
	return c, nil
}

func (o Overrides) apply(c *Config) Problems {
	var problems Problems
	set := func(flag, value string, target *string, check func(string) error) {
		if value == "" {
			return
		}
		*target = value
		if err := check(value); err != nil {
			problems = append(problems, Problem{File: flag, Message: err.Error()})
		}
	}
	set("--listen", o.Listen, &c.Listen, checkAddress)
	set("--admin", o.Admin, &c.Admin.Listen, checkAddress)
	set("--redis", o.Redis, &c.Session.Redis, checkRedis)
	if o.Upstream == "" {
		return problems
	}
	upstream, err := yamlconf.ParseUpstream(o.Upstream)
	if err != nil {
		return append(problems, Problem{File: "--upstream", Message: err.Error()})
	}
	if i := slices.IndexFunc(c.Routes, func(r Route) bool { return r.Prefix == "/" }); i >= 0 {
		c.Routes[i].Upstream = upstream
	} else {
		c.Routes = append(c.Routes, Route{Prefix: "/", Upstream: upstream, Policy: defaultPolicy})
	}
	return problems
}

func (c *Config) resolvePaths(dir string) {
	paths := []*string{&c.TLS.Cert, &c.TLS.Key, &c.Session.CAFile, &c.Session.CertFile, &c.Session.KeyFile, &c.Audit.Path}
	paths = append(paths, &c.Admin.TLS.Cert, &c.Admin.TLS.Key)
	for i := range c.Tests {
		paths = append(paths, &c.Tests[i])
	}
	for _, route := range c.Routes {
		if route.Record != nil {
			paths = append(paths, &route.Record.Path)
		}
	}
	for _, path := range paths {
		*path = resolvePath(*path, dir)
	}
}

func resolvePath(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Problem is one fault in a file or a flag.
type Problem = yamlconf.Problem

// Problems is the error that lists them.
type Problems = yamlconf.Problems

// decoder adds the rules of a config file to those of YAML.
type decoder struct{ *yamlconf.Decoder }
