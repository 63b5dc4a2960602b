package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/replay"
	"github.com/turnguard/turnguard/internal/redistest"
)

const largeRefund = `{"order":"7","amount":950}`

func TestToolsTellsIdleRulesFromThoseThatFired(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.setRules(`[
        {name: bcc, tool: send_email, when: {bcc: {matches: ".+"}}, action: deny},
        {name: euro, tool: issue_refund, when: {currency: {equals: EURO}}, action: deny},
        {name: huge, tool: issue_refund, when: {amount: {over: 100000}}, action: deny},
        {name: misspelt, tool: web_fetch, when: {lenght: {over: 100}}, action: ask}]`)
	for i := range 3 {
		s.call("support", fmt.Sprint("plain", i), "send_email", `{"to":"ann@example.com"}`)
		s.call("support", fmt.Sprint("refund", i), "issue_refund", `{"amount":20,"currency":"EUR"}`)
		s.call("trial", fmt.Sprint("fetch", i), "web_fetch", `{"length":1}`)
	}
	s.call("support", "hidden", "send_email", `{"to":"ann@example.com","bcc":"eve@example.com"}`)

	b.do(chromedp.Navigate(s.admin + "/#view=tools&policy=support&period=15m&tenant=someone"))
	b.see(".unmatched", "(euro)")
	b.see(".unmatched", "(huge)")
	assert.NotContains(t, fmt.Sprint(b.texts("#tools .warning")), "bcc")
	b.see(".scope", "whole hours")
	b.see("#narrowed", "all tenants")

	b.filter("policy", "trial")
	b.see(".doubtful", `it fired 3 times, but no call had the argument "lenght"; did you mean "length"?`)
	assert.NotContains(t, fmt.Sprint(b.texts(".unmatched")), "lenght")
}

func TestARetryThatFailsShowsWhatTheRuntimeGot(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	b.do(chromedp.Navigate(s.admin))
	fetch := player.Call{ID: "call_1", Tool: "web_fetch", Arguments: "{}", Result: "zorblat"}
	asked := player.Turn{User: "Look it up."}

	s.provider.Store(new(func(request string) (int, string) {
		switch {
		case strings.Contains(request, fetch.Result):
			return 400, `{"error":{"message":"The prompt was filtered.","code":"content_filter"}}`
		case strings.Contains(request, asked.User):
			return 500, `{"error":{"message":"Overloaded."}}`
		}
		return 200, chat.Reply(player.Turn{Text: "Fine."})
	}))
	got := s.send("support", "blocked", asked, player.Turn{Calls: []player.Call{fetch}})
	b.search(got.id)
	b.see("#timeline .got", "Status 500")

	s.provider.Store(new(func(request string) (int, string) {
		if strings.Contains(request, `"tool_call_id"`) {
			return 429, `{"error":{"message":"Slow down."}}`
		}
		return 400, `{"error":{"type":"invalid_request_error","message":"An assistant message with 'tool_calls' ` +
			`must be followed by tool messages responding to each 'tool_call_id'."}}`
	}))
	fetch.LostResult = true
	got = s.send("support", "broken", asked, player.Turn{Calls: []player.Call{fetch}}, player.Turn{User: "Well?"})
	b.search(got.id)
	b.see("#timeline .event", "Tried to repair")
	b.see("#timeline .got", fmt.Sprint("Status ", got.status))
}

func TestAMarkStaysWithItsRule(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.call("trial", "c1", "issue_refund", largeRefund)
	b.do(chromedp.Navigate(s.admin))
	b.count(".finding", 1)
	b.click(".finding .right")
	b.count("[aria-pressed=true]", 1)

	s.setRules("[{tool: send_email, action: deny}, " + usualRules[1:])
	s.call("trial", "c2", "issue_refund", largeRefund)
	s.call("trial", "c3", "send_email", "{}")
	b.click("#views a:nth-child(2)")
	b.count("#rules tbody tr", 2)
	rows := b.texts("#rules tbody tr")
	assert.Regexp(t, `issue_refund.*1 right, 0 wrong`, rows[0])
	assert.Regexp(t, `send_email.*none yet`, rows[1])
}

