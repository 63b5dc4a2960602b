// Report reads the output of `go test -json`. It prints a line for each package and all that a failed test wrote,
// and exits with 1 if a test was skipped that should have run.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

// excused finds the reasons for which a test may skip: it runs only when a flag asks for it,
// or it reads the traffic that is kept outside the repository, which a fork lacks.
var excused = regexp.MustCompile(`runs only with -|give -soak|\.\./shared is not there`)

type event struct{ Action, Package, Test, Output string }

// report holds the output of each test that has not ended.
type report struct {
	output  map[[2]string][]string
	skipped int
}

func main() {
	r := report{output: map[[2]string][]string{}}
	for events := json.NewDecoder(os.Stdin); ; {
		var e event
		if err := events.Decode(&e); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			fmt.Println("reading go test's output:", err)
			os.Exit(1)
		}
		r.add(e)
	}
	if r.skipped > 0 {
		fmt.Println("FAIL: tests were skipped:", r.skipped)
		os.Exit(1)
	}
}

func (r *report) add(e event) {
	key := [2]string{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Print(e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			r.output[key] = append(r.output[key], e.Output)
		}
	case "pass", "skip", "fail":
		r.end(e, r.output[key])
		delete(r.output, key)
	}
}

func (r *report) end(e event, lines []string) {
	text := strings.Join(lines, "")
	switch {
	case e.Action == "fail" && e.Test == "":
		// A panic or a timeout leaves tests that never end, and its cause is in their output.
		for key, unfinished := range r.output {
			if key[0] == e.Package && key[1] != "" {
				fmt.Print(strings.Join(unfinished, ""))
			}
		}
		fmt.Print(text)
	case e.Action == "fail":
		fmt.Print(text)
	case e.Action == "pass" && e.Test == "" && len(lines) > 0:
		fmt.Print(lines[len(lines)-1])
	case e.Action == "skip" && e.Test != "":
		fmt.Print(text)
		if !excused.MatchString(text) {
			r.skipped++
		}
	}
}
