package config

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWatchSeesEachWayOfSaving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		at := func(name string) string { return filepath.Join(dir, name) }
		write := func(name, text string) {
			require.NoError(t, os.MkdirAll(filepath.Dir(at(name)), 0o700))
			require.NoError(t, os.WriteFile(at(name), []byte(text), 0o600))
		}
		var calls atomic.Int32
		changes := func() int {
			time.Sleep(time.Second)
			synctest.Wait()
			return int(calls.Swap(0))
		}

		write("v1/c.yaml", "drain: 1s")
		require.NoError(t, os.Symlink("v1", at("..data")))
		require.NoError(t, os.Symlink("..data/c.yaml", at("c.yaml")))
		Watch(t.Context(), func() { calls.Add(1) }, func() []string { return []string{at("c.yaml")} })
		assert.Zero(t, changes())

		write("v2/c.yaml", "drain: 2s")
		require.NoError(t, os.Symlink("v2", at("..new")))
		require.NoError(t, os.Rename(at("..new"), at("..data")))
		assert.Equal(t, 1, changes(), "a ConfigMap swap")

		write("new.yaml", "drain: 3s")
		require.NoError(t, os.Rename(at("new.yaml"), at("c.yaml")))
		assert.Equal(t, 1, changes(), "a rename")

		write("c.yaml", "drain: 4s")
		assert.Equal(t, 1, changes(), "an edit")

		write("c.yaml", "")
		assert.Zero(t, changes(), "truncated for writing")
		write("c.yaml", "drain: 4s")
		assert.Zero(t, changes(), "back as it was")

		require.NoError(t, os.Remove(at("c.yaml")))
		assert.Zero(t, changes(), "removed for writing")
		assert.Equal(t, 1, changes()+changes(), "removed for good")
	})
}