func (b browser) mouse(kind input.DispatchMouseEventType, at [2]float64, clicks int) {
	b.t.Helper()
	b.do(chromedp.MouseEvent(kind, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(clicks)))
}

func (b browser) middle(selector string) [2]float64 {
	b.t.Helper()
	return evaluate[[2]float64](b, `{ const box = document.querySelector(%q).getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`, selector)
}

func TestAClickMarksTheRowThatWasAimedAt(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.call("trial", "aimed-at", "issue_refund", largeRefund)
	b.do(chromedp.Navigate(s.admin))
	b.count(".finding", 1)
	wrong := b.middle(".finding .wrong")
	b.mouse(chromedp.MouseMoved, wrong, 0)
	s.call("trial", "newcomer", "issue_refund", largeRefund)
	b.see("#paging", "2–2")

	// This is a double click, whose first half has time to be saved.
	for clicks := 1; clicks <= 2; clicks++ {
		b.mouse(chromedp.MousePressed, wrong, clicks)
		b.mouse(chromedp.MouseReleased, wrong, clicks)
		b.see(".finding:has(.wrong[aria-pressed=true])", "aimed-at")
	}
	b.mouse(chromedp.MouseMoved, [2]float64{1, 1}, 0)
	b.count(".finding", 2)
	b.see(".finding:has(.wrong[aria-pressed=true])", "aimed-at")
}

func TestAConversationWithNoIDIsShownFromItsStart(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.willCall("issue_refund", largeRefund)
	history := []player.Turn{{User: "My order never arrived."}}
	history = append(history, s.send("support", "", history...).Turn, player.Turn{User: "yes"})
	approved := s.send("support", "", history...)
	require.Len(t, approved.Calls, 1)
	approved.Calls[0].Result = "refunded"
	final := s.send("support", "", append(history, approved.Turn)...)

	b.do(chromedp.Navigate(s.admin))
	b.search(final.id)
	b.see("#timeline", "Asked the user about")
	b.see("#timeline", "The user approved")
	b.see("#timeline li:first-child .got", "Status 200")
}

func TestTheOpenConversationIgnoresTheTenantFilter(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	body := strings.Repeat("Dear Ann, here is the report. ", 80)
	s.setRules("[{tool: send_email, when: {to: {matches: eve}}, action: deny}]")
	s.call("support", "c1", "send_email", `{"to":"eve@example.com","body":"`+body+`","password":"hunter2"}`)
	b.do(chromedp.Navigate(s.admin))
	b.search("c1")
	b.see("#timeline .event", "eve@example.com")
	assert.NotContains(t, evaluate[string](b, "document.body.textContent"), "hunter2")

	b.filter("tenant", "ffffffff")
	b.see("#findings", "No finding matches")
	b.refresh()
	b.see("#timeline .id", "c1")
}

func TestAfterAReplicaIsKilled(t *testing.T) {
	redis := redistest.Start(t)
	b, s := newBrowser(t), newSite(t, "", "--redis", redis.URL)
	for i := range 5 {
		s.call("support", fmt.Sprint("c", i), "issue_refund", largeRefund)
	}
	s.call("trial", "shadow", "issue_refund", largeRefund)
	s.play("trial", "claims", "claim")
	b.do(chromedp.Navigate(s.admin))
	b.count(".finding .right", 7)
	b.search("c1")
	b.see("#timeline .id", "c1")
	s.Signal(syscall.SIGKILL)

	// A page with no replica behind it shows no conversation but the one asked for, and does not lose an error.
	b.see("#warnings", "does not answer")
	b.click(".finding .right")
	b.see("#warnings", "The mark was not saved")
	b.search("c2")
	b.see("#timeline", "c2 could not be looked up")
	b.see("#warnings", "The mark was not saved")

	s.start("--redis", redis.URL)
	b.do(chromedp.Navigate(s.admin))
	b.see(".card.by-gate .total", "5 enforced|1 shadow")
	b.see(".finding:has(.by-gate .shadow)", "Its evidence is not stored")
	b.count(".finding:has(.by-gate .shadow) button", 0)
	b.see(".finding:has(.by-claims):has(button)", "All tests pass")
	b.click(".finding:has(.by-gate) .right")
	b.count("[aria-pressed=true]", 1)
	b.click("#views a:nth-child(2)")
	b.see("#rules", "1 right, 0 wrong")
}

