package config

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
)

// Receiver is a web address that is told of audit events.
type Receiver struct {
	URL *url.URL `yaml:"url"`
	// Secret signs each message. Slack needs none.
	Secret string `yaml:"secret"`
	// Events are the kinds that it gets. Left out, it gets all.
	Events []EventKind `yaml:"events"`
	Format Format      `yaml:"format"`
}

// SetDefaults is called before a receiver is read.
func (r *Receiver) SetDefaults() { r.Format = JSON }

// Wants reports whether r is to be told of an event of this kind.
func (r *Receiver) Wants(kind audit.Kind) bool {
	return len(r.Events) == 0 || slices.Contains(r.Events, EventKind(kind))
}

// secretPrefix marks a secret in base64, as Standard Webhooks writes them.
const secretPrefix = "whsec_"

// Keys returns what to sign with. A secret that has no prefix but is valid base64 gives two keys, since
// receivers read it either way. The standard lets a message carry several signatures.
func (r *Receiver) Keys() (keys [][]byte) {
	text, encoded := strings.CutPrefix(strings.TrimSpace(r.Secret), secretPrefix)
	if !encoded && text != "" {
		keys = append(keys, []byte(text))
	}
	if key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=")); err == nil && len(key) > 0 {
		keys = append(keys, key)
	}
	return keys
}

// Format is the shape of a message's body.
type Format string

// The formats.
const (
	JSON  Format = "json"
	Slack Format = "slack"
)

// Values lists what a config may say.
func (Format) Values() []string { return []string{string(JSON), string(Slack)} }

// EventKind is an audit.Kind that a config names.
type EventKind string

// Values lists the kinds that reach the audit log.
func (EventKind) Values() (names []string) {
	for _, kind := range []audit.Kind{
		audit.CallPending, audit.CallApproved, audit.CallDenied, audit.CallAsked,
		audit.GuardBlock, audit.SetAside, audit.Recovered, audit.GaveUp, audit.ThinkingStripped, audit.ProbeUnknown,
		audit.Repaired, audit.RepairFailed, audit.ReplyMended, audit.FinalNudge, audit.FinalNudgeResult,
		audit.FindingMade, audit.AnswerWithheld, audit.Unguarded, audit.Forgotten,
	} {
		names = append(names, string(kind))
	}
	return names
}

func (d *decoder) checkNotify(receivers []Receiver) {
	for i := range receivers {
		r, key := &receivers[i], fmt.Sprintf("notify[%d]", i)
		// Slack would post an event's `text` as markup, in which a model could mention a whole channel.
		if r.URL != nil && r.URL.Host == "hooks.slack.com" && strings.HasPrefix(r.URL.Path, "/services/") && !d.Has(key+".format") {
			r.Format = Slack
		}
		d.Require(r.URL != nil, key+".url", "expected the URL to post to")
		d.Require(len(r.Events) > 0 || !d.Has(key+".events"), key+".events", "expected an event; leave the key out for all")
		d.Require(strings.TrimSpace(r.Secret) == "" || len(r.Keys()) > 0, key+".secret",
			"expected base64 after "+secretPrefix)
		if r.Format == JSON && len(r.Keys()) == 0 {
			d.Warn(key, "it has no `secret`, so the receiver cannot tell these messages from forged ones")
		}
	}
}
