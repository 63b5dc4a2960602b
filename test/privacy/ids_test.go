package privacy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
)

// The ways in which one conversation comes to be stored under several ids.
func TestForgetReachesEarlierIDsOrFails(t *testing.T) {
	d := deploy(t, settings{auditText: true, destructive: "ask"})
	chat := player.Dialect("chat").Wire()
	reset := fake.Use("", "bash", `{"command":"git reset --hard `+argumentsMark+`"}`)
	forget := func(c *caller) int {
		// Events are stored in the background, and only a stop is certain to have waited for them.
		require.Zero(t, d.proxy.Stop())
		defer func() { d.proxy = servertest.Process(t, "--config", d.config) }()
		return d.forget(c.lastRequests[len(c.lastRequests)-1])
	}
	newCaller := func() *caller {
		return &caller{T: t, url: d.proxy.URL, key: credentialMark, model: &d.model, unnamed: true}
	}

	c := newCaller()
	header, opening := c.begin("question", reset, reset, fake.Say(modelMark)), player.Turn{User: c.prompt()}
	question := c.resend(chat, header, opening)
	require.Equal(t, modelMark, c.resend(chat, header, opening, question, player.Turn{User: "yes"}).Text)
	assert.Zero(t, forget(c), "a question before the first call")
	d.lacks("Redis", d.redis.Dump(), textMarks...)

	c = newCaller()
	c.resend(chat, c.begin("before", reset), player.Turn{User: c.prompt()})
	c.resend(chat, c.begin("after", reset), player.Turn{User: "Summary of the conversation so far: " + userMark})
	assert.Equal(t, 2, forget(c), "a summary")

	c = newCaller()
	c.unnamed = false
	for _, c.key = range []string{"old", "new"} {
		c.resend(chat, c.begin("rotated", reset), player.Turn{User: c.prompt()})
	}
	assert.Equal(t, 2, forget(c), "a new key")
}
