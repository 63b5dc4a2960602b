package config

import (
	"context"
	"slices"
	"time"

	"github.com/turnguard/turnguard/internal/yamlconf"
)

const (
	watchInterval = 250 * time.Millisecond
	// savingPolls is for how many polls a file that is missing or empty may be in the middle of being saved.
	savingPolls = 8
)

// Watch returns at once, and until ctx ends calls changed whenever the content of the files that paths
// names has changed and settled. When paths names others, it calls changed too.
//
// It polls, because file events miss what matters in production: a ConfigMap's
// symlink swap, a file bind-mounted into a container, a network disk.
func Watch(ctx context.Context, changed func(), paths func() []string) {
	reported := readAll(paths())
	go func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for previous, steady := reported, 0; ; steady++ {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			current := readAll(paths())
			if !slices.Equal(current, previous) {
				previous, steady = current, 0
			}
			settled := steady >= savingPolls || steady > 0 && !slices.Contains(current, "")
			if settled && !slices.Equal(current, reported) {
				reported = current
				changed()
			}
		}
	}()
}

// readAll gives "" for a file that cannot be read.
func readAll(paths []string) []string {
	contents := make([]string, len(paths))
	for i, path := range paths {
		data, _ := yamlconf.ReadFile(path)
		contents[i] = string(data)
	}
	return contents
}
