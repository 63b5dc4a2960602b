package verify

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/input"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// withoutWrapping empties the lines that are comments or Markdown fences, so that the others keep their numbers.
func withoutWrapping(data []byte) []byte {
	kept := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		if wrapping.Match(line[:min(len(line), 64)]) {
			line = []byte("\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

var (
	wrapping = regexp.MustCompile("^\\s*(?:#|//|```|~~~)")
	// statusLine marks a result document, whatever JSON it quotes.
	statusLine = regexp.MustCompile(`(?im)^[\s#*|>-]*(?:status|verdict)\b`)
	// chatSigns are what a conversation keeps when it is saved as YAML or CSV, or put behind a log's prefix.
	chatSigns = regexp.MustCompile(`(?im)\brole\W{1,6}(?:user|assistant|content)\b|^"?assistant"?[,;\t]|^messages:`)

	errOtherFormat = errors.New("this is neither JSON records nor a Markdown document: save conversations as JSON Lines")
)

// isDocument tells a Markdown result document from records. Conversations amid other text, or in another format,
// are never passed as a document with nothing in it.
func isDocument(name string, data []byte) (bool, error) {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	switch {
	case extension == ".json" || extension == ".jsonl" || extension == ".ndjson",
		bytes.TrimSpace(data)[0] == '{' || json.Valid(data):
		return false, nil
	case extension == ".yaml" || extension == ".yml" || extension == ".csv" || extension == ".tsv":
		return false, errOtherFormat
	case statusLine.Match(data):
		return true, nil
	}
	for record := range input.Records(withoutWrapping(data)) {
		if value := rawjson.Lenient(string(record.Text)); value.Get("request").Exists() || dialectOf("", value) != nil {
			return false, nil
		}
	}
	if chatSigns.Match(data) {
		return false, errOtherFormat
	}
	return true, nil
}
