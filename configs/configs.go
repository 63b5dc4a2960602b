// Package configs holds the YAML that is built into the binary: the default
// policy, the block signatures, the claims vocabulary and the runtime presets.
package configs

import "embed"

// FS is this folder's YAML.
//
//go:embed *.yaml presets/*.yaml
var FS embed.FS
