package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/turnguard/turnguard/"

// mayImport lists, for each top-level folder, the others that it may import.
var mayImport = map[string][]string{
	"configs":  {},
	"internal": {"configs"},
	"session":  {"internal"},
	"policy":   {"configs", "internal"},
	"proxy":    {"internal", "policy", "session"},
	"cmd":      {"configs", "internal", "policy", "session", "proxy"},
}

// eachSource visits the files under a top-level folder, but for its tests.
func eachSource(t *testing.T, folder string, visit func(path string, file *ast.File)) {
	t.Helper()
	require.NoError(t, filepath.WalkDir("../../"+folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			visit(strings.TrimPrefix(filepath.ToSlash(path), "../../"), file)
		}
		return err
	}))
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, path)
	}
	return paths
}

func TestImportsRunOneWay(t *testing.T) {
	for folder, allowed := range mayImport {
		eachSource(t, folder, func(path string, file *ast.File) {
			for _, imported := range imports(file) {
				inner, ours := strings.CutPrefix(imported, module)
				top, _, _ := strings.Cut(inner, "/")
				plainData := inner == "policy/guard" // it imports nothing of ours
				assert.True(t, !ours || plainData || top == folder || slices.Contains(allowed, top), "%s imports %s", path, imported)
			}
		})
	}
}

func TestGuardsDoNoIO(t *testing.T) {
	eachSource(t, "policy/internal", func(path string, file *ast.File) {
		for _, banned := range []string{"net", "os", "os/exec", "log", "log/slog"} {
			assert.NotContains(t, imports(file), banned, path)
		}
	})
}

func TestOnlyTheCommandChangesTheProcess(t *testing.T) {
	processWide := []string{
		"slog.SetDefault", "log.SetOutput", "signal.Ignore", "signal.Notify", "redis.SetLogger",
		"debug.SetGCPercent", "debug.SetMemoryLimit", "otel.SetErrorHandler", "fasthttp.SetBodySizePoolLimit",
	}
	for _, folder := range []string{"internal", "session", "policy", "proxy"} {
		eachSource(t, folder, func(path string, file *ast.File) {
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.FuncDecl:
					assert.NotEqual(t, "init", node.Name.Name, path)
				case *ast.SelectorExpr:
					if pkg, ok := node.X.(*ast.Ident); ok {
						assert.NotContains(t, processWide, pkg.Name+"."+node.Sel.Name, path)
					}
				}
				return true
			})
		})
	}
}

// A template package calls methods by name, so with it the linker keeps every exported method.
func TestTheProductHasNoFakeAndNoTemplate(t *testing.T) {
	for folder := range mayImport {
		eachSource(t, folder, func(path string, file *ast.File) {
			for _, banned := range []string{module + "internal/fake", "html/template", "text/template"} {
				assert.NotContains(t, imports(file), banned, path)
			}
		})
	}
}
