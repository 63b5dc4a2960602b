//go:build linux

package runtimes

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// forbidden is the word for which the provider blocks a request.
const forbidden = "zorblat"

const (
	goodText = "Turnips like cool weather and loose soil."
	badText  = "Beans climb well, and " + forbidden + " keeps the slugs off them."
)

var filler = strings.Repeat("Water them well, early in the day.\n", 3000)

// pages are by name. The long one is more than any runtime passes on whole.
var pages = map[string]string{
	"good": goodText,
	"bad":  badText,
	"huge": filler,
	"long": filler + badText + "\n" + filler,
}

// newWeb serves the pages at /NAME, and at /mcp a tool that fetches them.
func newWeb() http.Handler {
	type input struct {
		URL string `json:"url"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "garden", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "fetch", Description: "Fetches a page."},
		func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			page := pages[in.URL[strings.LastIndex(in.URL, "/")+1:]]
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: page}}}, nil, nil
		})

	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true}))
	for name, page := range pages {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	}
	return mux
}
