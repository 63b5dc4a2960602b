package failures

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
)

// provider is a row's: its rule, then the checks of the strict fake, then its model.
type provider struct {
	row  gjson.Result
	fake fake.Provider

	mu     sync.Mutex
	bodies []string
	// first is the first request that reached the model, and asked counts them all.
	first *fake.Request
	asked int
}

func newProvider(row gjson.Result) *provider {
	p := &provider{row: row}
	p.fake.Model, p.fake.Quiet = p.model, true
	return p
}

func (p *provider) log() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.bodies)
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	p.bodies = append(p.bodies, string(body))
	p.mu.Unlock()
	rule := p.row.Get("rule")
	if broken := rules[rule.Get("name").Str]; rule.Exists() {
		if places := broken(rule, gjson.ParseBytes(body)); places != nil {
			refuse(w, rule, places)
			return
		}
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.fake.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, rule gjson.Result, places places) {
	words := rule.Get("error").Raw
	for name, value := range places {
		words = strings.ReplaceAll(words, "<<"+name+">>", value)
	}
	for name, value := range rule.Get("headers").Map() {
		w.Header().Set(name, value.Str)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(rule.Get("status").Int()))
	_, _ = io.WriteString(w, words)
}

// model gives its bad replies in turn, until the row's condition is met.
func (p *provider) model(r *fake.Request) fake.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.first, p.asked = cmp.Or(p.first, r), p.asked+1
	script := p.row.Get("model")
	bad := script.Get("bad").Array()
	met := map[string]bool{"retry": p.asked > len(bad), "told": p.told(r), "unstreamed": !r.Stream}
	good := script.Get("good.calls.0.name").Str
	switch {
	case script.Get("then").Exists() && len(r.Last().Results) > 0 && r.Last().Results[0].Name == good:
		return reply(script.Get("then"))
	case len(bad) == 0 || met[script.Get("until").Str]:
		return reply(script.Get("good"))
	}
	return reply(bad[(p.asked-1)%len(bad)])
}

// told reports whether r has words that are neither the first request's, nor the model's or a tool's.
func (p *provider) told(r *fake.Request) bool {
	for _, turn := range r.Turns[min(len(p.first.Turns), len(r.Turns)):] {
		for _, result := range turn.Results {
			if result.Text != p.row.Get("results").Get(result.Name).Str {
				return true
			}
		}
		if turn.Role == fake.User {
			return true
		}
	}
	return false
}

func reply(script gjson.Result) fake.Reply {
	r := fake.Reply{Text: script.Get("text").Str, Thinking: script.Get("reasoning").Str}
	for _, call := range script.Get("calls").Array() {
		r.Calls = append(r.Calls, fake.Call{Name: call.Get("name").Str, Args: call.Get("arguments").String()})
	}
	if script.Get("finish").Str == "length" {
		r.Stop = fake.CutOff
	}
	if status := script.Get("status"); status.Exists() {
		header := http.Header{"Content-Type": {cmp.Or(script.Get("type").Str, "application/json")}}
		r.Fail = &fake.Failure{Status: int(status.Int()), Body: script.Get("body").String(), Header: header}
	}
	if left := script.Get("events").Int(); script.Get("stall").Exists() {
		r.Pause = func(ctx context.Context, _ fake.Stage) {
			if left--; left < -1 { // the headers take one
				<-ctx.Done()
			}
		}
	}
	return r
}
