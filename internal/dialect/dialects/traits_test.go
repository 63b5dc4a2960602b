package dialects

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These clients skip a keepalive without resetting a timer, so their streams are never held without a limit.
func TestWhoseClientsIgnoreKeepalives(t *testing.T) {
	for path, ignores := range map[string]bool{
		"/v1beta/models/m:streamGenerateContent": true,
		"/v1internal:streamGenerateContent":      true,
		"/model/m/converse-stream":               true,
		"/v1/chat/completions":                   false,
		"/v1/messages":                           false,
		"/v1/responses":                          false,
	} {
		d, _ := ForPath(path)
		assert.Equal(t, ignores, d.Traits().IgnoresKeepalive, path)
	}
}
