package fake

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// codeAssist is Gemini in Code Assist's envelope.
type codeAssist struct{ gemini }

func (c *codeAssist) read(r *Request, body gjson.Result) error {
	if err := onlyKeys(body, "model", "project", "user_prompt_id", "request", "enabled_credit_types"); err != nil {
		return err
	}
	err := c.gemini.read(r, body.Get("request"))
	if r.Model = body.Get("model").Str; r.Model == "" && !r.housekeeping() {
		return errors.New("the envelope names no model")
	}
	return err
}

// serveAccount answers the requests of Code Assist that are about the account, and reports whether req is one.
func serveAccount(w http.ResponseWriter, req *http.Request) bool {
	_, method, found := strings.Cut(req.URL.Path, "/v1internal:")
	if !found || slices.Contains([]string{"generateContent", "streamGenerateContent", "countTokens"}, method) {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	if method == "loadCodeAssist" {
		fmt.Fprint(w, `{"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"garden"}`)
	} else {
		fmt.Fprint(w, `{}`)
	}
	return true
}

// onlyKeys refuses an unknown member, as Google's APIs do.
func onlyKeys(object gjson.Result, known ...string) error {
	for key := range object.Map() {
		if !slices.Contains(known, key) {
			return fmt.Errorf("unknown name %q", key)
		}
	}
	return nil
}

func (c *codeAssist) wrap(response raw) raw {
	return jsonf(`{"response":%s,"traceId":%s}`, response, c.id)
}

func (c *codeAssist) render(r *Request, reply Reply) (raw, []event) {
	body, events := c.gemini.render(r, reply)
	if r.housekeeping() {
		return body, nil
	}
	for i, e := range events {
		events[i].data = c.wrap(e.data)
	}
	return c.wrap(body), events
}

func (c *codeAssist) block() *Failure {
	block := c.gemini.block()
	block.Body = string(c.wrap(raw(block.Body)))
	return block
}
