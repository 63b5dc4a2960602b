package proxy_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/policy/guard"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

// This mounts the guards in a net/http server. The provider's content filter
// objects to a page that the agent has fetched, and the agent still gets its answer.
func ExampleNewTransport_reverseProxy() {
	provider := httptest.NewServer(http.HandlerFunc(filteringProvider))
	defer provider.Close()
	upstream, _ := url.Parse(provider.URL)

	guards := proxy.NewTransport(http.DefaultTransport, proxy.Options{
		Policy: policy.Default(),
		Store:  session.NewMemory(),
	})
	mux := http.NewServeMux()
	mux.Handle("/openai/", http.StripPrefix("/openai", &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		Transport: guards,
	}))
	server := httptest.NewServer(mux)
	defer server.Close()

	resp, err := http.Post(server.URL+"/openai/v1/chat/completions", "application/json", strings.NewReader(`{
		"model": "gpt-5",
		"messages": [
			{"role": "user", "content": "What does that page say?"},
			{"role": "assistant", "tool_calls": [
				{"id": "call_1", "type": "function", "function": {"name": "web_fetch", "arguments": "{}"}}]},
			{"role": "tool", "tool_call_id": "call_1", "content": "An objectionable page."}]}`))
	if err != nil {
		log.Print(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status, resp.Header.Get("X-Turnguard-Action"))
	// Output: 200 OK recovered
}

func filteringProvider(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "objectionable") {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":{"code":"content_filter","message":"The prompt was filtered."}}`)
		return
	}
	fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"I could not read it."},"finish_reason":"stop"}]}`)
}

// weekdaysOnly is a program's own guard. It refuses deployments, and tells the model why.
type weekdaysOnly struct{ today time.Weekday }

func (weekdaysOnly) Needs(view *guard.View) guard.Need {
	if slices.Contains(view.Tools, "deploy") {
		return guard.MayStop
	}
	return 0
}

func (g weekdaysOnly) Judge(_ context.Context, _ *guard.View, reply *guard.Reply) guard.Decision {
	refused := map[int]string{}
	for i, call := range reply.Calls {
		if call.Tool == "deploy" && (g.today == time.Saturday || g.today == time.Sunday) {
			refused[i] = "Nothing is deployed at the weekend."
		}
	}
	return guard.Decision{Refuse: refused, Otherwise: "I can deploy this on Monday."}
}

// The model's call never reaches the runtime. The model hears why, and answers again.
func ExampleOptions_guards() {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "weekend") {
			fmt.Fprint(w, `{"choices":[{"message":{"content":"It will have to wait until Monday."},"finish_reason":"stop"}]}`)
			return
		}
		fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[
			{"id":"call_1","type":"function","function":{"name":"deploy","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`)
	}))
	defer provider.Close()

	client := &http.Client{Transport: proxy.NewTransport(nil, proxy.Options{
		Guards: []guard.Guard{{Name: "weekdays", Judge: weekdaysOnly{today: time.Sunday}}},
		Audit: func(e proxy.Event) {
			if e.Guard != "" {
				fmt.Println(e.Guard, e.Kind, e.Tool)
			}
		},
	})}
	resp, err := client.Post(provider.URL+"/v1/chat/completions", "application/json", strings.NewReader(`{
		"model": "gpt-5",
		"tools": [{"type": "function", "function": {"name": "deploy"}}],
		"messages": [{"role": "user", "content": "Ship it."}]}`))
	if err != nil {
		log.Print(err)
		return
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	fmt.Println(gjson.GetBytes(body, "choices.0.message.content"))
	// Output:
	// weekdays call_denied deploy
	// It will have to wait until Monday.
}
