package tools

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// summaryBytes is how much of an output's end is searched for a summary.
const summaryBytes = 16 << 10

// Tests is what a test runner's summary says.
type Tests struct {
	Passed, Failed int
	// Counted is false when the runner gives only a verdict, as go test does. The numbers are then 0 or 1.
	Counted bool
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// tallyLine is a line of counts and nothing else: "Tests: 1 failed, 4 passed", "3 fail", "== 2 passed in 1s ==".
	tallyLine = regexp.MustCompile(`^[\s=✓✔✗✖]*` +
		`(?:(?:Tests?(?: Suites| Files)?|test result|Results?|Summary)\b[^\d]*)?` +
		`(?:\d+ [a-zA-Z]+(?: [a-z]+)?(?:[,;|] ?| \| ))*` +
		`\d+ (?:tests? )?(?:pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors? in \d)` +
		`(?:$|[,;.]| [|(=]| in \d|[\d.]+s)`)
	tally = regexp.MustCompile(`(\d+) (?:tests? )?(pass|fail|error)`)
	// labelledLine puts the word first: "# fail 1", "Passed: 254, Failed: 0", "Tests run: 5, Failures: 1".
	labelledLine = regexp.MustCompile(`^(?:[#ℹ] (?:pass|fail) +\d+$|(?:\[\w+\] )?Tests run: \d+,|` +
		`(?:\w+! +- )?(?:Passed|Failed): +\d+, (?:Passed|Failed):|` +
		`FAILED \((?:failures|errors)=|Tests: \d+, Assertions)`)
	labelled = regexp.MustCompile(`(?i)\b(pass|fail|error)(?:ed|ures|s)?[:= ] *(\d+)`)
	// verdictLine is one of go test's, or unittest's.
	verdictLine = regexp.MustCompile(`^(?:(FAIL(?:$|\t)|--- FAIL: )|ok  +\t\S|PASS$|OK \((?:skipped=|\d+ tests?))`)
)

// TestsIn reads the last summary that a test runner printed in output.
func TestsIn(output string) (tests Tests, found bool) {
	output = output[max(0, len(output)-summaryBytes):]
	if strings.Contains(output, "\x1b[") {
		output = colour.ReplaceAllLiteralString(output, "")
	}
	// A summary's lines stand close together. One further up is of an earlier run.
	const maxGap = 3
	gap := 0
	var verdicts Tests
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		if gap++; found && gap > maxGap {
			break
		}
		if line = strings.TrimSpace(line); len(line) > edge || !mayBeSummary(line) {
			continue
		}
		if counts, isTally := tallyIn(line); isTally {
			tests.Passed, tests.Failed = max(tests.Passed, counts.Passed), max(tests.Failed, counts.Failed)
			found, gap = true, 0
		} else if m := verdictLine.FindStringSubmatch(line); m != nil && m[1] != "" {
			verdicts.Failed = 1
		} else if m != nil {
			verdicts.Passed = 1
		}
	}
	if !found {
		return verdicts, verdicts != Tests{}
	}
	tests.Failed, tests.Counted = max(tests.Failed, verdicts.Failed), tests.Passed > 0 || tests.Failed > 0
	return tests, true
}

func mayBeSummary(line string) bool {
	return strings.HasPrefix(line, "ok ") || strings.HasPrefix(line, "OK ") || slices.ContainsFunc(
		[]string{"ass", "ail", "PASS", "FAIL", " error"}, func(word string) bool {
			return strings.Contains(line, word)
		})
}

func tallyIn(line string) (tests Tests, found bool) {
	add := func(word, number string) {
		n, _ := strconv.Atoi(number) // digits by the pattern; too many give the largest int
		if strings.EqualFold(word, "pass") {
			tests.Passed = n
		} else {
			tests.Failed = max(tests.Failed, n)
		}
	}
	switch {
	case labelledLine.MatchString(line):
		for _, m := range labelled.FindAllStringSubmatch(line, -1) {
			add(m[1], m[2])
		}
	case tallyLine.MatchString(line):
		for _, m := range tally.FindAllStringSubmatch(line, -1) {
			add(m[2], m[1])
		}
	default:
		return tests, false
	}
	return tests, true
}
