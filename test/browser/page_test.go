package browser_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/redistest"
)

// metric adds up the series of a metric that have all of labels.
func (s *site) metric(name string, labels ...string) (sum int) {
	all := s.fetch(http.MethodGet, s.admin+"/metrics", "")
series:
	for _, match := range regexp.MustCompile(`(?m)^turnguard_`+name+`\{(.*)\} (\d+)$`).FindAllStringSubmatch(all, -1) {
		for _, label := range labels {
			if !strings.Contains(match[1], label) {
				continue series
			}
		}
		n, _ := strconv.Atoi(match[2])
		sum += n
	}
	return sum
}

func TestTriage(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	b.do(chromedp.Navigate(s.admin))
	b.see("#findings", "No finding is on record")
	for _, guard := range guards {
		s.play("support", guard, "live-"+guard)
		s.play("trial", guard, "trial-"+guard)
	}
	for i := range 30 {
		s.play("trial", "gate", fmt.Sprint("refund-", i))
	}

	// The page refreshes itself, and agrees with the metrics.
	b.do(chromedp.WaitVisible(chromedp.CSS(".finding")))
	b.see(".card.by-gate .total", "1 enforced|31 shadow")
	for row, policy := range []string{"support", "trial"} {
		cells, label := fmt.Sprintf("#policies tbody tr:nth-child(%d) ", row+1), `policy="`+policy+`"`
		b.see(cells+"[data-label=requests]", strconv.Itoa(s.metric("requests_total", label)))
		for _, guard := range guards {
			n := s.metric("interventions_total", label, `guard="`+guard+`"`)
			require.Positive(t, n, "%s under %s", guard, policy)
			assert.Equal(t, []string{strconv.Itoa(n)}, b.texts(cells+".by-"+guard+" .count"), guard)
		}
	}
	assert.NotContains(t, b.texts("#policies .name"), "default", "no route leads to it")

	// Filters and the page survive a reload.
	b.click(".card.by-gate")
	b.filter("policy", "trial")
	b.see("#paging", "1–25")
	b.count(".finding .tags:not(.by-gate)", 0)
	b.click("#paging a:last-child")
	b.see("#paging", "26–31")
	b.do(chromedp.Reload())
	b.see("#paging", "26–31")
	b.see(".finding .policy", "trial")
	b.see(".finding .evidence", "950")
	b.filter("tenant", "nobody")
	b.see("#findings", "No finding matches")
	b.filter("tenant", "")
	b.count(".finding", 25)

	// A row that was opened with Enter keeps its place and the focus under live traffic.
	evaluate[bool](b, `document.querySelector(".finding .open").focus(), true`)
	b.do(chromedp.KeyEvent("\r"))
	b.see("#timeline .id", "refund-29")
	s.play("trial", "gate", "refund-30")
	b.see("#paging", "2–26")
	b.see(".finding.chosen:first-child :focus", "refund-29")

	// Marks give a rate.
	for row, verdict := range []string{"wrong", "right", "right", "right"} {
		b.click(fmt.Sprintf(".finding:nth-child(%d) .%s", row+1, verdict))
		b.count(".finding [aria-pressed=true]", row+1)
	}
	b.click("#views a:nth-child(2)")
	b.see("#rules", "3 right, 1 wrong75%")

	b.click("#views a:nth-child(3)")
	b.see("#tools tbody", "issue_refund")
	b.see("#tools tbody", "amount number")
	b.see(".unmatched", `did you mean "edit_file"?`)
}

func TestADownloadedTestRuns(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.play("trial", "claims", "c1")
	b.do(chromedp.Navigate(s.admin))
	b.count(".finding", 1)
	check := func() (string, error) {
		file := filepath.Join(t.TempDir(), "test.yaml")
		text := s.fetch(http.MethodGet, evaluate[string](b, `document.querySelector(".test").href`), "")
		text = strings.Replace(text, "TODO what the tool returned", `"FAIL\nExit code: 1"`, 1)
		text = strings.Replace(text, "arguments: {}", "arguments: {command: go test ./...}", 1)
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
		out, err := exec.CommandContext(t.Context(), servertest.Binary(t), "check", s.file, file).CombinedOutput()
		return text + string(out), err
	}
	out, err := check()
	require.NoError(t, err, out)

	b.click(".finding .wrong")
	b.count("[aria-pressed=true]", 1)
	out, err = check()
	require.Error(t, err, "a wrong finding's test fails until the policy is mended")
	assert.Contains(t, out, `events: expected [], got ["finding"]`)
}

// lastID remembers the id of the last response.
type lastID string

func (id *lastID) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		*id = lastID(response.Header.Get("X-Turnguard-Request-Id"))
	}
	return response, err
}

