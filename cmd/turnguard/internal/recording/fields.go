package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
)

// Gateways, data sources and hosted MCP tools take credentials in the body,
// under names of their own. So any name that suggests one counts, except in the
// conversation and its tools, where "key" and "signature" are ordinary words.
var (
	conversationFields = []string{
		"messages", "input", "contents", "system", "instructions", "systeminstruction", "system_instruction",
		"prompt", "tools", "toolconfig", "response_format", "text",
	}
	alwaysSecret = []string{
		"api_key", "apikey", "api-key", "authorization", "authorization_token", "access_token", "client_secret",
		"connection_string", "headers", "extra_headers", "default_headers",
	}
)

const (
	// maxDepth is far more than any provider accepts.
	maxDepth = 1000
	// longSegment is the length from which a part of a server's path may be a key.
	longSegment = 20
)

// place is what the members above a value say about it.
type place struct {
	conversation, schema, secret bool
	// name is the value's own, or that of the list that holds it.
	name string
}

func (p place) member(name string, top bool) place {
	top = top || p.name == "request" // Code Assist's envelope
	p.name = strings.ToLower(name)
	p.conversation = p.conversation || top && slices.Contains(conversationFields, p.name)
	p.schema = p.schema || p.name == "properties"
	if !p.schema {
		p.secret = p.secret || slices.Contains(alwaysSecret, p.name) || !p.conversation && secretName(p.name)
	}
	return p
}

// container is an object or a list that is still open.
type container struct {
	place
	object bool
}

// maskFields overwrites the credentials in a JSON body, in one pass, and returns
// those that a reply might quote. Whatever follows a fault in the JSON cannot be
// searched, and is overwritten too.
func maskFields(body []byte) (secrets []string) {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	open, at, wantName := []container{{}}, place{}, false
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open) == 1 {
			return secrets
		}
		if err != nil || len(open) > maxDepth {
			overwrite(body[start:])
			return secrets
		}
		text, isText := token.(string)
		switch {
		case isText && wantName:
			at, wantName = at.member(text, len(open) == 2), false
			continue
		case isText:
			quoted := body[start:decoder.InputOffset()]
			secrets = append(secrets, at.mask(quoted[bytes.IndexByte(quoted, '"')+1:len(quoted)-1], text)...)
		case token == json.Delim('{'), token == json.Delim('['):
			open = append(open, container{at, token == json.Delim('{')})
		case token == json.Delim('}'), token == json.Delim(']'):
			open = open[:len(open)-1]
		}
		at, wantName = open[len(open)-1].place, open[len(open)-1].object
	}
}

// mask overwrites what is secret in raw, the spelling of text, and returns it.
func (p place) mask(raw []byte, text string) []string {
	switch {
	case p.secret:
		spelt := string(raw)
		overwrite(raw)
		if p.name == "type" || strings.Contains(text, "/json") {
			return nil // "api_key" and "application/json" are ordinary words elsewhere
		}
		return slices.Compact([]string{text, spelt})
	case p.conversation && p.name != "server_url":
		return nil
	}
	secrets := secretsInURL(text)
	if len(secrets) > 0 {
		// All of it, since JSON may spell any part in another way.
		overwrite(raw)
	}
	return secrets
}

func secretsInURL(text string) []string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return nil
	}
	secrets := secretParameters(u.RawQuery)
	if u.User != nil {
		password, _ := u.User.Password()
		secrets = append(secrets, u.User.Username(), password)
	}
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if len(segment) >= longSegment {
			secrets = append(secrets, segment)
		}
	}
	return secrets
}
