// Package browser_test drives the admin page of the real binary in Chromium.
package browser_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/testenv"
)

const (
	patience = 30 * time.Second
	tick     = 50 * time.Millisecond
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

// chromium is shared, since starting it takes longer than most tests.
var chromium struct {
	ctx  context.Context
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func startChromium(t *testing.T) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2 * time.Minute),
	}
	for name := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run " +
		"disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(ctx)
	chromium.ctx, chromium.stop = ctx, func() { stopBrowser(); stopProcess() }
	require.NoError(t, chromedp.Do(ctx))
}

// newBrowser opens a tab, the size of a laptop's screen.
func newBrowser(t *testing.T) browser {
	if chromium.ctx == nil {
		startChromium(t)
	}
	ctx, cancel := context.WithTimeout(chromium.ctx, 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1360, 900))
	return b
}

// refresh does not wait for the page's own timer.
func (b browser) refresh() {
	b.t.Helper()
	evaluate[bool](b, `dispatchEvent(new Event("hashchange"))`)
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return value
}

// texts returns the text of each element on screen that selector matches.
func (b browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b,
		"[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector)
}

func (b browser) wait(done func() bool) {
	for deadline, ticks := time.Now().Add(patience), 1; !done() && time.Now().Before(deadline); ticks++ {
		if time.Sleep(tick); ticks%20 == 0 {
			b.refresh()
		}
	}
}

// see waits until the elements that selector matches show want.
func (b browser) see(selector, want string) {
	b.t.Helper()
	var shown string
	b.wait(func() bool {
		shown = strings.Join(b.texts(selector), "|")
		return strings.Contains(shown, want)
	})
	require.Contains(b.t, shown, want)
}

// count waits until selector matches n elements on screen.
func (b browser) count(selector string, n int) {
	b.t.Helper()
	var shown []string
	b.wait(func() bool {
		shown = b.texts(selector)
		return len(shown) == n
	})
	require.Len(b.t, shown, n, selector)
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) filter(name, value string) {
	b.t.Helper()
	evaluate[bool](b, `{ const field = document.forms.filters.elements[%q]; field.value = %q;
		field.dispatchEvent(new Event("change", {bubbles: true})) }`, name, value)
}

func (b browser) search(id string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS("#search input"), id))
	b.click("#search button")
}

func (b browser) picture(path string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(path, picture, 0o644))
}
