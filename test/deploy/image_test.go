package deploy

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/redistest"
)

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestImageIsGivenEveryPackageItNeeds(t *testing.T) {
	const module = "github.com/turnguard/turnguard/"
	packages, err := exec.Command("go", "list", "-deps", module+"cmd/turnguard").Output()
	require.NoError(t, err)
	admitted := strings.Fields(readFile(t, "../../.dockerignore"))
	folders := regexp.MustCompile(module+`(\w+)`).FindAllStringSubmatch(string(packages), -1)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		require.Contains(t, admitted, "!"+folder[1])
	}
}

// A template calls methods by name, so with one linked the linker keeps every exported method: about 11 MB.
func TestReleaseBuildsLinkNoTemplate(t *testing.T) {
	const tag = "grpcnotrace"
	assert.Contains(t, readFile(t, "../../Dockerfile"), "-tags "+tag)
	assert.Contains(t, readFile(t, "../../configs/deploy/goreleaser.yaml"), "tags: ["+tag+"]")

	binary := filepath.Join(t.TempDir(), "turnguard")
	out, err := exec.Command("go", "build", "-C", "../..", "-tags", tag, "-o", binary, "./cmd/turnguard").CombinedOutput()
	require.NoError(t, err, "%s", out)
	// The runtime's table of functions has every name, even in a stripped binary.
	linked := readFile(t, binary)
	require.True(t, strings.Contains(linked, "main.newServeCommand"))
	assert.False(t, strings.Contains(linked, "text/template.(*state).evalField"), "something has brought a template in")
}

func TestComposeOpensThePageToYourTokenAlone(t *testing.T) {
	const token, variable = "4f1c0d7be2a94c6f", "${TURNGUARD_ADMIN_TOKEN:-}"
	compose := readFile(t, "../../compose.yaml")
	require.Contains(t, compose, variable, "a default token is one that everybody knows")
	// Every other variable takes its default.
	compose = regexp.MustCompile(`\$\{\w+:-([^}]*)\}`).ReplaceAllString(strings.ReplaceAll(compose, variable, token), "$1")
	service := documents(t, compose)[0].Get("services.turnguard")
	var env, args []string
	for name, value := range service.Get("environment").Map() {
		env = append(env, name+"="+value.Str)
	}
	for _, arg := range service.Get("command").Array() {
		args = append(args, arg.Str)
	}
	admin := serve(t, env, append(args, "--redis="+redistest.Start(t).URL, "--upstream=http://127.0.0.1:9")...)
	// In the container the listener is not on loopback, where the page would open with no token.
	assert.Equal(t, http.StatusUnauthorized, status(t, admin+"/", ""))
	assert.Equal(t, http.StatusOK, status(t, admin+"/", token))
}
