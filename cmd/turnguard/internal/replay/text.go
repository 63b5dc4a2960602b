package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Rows is the table that the text and the page both show. Its first row is the heading.
func (r *Report) Rows() [][]string {
	both := func(title string, of func(Run) string) []string {
		return []string{title, of(r.Direct), of(r.Proxy), ""}
	}
	rows := [][]string{
		{"", "direct", "proxy", "added"},
		both("Requests", func(run Run) string { return fmt.Sprint(run.Requests) }),
		both("Errors", func(run Run) string { return fmt.Sprint(run.Errors) }),
		both("Throughput", func(run Run) string { return fmt.Sprintf("%.1f/s", run.Throughput) }),
	}
	spread := func(title string, direct, proxy, added Percentiles) {
		ms := func(v float64) string { return fmt.Sprintf("%.2f ms", v) }
		rows = append(rows,
			[]string{title + " p50", ms(direct.P50), ms(proxy.P50), ms(added.P50)},
			[]string{title + " p99", ms(direct.P99), ms(proxy.P99), ms(added.P99)},
			[]string{title + " p99.9", ms(direct.P999), ms(proxy.P999), ms(added.P999)})
	}
	spread("Latency", r.Direct.Latency, r.Proxy.Latency, r.Added.Latency)
	spread("First byte", r.Direct.FirstByte, r.Proxy.FirstByte, r.Added.FirstByte)
	return rows
}

// Title says what was run.
func (r *Report) Title() string {
	return fmt.Sprintf("%s in %s: %s", plural(r.Exchanges, "exchange"), plural(r.Conversations, "conversation"), r.Setting)
}

// Notes say how to read the table.
func (r *Report) Notes() []string {
	notes := []string{"Added is each request's time less the direct run's median for the same exchange."}
	if r.Rerun > 0 && r.Rerun < r.Proxy.Requests {
		notes = append(notes, fmt.Sprintf(
			"It leaves out %s with extra upstream calls, which added %.2f ms at p50 and %.2f ms at p99.",
			plural(r.Rerun, "request"), r.RerunAdded.P50, r.RerunAdded.P99))
	}
	if r.Proxy.Requests < 1000 {
		notes = append(notes, "With under 1,000 requests p99.9 is just the slowest; use --duration or --copies for more.")
	}
	if r.UnrecordedCalls > 0 {
		notes = append(notes, fmt.Sprintf("%s had no recorded reply, and got the first reply again.",
			plural(r.UnrecordedCalls, "extra call")))
	}
	return notes
}

// Section is a titled list.
type Section struct {
	Title string
	Lines []string
}

// Sections are the lists that follow the table.
func (r *Report) Sections() []Section {
	sections := []Section{{"Guard actions", counts(r.Actions)}}
	if r.Events != nil {
		sections = append(sections, Section{"Audit events", counts(r.Events)})
	}
	var problems, checks []string
	for name, run := range map[string]Run{"direct": r.Direct, "proxy": r.Proxy} {
		for _, p := range run.Problems {
			problems = append(problems, fmt.Sprintf("%s: %d × %s, first at %s", name, p.Count, p.What, p.First))
		}
	}
	if slices.Sort(problems); problems != nil {
		sections = append(sections, Section{"Errors", problems})
	}
	for _, c := range r.Checks {
		verdict, unit := "FAILED", ""
		if c.Passed {
			verdict = "passed"
		}
		if strings.Contains(c.Name, "added") {
			unit = "ms"
		}
		checks = append(checks, fmt.Sprintf("%s --%s %g%s: got %g%[4]s", verdict, c.Name, c.Limit, unit, c.Got))
	}
	return append(sections, Section{"Thresholds", checks})
}

func counts(byName map[string]int) []string {
	if len(byName) == 0 {
		return []string{"none"}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		lines = append(lines, fmt.Sprintf("%d × %s", byName[name], name))
	}
	return lines
}

func (r *Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n%s\n%s\n", r.Title(), table(r.Rows()), strings.Join(r.Notes(), "\n"))
	for _, s := range r.Sections() {
		b.WriteString(s.String())
	}
	return b.String()
}

func (s Section) String() string {
	return fmt.Sprintf("\n%s\n  %s\n", s.Title, strings.Join(s.Lines, "\n  "))
}

// table aligns the first column to the left, and the others to the right.
func table(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 0, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintf(w, "%-*s\t   %s\t\n", width, row[0], strings.Join(row[1:], "\t   "))
	}
	_ = w.Flush() // a Builder cannot fail
	return b.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
