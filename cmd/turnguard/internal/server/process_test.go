//go:build unix

package server_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/testenv"
)

func writeConfig(t *testing.T, dir, yaml string) string {
	path := filepath.Join(dir, "turnguard.yaml")
	require.NoError(t, os.WriteFile(path, []byte(yaml), 0o600))
	return path
}

func postUnreadable(t *testing.T, url string) {
	resp, err := http.Post(url+"/v1/chat/completions", "", strings.NewReader("not JSON"))
	require.NoError(t, err)
	resp.Body.Close()
}

func TestSIGTERMDrainsAndExitsZero(t *testing.T) {
	up := newPausing(t)
	p := servertest.Process(t, "--upstream", up.url, "--admin", "127.0.0.1:0")
	admin := p.AwaitLog(t, `msg=admin url=(\S+)\n`)[1]
	stream := openStream(t, http.DefaultClient, p.URL)

	p.Signal(syscall.SIGTERM)
	require.Eventually(t, func() bool { return !listening(p.URL) }, patience, patience/1000)
	assert.Error(t, exec.Command(servertest.Binary(t), "health", "--ready", "--admin", admin).Run(), "not ready")
	assert.NoError(t, exec.Command(servertest.Binary(t), "health", "--admin", admin).Run(), "but alive")

	close(up.release)
	requireRest(t, stream)
	assert.Equal(t, 0, p.Wait())
}

func TestDrainEnds(t *testing.T) {
	for name, drain := range map[string]string{"at its limit": "100ms", "on a second signal": "1h"} {
		t.Run(name, func(t *testing.T) {
			p := servertest.Process(t, "--config", writeConfig(t, t.TempDir(), routeTo(newPausing(t).url)+"drain: "+drain))
			stream := openStream(t, http.DefaultClient, p.URL)
			p.Signal(syscall.SIGTERM)
			if drain == "1h" {
				p.AwaitLog(t, "draining")
				p.Signal(os.Interrupt)
			}
			requireCut(t, stream)
			assert.Equal(t, 0, p.Wait())
			assert.Contains(t, p.Log(), "were cut")
		})
	}
}

func TestChangedFileIsReloaded(t *testing.T) {
	dir := t.TempDir()
	p := servertest.Process(t, "--config", writeConfig(t, dir, routeTo(serve(t, says("old")))))

	writeConfig(t, dir, "routs: []")
	p.AwaitLog(t, "reload failed.*turnguard.yaml:1.*routs")
	requireSays(t, p.URL, "old")

	writeConfig(t, dir, routeTo(serve(t, says("new"))))
	p.AwaitLog(t, "config reloaded")
	requireSays(t, p.URL, "new")
}

func TestAnEmptiedFileTakesNoRuleAway(t *testing.T) {
	dir := t.TempDir()
	path := writeConfig(t, dir, "policies: {default: {gate: {mode: enforce}}}")
	p := servertest.Process(t, "--config", path, "--upstream", serve(t, says("")))
	assert.Regexp(t, "msg=policy name=default .*gate enforce", p.Log())
	writeConfig(t, dir, "")
	p.Signal(syscall.SIGHUP)
	p.AwaitLog(t, "reload failed.*the config file is empty")
	assert.NotContains(t, p.Log(), "gate shadow")
}

func TestTheLogSaysWhyARuleWillStopNothing(t *testing.T) {
	const yaml = "session: {redis: 'redis://127.0.0.1:1'}\n" +
		"policies: {default: {gate: {rules: [{tool: isue_refund, action: deny}, {tool: bash, action: ask}]}}}"
	provider := serve(t, &fake.Provider{Model: fake.Script(fake.Say("Hello."))})
	p := servertest.Process(t, "--config", writeConfig(t, t.TempDir(), yaml), "--upstream", provider)
	p.AwaitLog(t, "turnguard.yaml:2: policies.default.gate: its mode is shadow")
	p.AwaitLog(t, "Redis does not answer")

	agent := fake.Agent{URL: p.URL, Tools: fake.Tools{"mcp__shop__issue_refund": nil, "hash": nil}}
	_, err := agent.Ask(t.Context(), "Hello.")
	require.NoError(t, err)
	p.AwaitLog(t, "misspelt.* rule_has=isue_refund request_has=mcp__shop__issue_refund")
	require.Equal(t, 0, p.Stop())
	assert.NotContains(t, p.Log(), "rule_has=bash")
}

