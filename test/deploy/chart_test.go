// Package deploy checks the deployment files against the real binary, and the tools that read them.
package deploy

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/testenv"
)

const chart = "../../configs/deploy/helm/turnguard"

func helm(t *testing.T, command string, args ...string) (string, error) {
	args = append([]string{command, chart, "--kube-version=1.30.0", "--values=testdata/values.yaml"}, args...)
	out, err := exec.Command(testenv.Program(t, "helm"), args...).CombinedOutput()
	return string(out), err
}

// render returns the chart's objects by kind.
func render(t *testing.T, args ...string) map[string]gjson.Result {
	out, err := helm(t, "template", args...)
	require.NoError(t, err, out)
	objects := map[string]gjson.Result{}
	for _, object := range documents(t, out) {
		objects[object.Get("kind").Str] = object
	}
	return objects
}

func documents(t *testing.T, text string) (all []gjson.Result) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		encoded, err := json.Marshal(document)
		require.NoError(t, err)
		all = append(all, gjson.ParseBytes(encoded))
	}
}

func TestChartObjectsFindEachOther(t *testing.T) {
	out, err := helm(t, "lint", "--strict")
	require.NoError(t, err, out)
	objects := render(t)
	labels := objects["Deployment"].Get("spec.template.metadata.labels").Raw
	require.NotEmpty(t, labels)
	assert.Equal(t, labels, objects["Service"].Get("spec.selector").Raw)
	assert.Equal(t, labels, objects["Service"].Get("metadata.labels").Raw)
	for _, kind := range []string{"Deployment", "PodDisruptionBudget", "ServiceMonitor"} {
		assert.Equal(t, labels, objects[kind].Get("spec.selector.matchLabels").Raw, kind)
	}
	assert.Equal(t, "prometheus", objects["ServiceMonitor"].Get("metadata.labels.release").Str)
	pod := objects["Deployment"].Get("spec.template.spec")
	assert.Equal(t, pod.Get("volumes.#.name").Raw, pod.Get("containers.0.volumeMounts.#.name").Raw)
	assert.EqualValues(t, 75, pod.Get("terminationGracePeriodSeconds").Int())
	assert.Equal(t, "proxies", pod.Get("nodeSelector.pool").Str)
	assert.Equal(t, "bedrock", pod.Get("serviceAccountName").Str)
}

func TestChartRestartsPodsOnlyWhenItMust(t *testing.T) {
	pod := func(set string) string { return render(t, "--set="+set)["Deployment"].Get("spec.template").Raw }
	before := pod("replicas=3")
	assert.Equal(t, before, pod("config.policies.default.gate.mode=enforce"))
	assert.NotEqual(t, before, pod("config.session.ttl=1h"))
	assert.NotEqual(t, before, pod("encryption.keys={old,new}"))
}

func TestChartRefusesWhatCannotWork(t *testing.T) {
	for set, want := range map[string]string{
		"image=": "image:", "config.routes=null": "config.routes:", "redis.urlSecret=": "more than one needs",
		"policies=default:": "not both", "config.policies.default.gate.rules[0].when.a.equals={false,SE}": "in quotes",
	} {
		out, err := helm(t, "template", "--set="+set)
		require.Error(t, err, set)
		assert.Contains(t, out, want)
	}
}

func TestChartKeepsWhatYAML11WouldChange(t *testing.T) {
	config := func(values string) string {
		path := filepath.Join(t.TempDir(), "values.yaml")
		require.NoError(t, os.WriteFile(path, []byte(values), 0o600))
		return render(t, "--values="+path)["ConfigMap"].Get(`data.turnguard\.yaml`).Str
	}
	assert.Contains(t, config("config: {policies: {default: {gate: {mode: off}}}}"), `mode: "off"`)

	const policy = "default: {gate: {mode: off, rules: [{tool: ship, when: {to: {equals: [NO, 010]}}, action: deny}]}}"
	text := config("config: {policies: null}\npolicies: |\n  " + policy)
	assert.Contains(t, text, "\npolicies:\n  "+policy)
	assert.Equal(t, "NO", documents(t, text)[0].Get("policies.default.gate.rules.0.when.to.equals.0").Str)
}

// The test plays the kubelet: it mounts the volumes, sets the environment, and makes the probes.
func TestChartsPodRuns(t *testing.T) {
	objects, root := render(t), t.TempDir()
	container := objects["Deployment"].Get("spec.template.spec.containers.0")
	sec := redistest.Secure(t)
	sec.ClientCert = true
	key := base64.StdEncoding.EncodeToString(make([]byte, 32))
	secrets := map[string]string{"redis/url": sec.Start(t).URL, "admin/token": "sesame", "keys/new": key, "keys/old": key}
	var env []string
	for _, variable := range container.Get("env").Array() {
		ref := variable.Get("valueFrom.secretKeyRef")
		env = append(env, variable.Get("name").Str+"="+secrets[ref.Get("name").Str+"/"+ref.Get("key").Str])
	}
	mount := func(volume string) string {
		return container.Get(`volumeMounts.#(name=="` + volume + `").mountPath`).Str
	}
	config := strings.NewReplacer(
		mount("redis-ca")+"/ca.crt", sec.CAFile, mount("redis-cert")+"/tls.crt", sec.CAFile,
		mount("redis-cert")+"/tls.key", sec.KeyFile,
	).Replace(objects["ConfigMap"].Get(`data.turnguard\.yaml`).Str)
	require.Equal(t, mount("config")+"/turnguard.yaml", container.Get("args.2").Str)
	path := filepath.Join(root, "turnguard.yaml")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))

	admin := serve(t, env, container.Get("args.0").Str, container.Get("args.1").Str, path)
	for _, probe := range []gjson.Result{
		container.Get("readinessProbe.httpGet.path"), container.Get("livenessProbe.httpGet.path"),
		objects["ServiceMonitor"].Get("spec.endpoints.0.path"),
	} {
		assert.Equal(t, http.StatusOK, status(t, admin+probe.Str, ""), probe.Str)
	}
	// This needs the token, and an answer from Redis.
	assert.Equal(t, http.StatusOK, status(t, admin+"/api/v1/explain?id=x", "sesame"))
	assert.Equal(t, http.StatusUnauthorized, status(t, admin+"/", ""))
}

// serve runs turnguard with only env, on free ports, and returns the admin listener's URL.
func serve(t *testing.T, env []string, args ...string) string {
	cmd := exec.Command(servertest.Binary(t), append(args, "--listen=127.0.0.1:0", "--admin=127.0.0.1:0")...)
	cmd.Env = env
	return servertest.Command(t, cmd).AwaitLog(t, `msg=admin url=(\S+)`)[1]
}

func status(t *testing.T, url, token string) int {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	if token != "" {
		req.SetBasicAuth("anyone", token)
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}