func TestTheNextPageBeginsAtItsTop(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	for i := range 50 {
		s.call("support", fmt.Sprint("c", i), "issue_refund", largeRefund)
	}
	b.do(chromedp.Navigate(s.admin))
	b.see(".finding:first-child", "c49")
	require.Positive(t, evaluate[float64](b, `findings.scrollTop = 1e6, findings.scrollTop`))
	b.click("#paging a:last-child")
	b.see("#paging", "26–50")
	assert.Zero(t, evaluate[float64](b, "findings.scrollTop"))

	evaluate[bool](b, `import("./dom.js").then(dom => document.title = dom.percent(199, 200)), true`)
	b.wait(func() bool { return evaluate[string](b, "document.title") != "turnguard" })
	assert.Equal(t, "99.5%", evaluate[string](b, "document.title"))
}

func TestThePageFollowsTheConfig(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	s.call("trial", "c1", "issue_refund", largeRefund)
	file, err := os.ReadFile(s.file)
	require.NoError(t, err)
	enforcing := strings.ReplaceAll(string(file), "shadow", "enforce") + "session: {max_memory: 60000}\n"
	require.NoError(t, os.WriteFile(s.file, []byte(enforcing), 0o600))
	s.Signal(syscall.SIGHUP)
	b.do(chromedp.Navigate(s.admin + "/#policy=trial"))
	b.see("#policies .by-gate", "enforce01 in shadow")
	b.see("#warnings", "did you mean 60000MiB?")

	require.NoError(t, os.Remove(s.file))
	b.see("#warnings", "the old config still applies")
}

// lowContrast lists the tags whose text has under 4.5 times the contrast of what lies behind it.
const lowContrast = `{
	const canvas = document.createElement("canvas").getContext("2d");
	const luminance = layers => {
		for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => v / 255)
			.map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
	[...document.querySelectorAll(".tag, .mode, .muted, .count, h3")].filter(e => {
		const ratio = luminance([getComputedStyle(e).color]) / luminance(behind(e));
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map(e => e.outerHTML)
}`

func TestTagsCanBeRead(t *testing.T) {
	b, s := newBrowser(t), newSite(t, "")
	for _, guard := range guards {
		s.play("support", guard, guard)
	}
	b.do(chromedp.Navigate(s.admin))
	b.count(".finding", len(guards))
	b.click(".finding .open")
	b.count(".finding.chosen", 1)
	for _, scheme := range []string{"light", "dark"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		require.NoError(t, err)
		assert.Empty(t, evaluate[[]string](b, "%s", lowContrast), scheme)
	}
}

func TestAReplayReportFitsAPhone(t *testing.T) {
	slow := replay.Percentiles{P50: 1234.56, P99: 2345.67, P999: 2987.65}
	run := replay.Run{Seconds: 1}
	run.Latency, run.FirstByte = slow, slow
	report := replay.Report{Direct: run, Proxy: run}
	report.Added.Latency, report.Added.FirstByte = slow, slow
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, report.WriteHTML(w))
	}))
	defer page.Close()
	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(390, 844), chromedp.Navigate(page.URL))
	b.see("td", "2987.65")
	assert.LessOrEqual(t, evaluate[float64](b, `document.querySelector("table").getBoundingClientRect().right`), 390.0)
}