func TestConversations(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "admin: {token: old, read_token: reader}")
	b.do(chromedp.Navigate(s.page("old")))

	// The id of a clean request leads to its conversation, which follows the traffic, newest first.
	var id lastID
	a := s.agent("support", "markup", "<b>&id=#")
	a.Client = &http.Client{Transport: &id}
	_, err := a.Step(t.Context())
	require.NoError(t, err)
	b.search(string(id))
	b.see("#timeline", "Nor for any other request of conversation <b>&id=#")
	_, err = a.Step(t.Context())
	require.NoError(t, err)
	b.see(".edit blockquote", markup)
	answer, err := a.Run(t.Context())
	require.NoError(t, err)
	b.see("#timeline li:first-child .got blockquote span", answer)
	b.see("#timeline li:first-child code", string(id))

	assert.Zero(t, evaluate[int](b, `document.querySelectorAll("main img, main script, #triage b").length`))
	assert.Equal(t, "turnguard", evaluate[string](b, "document.title"))
	_, err = chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.body.innerHTML = "<b>"`))
	assert.ErrorContains(t, err, "TrustedHTML", "the CSP refuses strings as markup")

	s.reload("admin: {token: old}\nlisten_on: x")
	b.see("#warnings", "listen_on")
	s.reload("admin: {token: new, read_token: reader}\nlimits: {facts: 99}")
	b.see("#warnings", "The token was refused")
	assert.NotContains(t, evaluate[string](b, "document.body.textContent"), "onerror")

	b.do(chromedp.Navigate(s.page("reader")))
	b.see("#warnings", "need a restart: limits.facts")
	b.count(".finding button:disabled", 2)
}

func TestModesStayTrueWithRedisDown(t *testing.T) {
	redis := redistest.Start(t)
	b, s := newBrowser(t), newSite(t, "", "--redis", redis.URL, "--shadow")
	s.play("support", "delivery", "c1")
	b.do(chromedp.Navigate(s.admin))
	b.see("#warnings", "Started with --shadow")
	b.count(".finding", 1)
	b.count(".mode.enforce", 0)

	redis.Kill()
	s.routes = strings.ReplaceAll(s.routes, "policy: trial", "policy: default")
	s.reload("")
	b.see("#warnings", "The store does not answer")
	b.see("#policies .name", "default|support")
	b.count(".finding", 0)
}

func TestOnAPhone(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	for _, guard := range guards {
		s.play("support", guard, "a-conversation-with-quite-a-long-name-about-"+guard)
	}
	fits := func() {
		t.Helper()
		assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("header *, main *")]
			.filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML.slice(0, 80))`))
	}
	b.do(chromedp.EmulateViewport(375, 667), chromedp.Navigate(s.admin))
	b.see("#findings", "launch.mp4")
	fits()

	b.click(".finding:has(.by-delivery) .open")
	b.see("#timeline", "The model delivered")
	fits()
	for _, part := range []string{".asked", "#close a"} {
		top := evaluate[float64](b, `document.querySelector(%q).getBoundingClientRect().top`, part)
		assert.True(t, top >= 0 && top < 600, "%s is off screen, at %v", part, top)
	}
	assert.Equal(t, 1, evaluate[int](b, `new Set([...document.querySelectorAll(".sides > div")].map(e => e.offsetLeft)).size`))
	b.click("#close a")
	b.see("#findings", "launch.mp4")

	for view, shows := range map[string]string{"rules": "undelivered", "tools": "issue_refund"} {
		b.click(fmt.Sprintf("#views a[href*=%s]", view))
		b.see(fmt.Sprintf("[data-views=%s] tbody", view), shows)
		fits()
	}
}

func TestAnOperatorApprovesAndDenies(t *testing.T) {
	const settings = "admin: {token: writer}"
	b, s := newBrowser(t), newSite(t, settings)
	s.rules = "[{name: refund, tool: issue_refund, action: ask_operator}]\n      operator: {wait: 1ms}"
	s.reload(settings)
	s.AwaitLog(t, "config reloaded")
	s.call("support", "first", "issue_refund", fmt.Sprintf(`{"note":%q,"password":"hunter2"}`, markup))
	s.call("support", "second", "issue_refund", largeRefund)

	b.do(chromedp.Navigate(s.page("writer") + "#view=approvals"))
	b.see(".approval .id", "first|second")
	b.see(".approval blockquote", `"password": "***"`)
	assert.Zero(t, evaluate[int](b, `document.querySelectorAll("main img, main script").length`))
	b.click("#exact")
	b.see(".approval blockquote", "hunter2")

	b.do(chromedp.SetValue(chromedp.CSS("#by"), "Ann"))
	b.click(".approval:first-child .wrong")
	b.see(".approval .tag", "denied|pending")
	b.click(".approval:last-child .right")
	b.see(".approval .tag", "denied|approved")
	b.click(".approval .id")
	b.see("#timeline", "Operator Ann denied")
}
