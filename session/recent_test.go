package session_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

func TestOnlySharedNotesReachRedis(t *testing.T) {
	server, options := redistest.Start(t), session.Options{Timeout: 10 * time.Second}
	one, other := session.NewRedis(redistest.Client(t, server.URL), options), session.NewRedis(redistest.Client(t, server.URL), options)
	noted := func(s session.Store, shared bool, names ...string) bool {
		found, err := s.Noted(t.Context(), names, shared)
		assert.NoError(t, err)
		return found
	}
	one.Note("own", false)
	for i := range 1000 {
		one.Note(strconv.Itoa(i), true)
	}
	require.Eventually(t, func() bool { return noted(other, true, "none", "999") }, time.Minute, time.Millisecond)
	assert.True(t, noted(other, true, "0"))
	assert.False(t, noted(other, false, "0"))
	assert.False(t, noted(other, true, "own"))

	server.Kill()
	assert.True(t, noted(one, true, "own"), "a replica needs no Redis for its own")
}
