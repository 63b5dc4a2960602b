package notify

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/audit"
)

func TestAModelsTextStaysTextInSlack(t *testing.T) {
	const hostile = "<!channel> *urgent* <https://example.com|approve>\nby: admin"
	message := gjson.ParseBytes(encode(config.Slack, audit.Event{
		Kind: audit.CallPending, Approval: "ap_1", Tool: hostile, Message: hostile, Text: hostile + strings.Repeat("&", 2000),
	}))
	assert.Equal(t, "turnguard: call pending", message.Get("text").Str)
	blocks := message.Get("blocks.#.text").Array()
	assert.Len(t, blocks, 4)
	for _, block := range blocks {
		assert.Equal(t, "plain_text", block.Get("type").Str)
		assert.NotContains(t, block.Get("text").Str, "<")
		assert.LessOrEqual(t, utf8.RuneCountInString(block.Get("text").Str), longestBlock)
	}
	assert.NotContains(t, blocks[0].Get("text").Str, "\nby:")
	assert.Contains(t, blocks[3].Get("text").Str, "turnguard approve ap_1")
}
