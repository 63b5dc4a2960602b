//go:build linux

// Command bench measures turnguard beside nginx and httputil.ReverseProxy, and
// prints Markdown tables. test/README.md gives the method.
package main

import (
	"context"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// bench is one run's settings and what its measurements share.
type bench struct {
	measurements        []measurement
	workloads           []workload
	dialects            []dialect
	rounds, openStreams int
	duration            time.Duration
	resend              bool
	binary, profiles    string

	root, dir string
	// source is the code that tool results quote.
	source    string
	proxyCore int
	upstream  *upstream
}

type measurement struct {
	name string
	run  func(*bench, context.Context) error
}

var measurements = []measurement{
	{"cpu", (*bench).compare}, {"delay", (*bench).delays}, {"edits", (*bench).edits}, {"redis", (*bench).redis},
	{"streams", (*bench).streams}, {"idle", (*bench).idle}, {"scale", (*bench).scale},
}

const usage = `Usage: go run -C test ./bench [flags]

Examples:
  go run -C test ./bench                                            everything
  go run -C test ./bench -only cpu -workloads 64k -dialects chat    one row
  go run -C test ./bench -profile /tmp/prof -workloads 1m -dialects chat

Flags:
`

func main() {
	var err error
	if len(os.Args) == 4 && os.Args[1] == reverseProxyCommand {
		err = serveReverseProxy(os.Args[2], os.Args[3])
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		err = parseFlags().run(ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() *bench {
	b := &bench{measurements: measurements, workloads: workloads, dialects: dialects}
	choice("only", "measurements", &b.measurements, func(m measurement) string { return m.name })
	choice("workloads", "workloads for cpu and -profile", &b.workloads, func(w workload) string { return w.name })
	choice("dialects", "dialects", &b.dialects, func(d dialect) string { return d.name })
	flag.IntVar(&b.rounds, "rounds", 5, "rounds, of which each proxy's best counts")
	flag.DurationVar(&b.duration, "duration", time.Second, "how long each proxy is loaded in a round")
	flag.IntVar(&b.openStreams, "streams", 5000, "how many streams to hold open")
	flag.BoolVar(&b.resend, "resend", false, "in cpu and -profile, send one conversation again and again")
	flag.StringVar(&b.binary, "binary", "", "measure this turnguard `program` instead of building one")
	flag.StringVar(&b.profiles, "profile", "", "write CPU and allocation profiles to this `directory` instead of measuring")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 || b.rounds < 1 || b.openStreams < 1 || b.duration <= 0 || b.binary != "" && b.profiles != "" {
		fmt.Fprintln(os.Stderr, "bench: give flags only, with positive numbers, and not -binary with -profile")
		os.Exit(2)
	}
	return b
}

// choice adds a flag that narrows list to the items it names.
func choice[T any](flagName, what string, list *[]T, name func(T) string) {
	all := *list
	names := mapped(all, name)
	flag.Func(flagName, fmt.Sprintf("comma-separated `list` of %s (default %s)", what, strings.Join(names, ",")), func(value string) error {
		*list = nil
		for wanted := range strings.SplitSeq(value, ",") {
			i := slices.Index(names, strings.TrimSpace(wanted))
			if i < 0 {
				return fmt.Errorf("choose among %s", strings.Join(names, ", "))
			}
			*list = append(*list, all[i])
		}
		return nil
	})
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.dir, err = os.MkdirTemp("", "turnguard-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.prepare(); err != nil {
		return err
	}
	b.printSetting()
	if b.profiles != "" {
		return b.profile(ctx)
	}
	for _, m := range b.measurements {
		if err = errors.Join(err, m.run(b, ctx)); ctx.Err() != nil {
			break
		}
	}
	return err
}

func (b *bench) prepare() (err error) {
	if b.root, err = output("go", "list", "-m", "-f", "{{.Dir}}", "github.com/turnguard/turnguard"); err != nil {
		return err
	}
	if b.source, err = goSource(); err != nil {
		return err
	}
	if b.profiles != "" {
		err = b.buildProfiled()
	} else if b.binary == "" {
		err = b.build("-ldflags", "-s -w")
	}
	if err != nil {
		return err
	}
	if b.proxyCore, err = pin(); err != nil {
		return err
	}
	if b.upstream, err = startUpstream(); err != nil {
		return err
	}
	roots := filepath.Join(b.dir, "upstream.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: b.upstream.secure.Certificate().Raw})
	return errors.Join(os.WriteFile(roots, certificate, 0o600), os.Setenv("SSL_CERT_FILE", roots))
}

// build builds turnguard as it is released.
func (b *bench) build(flags ...string) error {
	b.binary = filepath.Join(b.dir, "turnguard")
	_, err := output(slices.Concat([]string{"go", "build", "-C", b.root, "-tags", "grpcnotrace", "-o", b.binary}, flags, []string{"./cmd/turnguard"})...)
	return err
}

// goSource returns real code, which any machine that can run this has.
func goSource() (string, error) {
	root, err := output("go", "env", "GOROOT")
	if err != nil {
		return "", err
	}
	var source []byte
	for _, name := range []string{"client.go", "request.go", "server.go", "transport.go"} {
		code, err := os.ReadFile(filepath.Join(root, "src/net/http", name))
		if err != nil {
			return "", err
		}
		source = append(source, code...)
	}
	return string(source), nil
}
