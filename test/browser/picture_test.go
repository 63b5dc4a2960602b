package browser_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var (
	picture = flag.String("picture", "", "make the docs' picture of the page, in this `file`")
	rollout = flag.Duration("rollout", 14*time.Minute, "how long traffic runs before the picture is taken")
)

// TestPicture proxies a rollout, in which traffic moves from shadow to enforcement, and takes a picture:
//
//	go -C test test ./browser -run Picture -timeout 20m -picture "$PWD/docs/admin.png"
func TestPicture(t *testing.T) {
	if *picture == "" {
		t.Skip("runs only with -picture")
	}
	s := newSite(t, "")
	s.setRules("[{name: large_refund, tool: issue_refund, if: args.amount > 100, action: ask}]")
	random := rand.New(rand.NewPCG(1, 2))
	const runs = 2400
	for i := range runs {
		incident, policy := "clean", "trial"
		if random.IntN(12) == 0 {
			incident = guards[random.IntN(len(guards))]
		}
		if i > runs/4+random.IntN(runs*3/4) {
			policy = "support"
		}
		s.play(policy, incident, fmt.Sprint("ticket-", 2400+i))
		time.Sleep(*rollout / runs)
	}
	s.play("support", "recovery", "ticket-4810")
	s.play("support", "delivery", "ticket-4812")
	s.play("trial", "claims", "ticket-4813")
	s.play("trial", "gate", "ticket-4814")

	b := newBrowser(t)
	b.do(chromedp.EmulateViewport(1360, 1020, chromedp.EmulateScale(1.5)), chromedp.Navigate(s.admin+"/#period=15m"))
	b.see(".finding:first-child", "ticket-4814")
	b.click(".finding:first-child .right")
	b.count("[aria-pressed=true]", 1)
	b.click(".finding:has(.by-delivery) .open")
	b.see("#timeline", "The model delivered")
	require.NotEmpty(t, b.texts(".card rect"))
	evaluate[bool](b, "scrollTo(0, 0), true")
	b.picture(*picture)
}
