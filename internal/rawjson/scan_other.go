//go:build !amd64

package rawjson

func scanString(src string, i int) int { return scanBytes(src, i) }
