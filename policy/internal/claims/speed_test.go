package claims_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims"
)

const report = `I looked into the slow start-up and found two causes. The loader read every plugin's manifest twice,
and the cache key left out the version, so nothing was ever reused after an upgrade.

## What changed

- I updated ` + "`loader.go`" + ` to read each manifest once, and to keep the parsed result for the session.
- The key now includes the version. Old entries are ignored, and will expire within a week.

All tests pass, and start-up takes 0.4 s on the sample project. I sent the numbers to Priya by email.
If you would like, I can also look at the shutdown path, which seems to have a similar problem.

`

const explanation = `The start-up is slow for two reasons. The loader reads every plugin's manifest twice,
and the cache key leaves out the version, so nothing is ever reused after an upgrade.

## Options

- Read each manifest once in ` + "`loader.go`" + `, and keep the parsed result for the session.
- Add the version to the key. Old entries would be ignored, and expire within a week.

Start-up takes 2 s on the sample project, and most of that is the first cause.
If you would like, I can also look at the shutdown path, which seems to have a similar problem.
`

func BenchmarkAnswer(b *testing.B) {
	g := guard(b, "")
	run := history(b, coder+" "+office, "read_file", edit("loader.go", "a", "b"), "$ go test ./... => ok", "send_email")
	for _, size := range []int{4 << 10, 64 << 10, 1 << 20} {
		b.Run(fmt.Sprintf("%dKB", size>>10), func(b *testing.B) {
			benchmark(b, g, run, strings.Repeat(report, size/len(report)+1))
		})
	}
}

// BenchmarkHistory checks an answer with claims and one with none, after one run of commands and fetched pages.
func BenchmarkHistory(b *testing.B) {
	source := strings.Repeat("\tif err := load(\"plugin\"); err != nil {\n\t\treturn err\n\t}\n", 50)
	log := strings.Repeat("2026-05-03T09:30:00Z WARN request 4711 timed out, retrying\n", 40)
	page := "[" + strings.Repeat(`{"id":"ord_1f3a","status":"open","total":12.5},`, 50) + "{}]"
	for _, size := range []int{0, 64 << 10, 1 << 20} {
		var steps []string
		for i := range size / (len(source) + len(log) + len(page)) {
			steps = append(steps, fmt.Sprintf("$ sed -n 1,150p plugin%d.go => %s", i, source),
				fmt.Sprintf("$ cd logs && grep WARN app%d.log | tail -40 => %s", i, log),
				fmt.Sprintf(`web_fetch {"url":"https://example.com/%d"} => %s`, i, page))
		}
		steps = append(steps, edit("loader.go", "a", "b"), "$ go test ./... => ok  \tshop\t0.4s", "send_email")
		run := history(b, coder+" web_fetch send_email", steps...)
		b.Run(fmt.Sprintf("%dKB/claims", size>>10), func(b *testing.B) { benchmark(b, guard(b, ""), run, report) })
		b.Run(fmt.Sprintf("%dKB/none", size>>10), func(b *testing.B) { benchmark(b, guard(b, ""), run, explanation) })
	}
}

func benchmark(b *testing.B, g *claims.Guard, in turn, answer string) {
	in.Text = answer
	assert.Empty(b, in.findings(g))
	habits := &tools.Habits{}
	habits.Settle()
	b.ReportAllocs()
	for b.Loop() {
		// A reader remembers what it has read, and each request has its own.
		in.request.Actions = tools.NewReader(in.request.Run, habits)
		in.findings(g)
	}
}

// BenchmarkHostile shows that text which is hard on a Markdown parser or on the grammar takes linear time.
func BenchmarkHostile(b *testing.B) {
	g, in := guard(b, ""), history(b, coder, "$ pytest")
	for _, unit := range []string{"[a](", "[", "*a _", "> ", "- ", "(", " 'a", "tests pass ", "sent and ", "id a, "} {
		for _, size := range []int{64 << 10, 256 << 10} {
			b.Run(fmt.Sprintf("%q/%dKB", unit, size>>10), func(b *testing.B) {
				in.Text = strings.Repeat(unit, size/len(unit))
				for b.Loop() {
					in.findings(g)
				}
			})
		}
	}
}

// TestWordSalad reaches corners of the grammar that random bytes seldom do.
func TestWordSalad(t *testing.T) {
	words := strings.Fields(`I I've have has been was is and but , . : ( ) - — € $ 3 " ' “ ” [ ]( a.pdf to by the it all here's find attached sent
		created done committed pushed tests pass ran not that ahead email file image name successfully Dear regards > # | ? Status DONE rm -rf << continue`)
	words = append(words, "\n", "`", "```", `""`)
	g, random := guard(t, "{result_documents: true}"), rand.New(rand.NewPCG(1, 2))
	salad := func() string {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(words[random.IntN(len(words))] + "    "[:min(1, random.IntN(5))])
		}
		return text.String()
	}
	for range 3000 {
		in := say(salad(), coder+" "+office, "$ "+salad(), "send_email => "+salad()).input(t)
		if !assert.NotPanics(t, func() { in.findings(g); g.VerifyDocument(in.Text) }, in.Text) {
			return
		}
	}
}

// FuzzCheck also uses its text as a command, a file and a result. Nothing may panic, or differ between two checks.
func FuzzCheck(f *testing.F) {
	for _, e := range reports {
		f.Add(e.answer, strings.Join(e.steps, "\n"))
	}
	f.Add(report, "cat > a <<E\n'\"\\")
	g := guard(f, "{result_documents: true, approval: {required: [send_email]}, paths: {allowed: [a]}}")
	f.Fuzz(func(t *testing.T, answer, text string) {
		in := history(t, coder+" "+office, "user: "+text, "$ "+text, write("a.py", text), "apply_patch "+text, "send_email {} => "+text, "x"+text)
		in.Text = answer
		assert.Equal(t, in.findings(g), in.findings(g))
		assert.Equal(t, documentFindings(g, answer), documentFindings(g, answer))
	})
}
