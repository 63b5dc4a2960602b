package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Admin is the admin listener, which is off unless Listen is set.
type Admin struct {
	Listen string `yaml:"listen"`
	Token  string `yaml:"token"`
	// ReadToken opens the page and the API, but changes nothing.
	ReadToken string `yaml:"read_token"`
	TLS       TLS    `yaml:"tls"`
}

// normalize takes fallback for the token if the file sets none. A secret made
// from a file often ends in a line break, which no header can carry.
func (a *Admin) normalize(fallback string) {
	a.Token = cmp.Or(strings.TrimSpace(a.Token), strings.TrimSpace(fallback))
	a.ReadToken = strings.TrimSpace(a.ReadToken)
}

// AskingOperator names the policies in use that may hold a call for an operator.
func (c *Config) AskingOperator() []string {
	return slices.DeleteFunc(c.UsedPolicies(), func(name string) bool { return !c.Policies[name].AsksOperator() })
}

// CheckOperator refuses a config under which a held call could never be approved. It is no part of
// Parse, since the token may be in the environment of serve alone, and other commands need none.
func (c *Config) CheckOperator() error {
	if asking := c.AskingOperator(); len(asking) > 0 && c.Admin.Token == "" {
		return fmt.Errorf("policies.%s.gate: ask_operator needs admin.token or TURNGUARD_ADMIN_TOKEN, "+
			"or nobody could approve a call", asking[0])
	}
	return nil
}

func (d *decoder) checkAdmin(c *Config) {
	if c.Admin.Listen != "" {
		d.Valid("admin.listen", checkAddress(c.Admin.Listen))
		d.Require(c.Admin.Listen != c.Listen || strings.HasSuffix(c.Listen, ":0"),
			"admin.listen", "expected another address than `listen`")
	}
	d.Require(c.Admin.ReadToken == "" || c.Admin.ReadToken != c.Admin.Token,
		"admin.read_token", "expected another secret than `token`")
	d.checkTLS(c.Admin.TLS, "admin.tls")
}
