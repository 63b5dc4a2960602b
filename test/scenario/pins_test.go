package scenario

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
)

// A pin is a digest of all that one side received in a scenario, in every mode. The cases assert what matters
// to them; the pins show when anything else has changed.
//
//	go test -C test ./scenario -pins              # compare
//	go test -C test ./scenario -update            # accept
//	go test -C test ./scenario -wire /tmp/after   # write the traffic out, for diff -r with another build's
const pinFile = "testdata/pins.txt"

var (
	checkPins  = flag.Bool("pins", false, "compare what each side receives with "+pinFile)
	updatePins = flag.Bool("update", false, "write what each side receives to "+pinFile)
	wireFolder = flag.String("wire", "", "write what each side receives, with random ids masked, under this `folder`")
	onlyModes  = flag.String("modes", "", "run only these `modes`, such as chat-stream,gemini")
)

func TestMain(m *testing.M) {
	flag.Parse()
	err := narrowModes()
	if err == nil {
		if code := m.Run(); code != 0 {
			os.Exit(code)
		}
		err = errors.Join(wires.dump(), wires.settle())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func narrowModes() error {
	if *onlyModes == "" {
		return nil
	}
	names := strings.Split(*onlyModes, ",")
	modes = slices.DeleteFunc(modes, func(m mode) bool { return !slices.Contains(names, m.name) })
	if len(modes) != len(names) {
		return fmt.Errorf("-modes %s names a mode that does not exist", *onlyModes)
	}
	return nil
}

// wire is what the two sides received.
type wire struct{ provider, runtime string }

func (w wire) and(more wire) wire { return wire{w.provider + more.provider, w.runtime + more.runtime} }

// conversation names a scene: its test, which is one mode of a scenario, and its provider's prefix.
type conversation struct{ test, prefix string }

type wireLog struct {
	mu   sync.Mutex
	seen map[conversation]wire
	// skipped names the tests that lack their data, whose pins stay as they are.
	skipped []string
}

var wires = wireLog{seen: map[conversation]wire{}}

// maySkip keeps the pins of a test if it is skipped.
func (l *wireLog) maySkip(t *testing.T) {
	t.Cleanup(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if t.Skipped() {
			l.skipped = append(l.skipped, t.Name())
		}
	})
}

// timed finds the settings that let the clock decide what is sent. Their scenarios have no pins.
var timed = regexp.MustCompile(`: \d+ms|per_tenant_per_minute`)

// pin notes what one request of the runtime's brought each side.
func (o *outcome) pin() {
	if !*checkPins && !*updatePins && *wireFolder == "" || timed.MatchString(o.scene.stage.config) {
		return
	}
	var calls, probes []string
	for _, x := range o.upstream {
		call := x.URL.RequestURI() + "\n" + x.Body + "\n"
		if x.Probe() {
			probes = append(probes, call)
		} else {
			calls = append(calls, call)
		}
	}
	slices.Sort(probes) // they race each other
	w := wire{provider: strings.Join(append(calls, probes...), "") + "\n"}
	if o.scene.ctx.Err() == nil { // how much a runtime that hangs up has read is a matter of chance
		w.runtime = fmt.Sprintf("%d %v\n%s\n\n", o.status, actionsIn(o.header), readable(o.traffic))
	}
	wires.mu.Lock()
	defer wires.mu.Unlock()
	key := conversation{o.scene.Name(), o.scene.prefix}
	wires.seen[key] = wires.seen[key].and(w)
}

// byTest masks and joins each test's conversations. It sorts them, since a case may start them in any order.
func (l *wireLog) byTest() map[string]wire {
	conversations := map[string][]wire{}
	for key, w := range l.seen {
		conversations[key.test] = append(conversations[key.test], wire{mask(w.provider), mask(w.runtime)})
	}
	joined := map[string]wire{}
	for test, all := range conversations {
		slices.SortFunc(all, func(a, b wire) int { return cmp.Compare(a.provider+a.runtime, b.provider+b.runtime) })
		for _, w := range all {
			joined[test] = joined[test].and(w)
		}
	}
	return joined
}

// readable takes Bedrock's events out of their frames, whose checksums would hide the ids from mask.
func readable(t traffic) string {
	if !strings.Contains(t.header.Get("Content-Type"), "amazon.eventstream") {
		return t.body
	}
	var events strings.Builder
	for frames := strings.NewReader(t.body); ; {
		frame, err := eventstream.NewDecoder().Decode(frames, nil)
		if err != nil {
			return events.String()
		}
		wrapped, _ := base64.StdEncoding.DecodeString(gjson.GetBytes(frame.Payload, "bytes").Str)
		fmt.Fprintln(&events, frame.Headers.Get(":event-type"), cmp.Or(string(wrapped), string(frame.Payload)))
	}
}

var (
	clock = regexp.MustCompile(`("(?:created|created_at|updated)":)(?:\d+|"[^"]*")`)
	// random finds the ids that turnguard makes up, scenes' keys, and the provider's signatures, which may cover an id.
	random = regexp.MustCompile(`tg[1-5][a-z2-7]{16,21}|tg0[a-z2-7]{26}|tg_[0-9a-f]{24}|secret-key-\d+|\b[0-9a-f]{16}\b|` +
		`\(ref [a-z2-7]{10}\)`)
)

// mask numbers random ids in the order in which they first appear, so that a swap of two still shows.
func mask(text string) string {
	numbers := map[string]int{}
	return random.ReplaceAllStringFunc(clock.ReplaceAllString(text, "${1}0"), func(id string) string {
		numbers[id] = cmp.Or(numbers[id], len(numbers)+1)
		return fmt.Sprintf("<%d>", numbers[id])
	})
}

func (l *wireLog) dump() error {
	if *wireFolder == "" {
		return nil
	}
	for name, w := range l.byTest() {
		file := filepath.Join(*wireFolder, name+".txt")
		text := "== provider\n" + w.provider + "== runtime\n" + w.runtime
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// pins returns the provider's and the runtime's digest, for each scenario that ran.
func (l *wireLog) pins() map[string]string {
	tests, scenarios := l.byTest(), map[string]wire{}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		scenarios[path.Dir(name)] = scenarios[path.Dir(name)].and(tests[name])
	}
	pins := map[string]string{}
	for name, w := range scenarios {
		pins[name] = fmt.Sprintf("%.4x %.4x", sha256.Sum256([]byte(w.provider)), sha256.Sum256([]byte(w.runtime)))
	}
	return pins
}

// settle compares or updates the pins. A run that -run or -skip has narrowed leaves the other scenarios' alone.
func (l *wireLog) settle() error {
	if !*checkPins && !*updatePins {
		return nil
	}
	old, err := readPins()
	if err != nil {
		return err
	}
	now := map[string]string{}
	narrowed := flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String() != ""
	for name, pin := range old {
		if test, _, _ := strings.Cut(name, "/"); narrowed || slices.Contains(l.skipped, test) {
			now[name] = pin
		}
	}
	maps.Copy(now, l.pins())
	if *updatePins {
		return writePins(now)
	}
	return comparePins(old, now)
}

func comparePins(old, now map[string]string) error {
	var changed []string
	all := maps.Clone(old)
	maps.Copy(all, now)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if old[name] != now[name] {
			changed = append(changed, fmt.Sprintf("%s: was %q, is %q", name, old[name], now[name]))
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return fmt.Errorf("%s\nThese scenarios' traffic (the provider's digest, then the runtime's) is not as %s has it. "+
		"See why with -wire, and accept it with -update", strings.Join(changed, "\n"), pinFile)
}

func readPins() (map[string]string, error) {
	data, err := os.ReadFile(pinFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	pins := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			pins[fields[2]] = fields[0] + " " + fields[1]
		}
	}
	return pins, nil
}

func writePins(pins map[string]string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		fmt.Fprintln(&text, pins[name], name)
	}
	return errors.Join(os.MkdirAll(filepath.Dir(pinFile), 0o750), os.WriteFile(pinFile, []byte(text.String()), 0o600))
}
