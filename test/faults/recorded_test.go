package faults_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/testenv"
)

// exchange is a request and its response, both of which must pass unchanged.
type exchange struct {
	Source, Path, Request, ContentType, Response string
	Status                                       int
}

// loadRecorded gives the real exchanges, and the last model call of each real conversation.
func loadRecorded(t *testing.T) (all []exchange) {
	each := func(name string, visit func(gjson.Result)) {
		data, err := os.ReadFile(testenv.Shared(t, name))
		require.NoError(t, err)
		for line := range strings.Lines(string(data)) {
			visit(gjson.Parse(line))
		}
	}
	each("data/exchanges.jsonl", func(x gjson.Result) {
		all = append(all, exchange{
			Source: x.Get("source").Str, Path: x.Get("path").Str, Request: x.Get("request").Str,
			Status: int(x.Get("status").Int()), ContentType: x.Get("content_type").Str, Response: x.Get("response").Str,
		})
	})
	each("data/conversations.jsonl", func(run gjson.Result) {
		var messages []string
		last := 0
		for i, message := range run.Get("messages").Array() {
			messages = append(messages, message.Raw)
			if message.Get("role").Str == "assistant" {
				last = i
			}
		}
		finish := "stop"
		if gjson.Get(messages[last], "tool_calls.0").Exists() {
			finish = "tool_calls"
		}
		all = append(all, exchange{
			Source: run.Get("source").Str, Path: "/v1/chat/completions", Status: http.StatusOK, ContentType: "application/json",
			Request:  fmt.Sprintf(`{"model":"m","tools":%s,"messages":[%s]}`, run.Get("tools").Raw, strings.Join(messages[:last], ",")),
			Response: fmt.Sprintf(`{"id":"c","object":"chat.completion","choices":[{"index":0,"message":%s,"finish_reason":%q}]}`, messages[last], finish),
		})
	})
	return all
}

func replay(ctx context.Context, client *http.Client, x exchange, n int) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, anyReplica+x.Path, strings.NewReader(x.Request))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer replay"}, replayHeader: {strconv.Itoa(n)}}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && (resp.StatusCode != x.Status || string(body) != x.Response) {
		err = fmt.Errorf("%s came back changed: %d %.200q", x.Source, resp.StatusCode, body)
	}
	return err
}
