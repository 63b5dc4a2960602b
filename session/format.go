package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// The stored format. A conversation is a hash with versionField and one JSON
// value per fact; a counter is a string, and a journal is a list.
const (
	keyPrefix          = "turnguard:"
	conversationPrefix = keyPrefix + "conv:"
	counterPrefix      = keyPrefix + "count:"
	journalPrefix      = keyPrefix + "log:"
	versionField       = "v"
)

// plainName escapes both parts, so that a caller's conversation id can neither
// reach into another tenant (":") nor choose a Cluster slot ("{}").
func plainName(key fact.Key) string {
	return conversationPrefix + url.QueryEscape(key.Tenant) + ":" + url.QueryEscape(key.Conversation)
}

// parseName undoes plainName. Of an encrypted conversation's name, it can read only the tenant.
func parseName(name string) (key fact.Key, ok bool) {
	rest, isConversation := strings.CutPrefix(name, conversationPrefix)
	tenant, conversation, _ := strings.Cut(rest, ":")
	key.Tenant, _ = url.QueryUnescape(tenant)
	if isConversation && strings.HasPrefix(conversation, sealedMark) {
		return key, true
	}
	key.Conversation, _ = url.QueryUnescape(conversation)
	return key, plainName(key) == name
}

func encodeFact(f *fact.Fact) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(f) // a Fact holds nothing that JSON cannot
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// contents is what one hash holds.
type contents struct {
	facts []fact.Fact
	// size estimates the memory that the facts take.
	size int
	// stale holds, by field, the decrypted values that needed another key than the first.
	stale map[string][]byte
}

// decodeHash reads a conversation; box is nil unless it is encrypted. An empty hash is one that does not exist.
func decodeHash(hash map[string]string, box *box) (contents, error) {
	var c contents
	if len(hash) == 0 {
		return c, nil
	}
	version, _ := strconv.Atoi(hash[versionField])
	if version < 1 || version > fact.Version {
		return c, fmt.Errorf("%w: version %.20q", archive.ErrUnknownVersion, hash[versionField])
	}
	c.facts = make([]fact.Fact, 0, len(hash)-1)
	for field, value := range hash {
		if field == versionField {
			continue
		}
		if err := c.add(field, []byte(value), box); err != nil {
			return contents{}, fmt.Errorf("field %.80q: %w", field, err)
		}
	}
	slices.SortFunc(c.facts, compareFacts)
	return c, nil
}

func (c *contents) add(field string, value []byte, box *box) error {
	if box != nil {
		plain, stale, err := box.open(field, value)
		if err != nil {
			return err
		}
		value = plain
		if stale && c.stale == nil {
			c.stale = map[string][]byte{}
		}
		if stale {
			c.stale[field] = plain
		}
		if field == idField {
			return nil
		}
	}
	var f fact.Fact
	if err := json.Unmarshal(value, &f); err != nil {
		return fmt.Errorf("%w: %w", archive.ErrDamaged, err)
	}
	c.facts, c.size = append(c.facts, f), c.size+factOverhead+len(value)
	return nil
}

// compareFacts gives every store, and so every replica, the same order.
func compareFacts(a, b fact.Fact) int {
	order := cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Anchor, b.Anchor))
	if order != 0 {
		return order
	}
	return cmp.Compare(a.Field(), b.Field())
}

// union joins the plain and the encrypted facts of one conversation. Of two with one Field, the newer stays.
func union(plain, sealed []fact.Fact) []fact.Fact {
	if len(plain) == 0 {
		return sealed
	}
	if len(sealed) == 0 {
		return plain
	}
	all := slices.Concat(plain, sealed)
	slices.SortStableFunc(all, compareFacts)
	slices.Reverse(all)
	seen := make(map[string]bool, len(all))
	all = slices.DeleteFunc(all, func(f fact.Fact) bool {
		older := seen[f.Field()]
		seen[f.Field()] = true
		return older
	})
	slices.Reverse(all)
	return all
}
