// Package dialects lists the dialects.
package dialects

import (
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/dialect/codeassist"
	"github.com/turnguard/turnguard/internal/dialect/converse"
	"github.com/turnguard/turnguard/internal/dialect/gemini"
	"github.com/turnguard/turnguard/internal/dialect/interactions"
	"github.com/turnguard/turnguard/internal/dialect/messages"
	"github.com/turnguard/turnguard/internal/dialect/ollama"
	"github.com/turnguard/turnguard/internal/dialect/responses"
)

// All holds every dialect.
var All = []dialect.Dialect{
	chat.Dialect{}, messages.Dialect{}, responses.Dialect{}, gemini.Dialect{}, converse.Dialect{}, bedrock.Invoke{},
	codeassist.Dialect{}, ollama.Dialect{}, interactions.Dialect{},
}

// ForPath returns the dialect that path belongs to, or nil.
func ForPath(path string) (dialect.Dialect, dialect.Endpoint) {
	path = strings.TrimSuffix(path, "/")
	for _, d := range All {
		if endpoint, ok := d.Endpoint(path); ok {
			return d, endpoint
		}
	}
	return nil, dialect.Endpoint{}
}
