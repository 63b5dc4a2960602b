package consent

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlainYes(t *testing.T) {
	for _, message := range []string{
		"yes", "Y", " Yes.\r\n", "\ufeffYES!", `"yes"`, "**yes**", "'yes'", "Yes, please.", "ok, go ahead and run it",
		"Sure, no problem", "I approve", "Yes, I’m sure. Thanks!", "👍🏽", "Sí, por favor", "Да", "好的", "yes, delete it",
	} {
		assert.True(t, Plain(message), message)
		assert.True(t, Agrees(message), message)
	}
}

func TestAYesWithMoreToSayIsNotPlain(t *testing.T) {
	for _, message := range []string{
		"Yes, please cancel the second order.", "yes, refund 50", "Ok, drop it", "yes and update the README", "yes?",
		"Please continue.",
	} {
		assert.False(t, Plain(message), message)
		assert.True(t, Agrees(message), message)
	}
}

func TestNoYes(t *testing.T) {
	for _, message := range []string{
		"", "no", "please", "thanks", "Yes, but only half", "Ok, don't send it.", "I need approval from my boss.",
		"not ok", "yes if the backup is done", "ok wait", "yes 👎", "yesterday", "The page said yes", "Sí, pero solo la mitad",
		"don't do it", "I can't approve that", "no, go ahead with the other one",
	} {
		assert.False(t, Plain(message), message)
		assert.False(t, Agrees(message), message)
	}
	assert.False(t, Plain(strings.Repeat("yes ", 1000)+"but no"))
}

func TestAnswers(t *testing.T) {
	for message, want := range map[string]Answer{
		"Yes, refund the 300": Yes, "go ahead with the refund": Yes, "@bot yes": Yes, "<@U024BE7LH> yes": Yes,
		"[2026-03-04 10:12 UTC] yes": Yes, "10:12 ok": Yes, "yes, continue": Yes,
		"yes, always": Always, "always": Always, "yes to all": Always, "yes, and don't ask again": Always,
		"allow for this session": Always,
		"No.":                    No, "no thanks": No, "Don't do it": No, "nein": No,
		"Yes, refund the 30": Unclear, "yes, refund only 300": Unclear, "refund 300": Unclear, "no problem": Unclear,
		"ＹＥＳ": Yes, ":+1:": Yes, "Yes, run it once, exactly as shown.": Yes, "Ja, bitte ausführen": Yes, "是的，请执行": Yes,
		"sure؟": Unclear, "ok...": Unclear, "~~yes~~": Unclear, "!ok": Unclear, "don't ask me again": Unclear,
		"Yes, I don't need those changes": Yes, "oh yes, sorry": Yes, "+1": Yes, "k": Yes, "yes (ref k3j5x2abcd)": Yes,
		"yes, it's ok": Yes, "it's ok, thanks": Unclear, "ok is it ok": Unclear, "I do it": Unclear, "1": Unclear,
		"ok, I need those files": Unclear, "discard them": Unclear,
		"not always": Unclear, "continue": Unclear, "@ann is that ok": Unclear, "no, refund 200": Unclear,
	} {
		assert.Equal(t, want, Read(message, []string{"issue_refund", "300"}), message)
	}
}