func TestARenewedCertificateIsServedWithNoSignal(t *testing.T) {
	cert, key := testenv.Certificate(t, t.TempDir())
	yaml := routeTo(serve(t, says("hello"))) + fmt.Sprintf("tls: {cert: %q, key: %q}", cert, key)
	p := servertest.Process(t, "--config", writeConfig(t, t.TempDir(), yaml))

	newCert, newKey := testenv.Certificate(t, t.TempDir())
	pem, err := os.ReadFile(newCert)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(pem))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	_, err = get(client, p.URL)
	require.Error(t, err)

	require.NoError(t, errors.Join(os.Rename(newKey, key), os.Rename(newCert, cert)))
	p.AwaitLog(t, "config reloaded")
	text, err := get(client, p.URL)
	require.NoError(t, err)
	assert.Equal(t, "hello", text)
}

func TestHealthFindsTheListenerAsTheImageRunsIt(t *testing.T) {
	cert, key := testenv.Certificate(t, t.TempDir())
	yaml := routeTo(serve(t, says(""))) +
		fmt.Sprintf("admin: {listen: '127.0.0.1:0', tls: {cert: %q, key: %q}}", cert, key)
	p := servertest.Process(t, "--config", writeConfig(t, t.TempDir(), yaml))
	health := exec.Command(servertest.Binary(t), "health")
	health.Env = []string{"TURNGUARD_ADMIN=" + p.AwaitLog(t, `msg=admin url=https://(\S+)\n`)[1]}
	out, err := health.CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

func TestSIGHUPReopensARotatedAuditLog(t *testing.T) {
	dir := t.TempDir()
	log := filepath.Join(dir, "audit.jsonl")
	p := servertest.Process(t, "--config", writeConfig(t, dir, routeTo(serve(t, says("")))+"audit: {path: audit.jsonl}"))
	require.NoError(t, os.Rename(log, log+".1"))

	p.Signal(syscall.SIGHUP)
	p.AwaitLog(t, "config reloaded")
	postUnreadable(t, p.URL)

	require.Equal(t, 0, p.Stop())
	written, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(written), `"event":"unguarded"`)
	assert.Empty(t, p.Events())
}

func TestAuditGoesToStandardOutput(t *testing.T) {
	cmd := exec.Command(servertest.Binary(t), "serve", "--upstream", serve(t, says("")))
	cmd.Env = []string{"TURNGUARD_LISTEN=127.0.0.1:0"}
	p := servertest.Command(t, cmd)
	assert.NotContains(t, p.URL, ":8787")
	postUnreadable(t, p.URL)
	require.Equal(t, 0, p.Stop())
	require.Len(t, p.Events(), 1)
	assert.Equal(t, audit.UnreadableRequest, p.Events()[0].Reason)
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	up := serve(t, says(""))
	for _, c := range []struct {
		args []string
		code int
		why  string
	}{
		{nil, 2, "give --upstream"},
		{[]string{"--config", "missing.yaml"}, 2, "missing.yaml"},
		{[]string{"--upstream", "ftp://127.0.0.1"}, 2, "--upstream"},
		{[]string{"--upstream", up, "--listen", strings.TrimPrefix(up, "http://")}, 1, "address already in use"},
	} {
		cmd := exec.Command(servertest.Binary(t), append([]string{"serve"}, c.args...)...)
		output, _ := cmd.CombinedOutput()
		assert.Equal(t, c.code, cmd.ProcessState.ExitCode(), c.args)
		assert.Contains(t, string(output), c.why)
	}
}

func TestALogThatNobodyReadsHoldsUpNoRequest(t *testing.T) {
	broken := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	cmd := exec.Command(servertest.Binary(t), "serve", "--listen", "127.0.0.1:0", "--upstream", broken)
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var url []string
	for lines := bufio.NewScanner(log); url == nil; url = regexp.MustCompile(`listening url=(\S+)`).FindStringSubmatch(lines.Text()) {
		require.True(t, lines.Scan())
	}
	// Each failed call logs some 200 bytes, and a pipe holds 64 KiB.
	for range 600 {
		text, err := get(&http.Client{Timeout: time.Minute}, url[1])
		require.NoError(t, err)
		require.Contains(t, text, "turnguard:")
	}
}
