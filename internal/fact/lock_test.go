package fact

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALockedFactOpensOnlyWithItsSecrets(t *testing.T) {
	f := Fact{Kind: Step, Anchor: "resp_1", Prior: &Prior{Conversation: "c1", Turns: []PriorTurn{{Text: "private"}}}}
	locked := NewLock("key", "resp_1").Close(f)
	stored, err := json.Marshal(locked)
	require.NoError(t, err)
	assert.NotRegexp(t, "private|resp_1", string(stored))
	assert.Equal(t, "c1", locked.Prior.Conversation, "erasure finds it by that")

	assert.Equal(t, &f, NewLock("key", "resp_1").Open(&locked))
	assert.Nil(t, NewLock("key", "resp_2").Open(&locked))
	assert.Nil(t, NewLock("other", "resp_1").Open(&locked))
	assert.Same(t, &f, NewLock().Open(&f), "older releases locked nothing")
}
