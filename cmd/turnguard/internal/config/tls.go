package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// TLS turns on TLS for a listener.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// Load reads the certificate, or returns nil if TLS is off. key is where the files stand in the config.
func (t TLS) Load(key string) (*tls.Certificate, error) {
	return t.load(key + ".cert and " + key + ".key")
}

func (t TLS) load(keys string) (*tls.Certificate, error) {
	if t.Cert == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", keys, err)
	}
	return &pair, nil
}

func (d *decoder) checkTLS(t TLS, key string) {
	d.Require((t.Cert == "") == (t.Key == ""), key, "expected both `cert` and `key`, or neither")
}

// Certificates lists the files that the listeners' certificates are read from.
func (c *Config) Certificates() []string {
	files := []string{c.TLS.Cert, c.TLS.Key, c.Admin.TLS.Cert, c.Admin.TLS.Key}
	return slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

// MissingFolders lists the files that serve would write, and whose folders this machine lacks.
func (c *Config) MissingFolders() (files []string) {
	files = []string{c.Audit.Path}
	for _, route := range c.Routes {
		if route.Record != nil {
			files = append(files, route.Record.Path)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(filepath.Dir(file))
		return err == nil
	})
}

// CheckFiles reports the certificates and keys that the config names and that serve could not load.
func (c *Config) CheckFiles() error {
	_, traffic := c.TLS.Load("tls")
	_, admin := c.Admin.TLS.Load("admin.tls")
	_, redis := TLS{c.Session.CertFile, c.Session.KeyFile}.load("session.cert_file and session.key_file")
	problems := []error{traffic, admin, redis}
	if c.Session.CAFile != "" {
		if _, err := os.ReadFile(c.Session.CAFile); err != nil {
			problems = append(problems, fmt.Errorf("session.ca_file: %w", err))
		}
	}
	return errors.Join(problems...)
}
