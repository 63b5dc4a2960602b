package doctor

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
)

const renewWithin = 14 * 24 * time.Hour

// checkConfig looks for what a valid config can still get wrong on this machine.
func checkConfig(c *config.Config) []Finding {
	findings := []Finding{found(OK, "config", "valid, with %s", plural(len(c.Routes), "route"))}
	if len(c.Routes) == 0 {
		findings[0] = found(Fail, "config", "there is no route, so serve would not start").
			fix("pass --upstream URL, or --config FILE with `routes` in it")
	}
	for _, route := range c.Routes {
		if route.Record != nil {
			findings = append(findings, checkFolder("record.path", route.Record.Path)...)
		}
		if route.Upstream.Host == c.Listen {
			findings = append(findings, found(Fail, "config", "the route %s leads back to turnguard's own address",
				route.Prefix).
				fix("set its upstream to the provider's URL; only the runtime's base URL names turnguard"))
		}
	}
	if err := c.CheckOperator(); err != nil {
		findings = append(findings, found(Fail, "config", "%v", err).fix("make one with `openssl rand -hex 16`"))
	}
	for _, name := range c.UsedPolicies() {
		findings = append(findings, found(OK, "config", "policy %q: %s", name, c.Modes(name)))
	}
	if len(c.Routes) > 0 {
		for _, note := range c.Notes() {
			findings = append(findings, found(Warn, "config", "%s", note))
		}
	}
	if c.Audit.Path != "" {
		findings = append(findings, checkFolder("audit.path", c.Audit.Path)...)
	}
	if c.TLS.Cert != "" {
		findings = append(findings, checkCertificate("tls", c.TLS))
	}
	if c.Admin.TLS.Cert != "" {
		findings = append(findings, checkCertificate("admin.tls", c.Admin.TLS))
	}
	if c.Session.CertFile != "" {
		client := config.TLS{Cert: c.Session.CertFile, Key: c.Session.KeyFile}
		findings = append(findings, checkCertificate("session.cert_file", client))
	}
	return findings
}

func checkFolder(key, file string) []Finding {
	dir, _ := filepath.Abs(filepath.Dir(file))
	if _, err := os.Stat(dir); err != nil {
		return []Finding{found(Fail, "config", "%s: %v", key, err).fix("make the folder", shell("mkdir", "-p", dir))}
	}
	return nil
}

func checkCertificate(key string, c config.TLS) Finding {
	pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
	if err != nil {
		return found(Fail, "config", "%s: %v", key, err).fix("name a PEM certificate and its key")
	}
	day := pair.Leaf.NotAfter.Format(time.DateOnly)
	switch left := time.Until(pair.Leaf.NotAfter); {
	case left < 0:
		return found(Fail, "config", "%s: the certificate expired on %s", key, day).fix("renew it")
	case left < renewWithin:
		return found(Warn, "config", "%s: the certificate expires on %s", key, day).fix("renew it")
	}
	return found(OK, "config", "%s: the certificate is valid until %s", key, day)
}
