package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/audit"
)

// encode returns a message's body. In JSON that is the event, as the audit log has it.
func encode(format config.Format, e audit.Event) []byte {
	var message any = e
	if format == config.Slack {
		message = forSlack(e)
	}
	body, _ := json.Marshal(message) // an event holds nothing that JSON cannot
	return body
}

type slackMessage struct {
	// Text is what a phone shows. It is the one part in which Slack reads markup, so it holds nothing of a model's.
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// slackEscapes are for the characters with which Slack writes a mention or a link.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// longestBlock is Slack's limit on a section, in characters.
const longestBlock = 3000

func forSlack(e audit.Event) slackMessage {
	m := slackMessage{Text: "turnguard: " + strings.ReplaceAll(string(e.Kind), "_", " ")}
	if e.Mode == "shadow" {
		m.Text += " (in shadow, so nothing was changed)"
	}
	var evidence, command string
	if e.Finding != nil {
		evidence = e.Evidence
	}
	if e.Kind == audit.CallPending {
		command = fmt.Sprintf("turnguard approve %[1]s\nturnguard deny %[1]s", e.Approval)
	}
	for _, part := range []string{m.Text + details(e), cmp.Or(e.Message, e.Detail), cmp.Or(e.Text, evidence), command} {
		if text := []rune(slackEscapes.Replace(strings.TrimSpace(part))); len(text) > 0 {
			if len(text) > longestBlock {
				text = append(text[:longestBlock-1], '…')
			}
			m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: string(text)}})
		}
	}
	return m
}

// details gives each value one line, so that a tool's name cannot pose as the next.
func details(e audit.Event) string {
	var text strings.Builder
	for _, field := range [][2]string{
		{"tool", e.Tool}, {"rule", e.Rule}, {"by", e.By}, {"guard", e.Guard}, {"defect", e.Defect},
		{"reason", string(e.Reason)}, {"outcome", string(e.Outcome)}, {"policy", e.Policy},
		{"conversation", e.Conversation}, {"request", e.RequestID},
	} {
		if field[1] != "" {
			fmt.Fprintf(&text, "\n%s: %.200s", field[0], strings.Join(strings.Fields(field[1]), " "))
		}
	}
	return text.String()
}
