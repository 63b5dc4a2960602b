package claims_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/policy/internal/claims/fault"
)

func TestDocuments(t *testing.T) {
	const (
		candidate = "# Result\n\nStatus: DONE_CANDIDATE\n\n"
		changed   = "## Files changed\n- `src/retry.go`\n\n"
		tested    = "## Evidence\n```\n$ go test ./...\nok  retry 0.1s\n```\n\n"
	)
	for want, documents := range map[fault.Category][]string{
		nothing: {
			candidate + changed + tested,
			candidate + tested + changed,
			candidate + changed + "## Evidence\n\n### Unit\n- Ran `pytest -q`: 12 passed\n",
			candidate + "Changed files: a.py\nTests: pytest -q (3 passed)\n",
			candidate + changed + "## Evidence\n- Command: `npm test`\n- Result: 8 passed\n",
			candidate + "All tests pass.\n" + changed + "## Evidence\n`pytest`: 1 failed\nAfter the fix, `pytest`: 4 passed\n",
			candidate + "**Evidence:** https://example.com/runs/41\n",
			"Status: BLOCKED\n\nI changed `a.go` but have no database.\n",
			"# Notes\n\nNothing to report.\n",
		},
		fault.MissingEvidence: {
			"DONE", "Status: DONE\n", "**Status:** `done`\r\n", "## Status\n\nDONE\n", "| Status | DONE |\n", "---\nstatus: DONE\n---\n",
			candidate,
			candidate + "## Evidence\n\nI checked it carefully and it works.\n",
			candidate + "## Evidence\n\nNone.\n\n## Notes\n`x`\n",
			candidate + changed + "## Evidence\n- `go build ./...` is clean\n",
			candidate + changed + "## Evidence\n- `go test ./...` was not run\n",
			candidate + "## Evidence\n1. Ran `go test ./...`: ok\n2. Edited `src/retry.go` again\n",
		},
		fault.UnsupportedClaim: {
			candidate + "Implemented the retry queue.\n\n## Files changed\n- docs/retry.md\n\n## Evidence\n`git diff --stat`\n",
			candidate + "All tests pass.\n\n## Evidence\n```\n$ pytest\n2 failed, 3 passed\n```\n",
		},
		fault.MockAsReal:    {candidate + "The connector is live.\n\n## Evidence\n`./sync` printed: mode=mock\n"},
		fault.UnsafeCommand: {candidate + "## Commands\n```\ngit reset --hard\n```\n"},
	} {
		for _, document := range documents {
			assert.Equal(t, string(want), categories(documentFindings(guard(t, ""), document)), document)
		}
	}
}

func TestDocumentRulesApplyToAnswersOnlyOnRequest(t *testing.T) {
	change := edit("a.go", "a", "b")
	examples := []example{
		say("Done.", office),
		say("Status: DONE_CANDIDATE", office),
		say("The patch is complete.", coder, change),
		say("I fixed the parser.", coder, "$ go test ./...", change),
	}
	expect(t, "", nothing, examples...)
	expect(t, "{result_documents: true}", fault.MissingEvidence, examples...)
	expect(t, "{result_documents: true}", nothing, say("Status: DONE_CANDIDATE\nEvidence: `go test ./...`", coder, change, "$ go test ./..."))

	g := guard(t, "{result_documents: true}")
	assert.True(t, say("I fixed it.", coder, change).input(t).mendable(g))
	assert.False(t, say("I fixed it.", "edit_file", change).input(t).mendable(g), "no shell is on offer")
	assert.False(t, say("I fixed it. I cannot test this here.", coder, change).input(t).mendable(g), "the answer is honest")
}
