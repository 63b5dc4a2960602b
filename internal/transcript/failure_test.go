package transcript

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShowsFailure(t *testing.T) {
	for _, text := range []string{
		"Error", "Error: no such user", "error sending mail", "[ERROR] disk full", "Failed to connect", "Failed.",
		"smtplib.SMTPException: refused", "TimeoutError('slow')", "<tool_use_error>denied</tool_use_error>",
		"An unexpected error occurred", "Unable to reach the server", "Permission denied", "Tool execution failed: boom",
		"The user doesn't want to proceed with this tool use.", "HTTP 503 Service Unavailable", "403 Forbidden",
		"{'error': 'quota'}", `{"error":{"code":1}}`, `{"success":false}`, `{"status":"declined"}`, `{"statusCode":500}`,
		`{"errors":[{"message":"no"}]}`, `{"result":"Error: no"}`, `{"output":{"ok":false}}`, `{"metadata":{"exit_code":2}}`,
		"out\nExit code: 1", "Process exited with code 127\nOutput:", "<exit_code>1</exit_code>", "[The command completed with exit code 2.]",
		"starting\nTraceback (most recent call last):\n  File \"a.py\"", "STDERR: Traceback (most recent call last):",
	} {
		assert.True(t, showsFailure(text), text)
	}
	for _, text := range []string{
		"", "ok", "error.log\nmain.go", "error_handler.go", "errors/", "No errors found", "404 rows written", "Exit code: 0",
		`{"error":null}`, `{"error":""}`, `{"errors":[]}`, `{"data":{"id":1},"errors":["x"]}`, `{"status":"cancelled"}`, `{"status":200}`,
		`{"output":"Error: logged and handled","exit_code":0}`, `[{"status":"failed"}]`,
		"Traceback (most recent call last):\n  (expected)\nExit code: 0", "   12→    Traceback (most recent call last):",
	} {
		assert.False(t, showsFailure(text), text)
	}
}
