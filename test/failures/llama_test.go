package failures

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/testenv"
)

// The histories that runtimes send and strict templates refuse, each as its turns.
const (
	system = `{"role":"system","content":"Be brief."},`
	user   = `{"role":"user","content":"Go."},`
	answer = `{"role":"assistant","content":"Soon."},`
	read   = `{"role":"assistant","tool_calls":[{"id":"call_1","type":"function",` +
		`"function":{"name":"read","arguments":"{}"}}]},`
	result = `{"role":"tool","tool_call_id":"call_1","content":"7"},`
)

var histories = map[string]string{
	"a user after a result":     user + read + result + user,
	"a call with no result":     user + read + user,
	"a result behind the user":  user + read + user + result,
	"two user turns":            user + user,
	"an answer and then a call": user + answer + read + result + answer + user,
	"two system messages":       system + system + user,
	"a late system message":     system + user + answer + system + user,
	"no user":                   system + read + result,
	"the model first":           system + answer + user,
	"arguments that were cut":   user + strings.Replace(read, `"{}"`, `"{\"pa"`, 1) + result,
	"an id of another form":     user + read + result,
	"all at once":               system + system + user + user + read + user,
}

var templateFolder = flag.String("templates", "", "run llama.cpp with each chat template in this `folder`")

// TestStrictTemplates needs the server and the model that test/model/install.sh installs:
//
//	go test -C test ./failures -run StrictTemplates -templates testdata
func TestStrictTemplates(t *testing.T) {
	if *templateFolder == "" {
		t.Skip("runs only with -templates")
	}
	cache, _ := os.UserCacheDir()
	servers, _ := filepath.Glob(filepath.Join(cache, "turnguard/model/llama-*/bin/llama-server"))
	models, _ := filepath.Glob(filepath.Join(cache, "turnguard/model/*/model.gguf"))
	if len(servers) == 0 || len(models) == 0 {
		testenv.Missing(t, "llama.cpp and a model are not installed: run test/model/install.sh")
	}
	templates, _ := filepath.Glob(filepath.Join(*templateFolder, "*.jinja"))
	require.NotEmpty(t, templates)
	for _, template := range templates {
		t.Run(filepath.Base(template), func(t *testing.T) {
			llama := startLlama(t, servers[0], "--model", models[0], "--chat-template-file", template)
			proxy := servertest.Start(t, fmt.Sprintf("routes: [{prefix: /, upstream: %q}]", llama))
			refused := 0
			for name, turns := range histories {
				body := `{"model":"m","max_tokens":1,"messages":[` + strings.TrimSuffix(turns, ",") + `]}`
				// This path applies the template as a completion does, and computes nothing.
				if status, _ := postAs(t, name, llama+"/apply-template", body); status != http.StatusOK {
					refused++
					status, reply := postAs(t, name, proxy.URL+chatPath, body)
					assert.Equal(t, http.StatusOK, status, "%s: %s", name, reply)
				}
			}
			t.Logf("%d of %d histories were refused without the proxy", refused, len(histories))
			assert.Greater(t, refused, 2)
		})
	}
}

func startLlama(t *testing.T, program string, args ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, listener.Close())
	args = append(args, strings.Fields("--jinja --threads 1 --ctx-size 1024 --parallel 1 --no-warmup --no-repack "+
		"--no-webui --offline --host 127.0.0.1 --port "+port)...)
	server := exec.CommandContext(t.Context(), program, args...)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	url := "http://127.0.0.1:" + port
	require.Eventually(t, func() bool {
		resp, err := http.Get(url + "/health")
		if err != nil {
			return false
		}
		resp.Body.Close()
		return resp.StatusCode == http.StatusOK
	}, 3*time.Minute, 200*time.Millisecond, "llama-server did not start")
	return url
}

func postAs(t *testing.T, tenant, url, body string) (int, string) {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer made-up "+tenant)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, string(reply)
}
