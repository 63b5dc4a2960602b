package server

import (
	"errors"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
)

// Reload gives cfg to new requests; those in flight keep the config they began
// with. It also reopens the audit log and rereads the TLS certificate. After an
// error the old config stays in force.
func (s *Server) Reload(cfg *config.Config) error {
	return s.ReloadFrom(func() (*config.Config, error) { return cfg, nil })
}

// ReloadFrom is Reload for a config that may fail to load. It logs the outcome.
func (s *Server) ReloadFrom(load func() (*config.Config, error)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.draining.Load() {
		return errors.New("the server is shutting down")
	}
	cfg, err := load()
	if err == nil {
		err = s.reload(cfg)
	}
	s.monitor.reloaded(cfg, err)
	if err != nil {
		s.options.Log.Error("reload failed; the old config stays in force", "config", s.Config().Hash, "error", err)
		return err
	}
	s.options.Log.Info("config reloaded", "config", cfg.Hash)
	s.describe(cfg)
	if keys := needRestart(s.started, cfg); len(keys) > 0 {
		s.options.Log.Warn("some changes need a restart to take effect", "keys", strings.Join(keys, ", "))
	}
	return nil
}

// describe logs what cfg does, and what it may be mistaken to do.
func (s *Server) describe(cfg *config.Config) {
	log := s.options.Log
	for _, r := range cfg.Routes {
		log.Info("route", "prefix", r.Prefix, "upstream", r.Upstream.Host+r.Upstream.Path, "policy", r.Policy)
	}
	for _, name := range cfg.UsedPolicies() {
		log.Info("policy", "name", name, "modes", cfg.Modes(name))
	}
	for _, note := range cfg.Notes() {
		log.Warn(note)
	}
}

func (s *Server) reload(cfg *config.Config) error {
	if len(cfg.Routes) == 0 {
		return ErrNoRoutes
	}
	// With --upstream an emptied file is valid, and would take every rule away.
	if cfg.Blank && !s.Config().Blank {
		return errors.New("the config file is empty; to go back to the defaults, write {} in it")
	}
	commit, err := s.prepare(cfg)
	if err != nil {
		return err
	}
	// Reopening takes effect at once, so nothing after it may fail.
	if err := s.log.Reopen(cfg.Audit.Path); err != nil {
		return err
	}
	commit()
	return nil
}

// prepare does all that can fail about a config, and changes nothing that is in
// force. commit then gives cfg to the requests that begin from now on.
func (s *Server) prepare(cfg *config.Config) (commit func(), err error) {
	if err := cfg.CheckOperator(); err != nil && !s.options.NoOperator {
		return nil, err
	}
	traffic, err := cfg.TLS.Load("tls")
	if err != nil {
		return nil, err
	}
	admin, err := cfg.Admin.TLS.Load("admin.tls")
	if err != nil {
		return nil, err
	}
	if err := prepareRecordings(cfg); err != nil {
		return nil, err
	}
	signers, err := newSigners(cfg)
	if err != nil {
		return nil, err
	}
	return func() {
		s.certificate.replace(traffic)
		s.adminCertificate.replace(admin)
		s.notifier.Configure(cfg.Notify)
		s.current.Store(cfg)
		s.proxy.SetRoutes(s.routes(cfg, signers)...)
	}, nil
}

// needRestart names the keys that differ and are read only at start.
func needRestart(old, next *config.Config) (keys []string) {
	for _, setting := range []struct {
		key  string
		same bool
	}{
		{"listen", old.Listen == next.Listen},
		{"tls", (old.TLS.Cert == "") == (next.TLS.Cert == "")},
		{"admin.tls", (old.Admin.TLS.Cert == "") == (next.Admin.TLS.Cert == "")},
		{"admin.listen", old.Admin.Listen == next.Admin.Listen},
		{"session.redis", old.Session.Redis == next.Session.Redis},
		{"session.ttl", old.Session.TTL == next.Session.TTL},
		{"session.timeout", old.Session.Timeout == next.Session.Timeout},
		{"session.ca_file", old.Session.CAFile == next.Session.CAFile},
		{"session.cert_file", old.Session.CertFile == next.Session.CertFile},
		{"session.key_file", old.Session.KeyFile == next.Session.KeyFile},
		{"session.keys", slices.Equal(old.Session.Keys, next.Session.Keys)},
		{"session.decrypt_only", old.Session.DecryptOnly == next.Session.DecryptOnly},
		{"session.max_memory", old.Session.MaxMemory == next.Session.MaxMemory},
		{"limits.header", old.Limits.Header == next.Limits.Header},
		{"limits.facts", old.Limits.Facts == next.Limits.Facts},
		{"limits.client_idle", old.Limits.ClientIdle == next.Limits.ClientIdle},
	} {
		if !setting.same {
			keys = append(keys, setting.key)
		}
	}
	return keys
}
