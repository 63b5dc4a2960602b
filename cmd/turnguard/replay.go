package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/replay"
)

// targetUpstream is where a running proxy finds the built-in upstream, unless a flag says otherwise.
const targetUpstream = "127.0.0.1:8790"

type replayFlags struct {
	replay.Options
	config, candidate, html  string
	json, dryRun, failOnDiff bool
	// loadOnly holds the flags that mean nothing in a dry run.
	loadOnly *pflag.FlagSet
}

func newReplayCommand() *cobra.Command {
	f := &replayFlags{loadOnly: pflag.NewFlagSet("load test", pflag.ContinueOnError)}
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Load test with recorded traffic, or see what a policy would have changed",
		Long: `Plays recorded traffic again. No provider is called: a built-in upstream serves
the recorded replies. A policy's hooks are called. A FILE is a recording, JSON
lines of exchanges or of conversations, or HAR; it may be gzipped, and - is
standard input.

A load test runs twice, straight to the upstream and then through a proxy, and
checks every reply. The proxy is its own, with the policies of --config but none
of its upstreams, Redis or files. To test a running proxy instead, make
http://` + targetUpstream + ` its upstream, and give its URL as --target.

A dry run shows what --candidate would have done, where that differs from --config.

Exit codes: 0 fine, 1 a wrong reply, a missed threshold or (with --fail-on-diff)
a difference, 2 bad usage or unreadable input.`,
		Example: `  turnguard replay examples/sample.jsonl
  turnguard replay traffic.jsonl.gz --rate 500 --duration 30s --max-added-p50 2ms --html report.html

  turnguard serve --upstream http://` + targetUpstream + ` &
  turnguard replay traffic.jsonl --target http://127.0.0.1:8787 --full-speed --duration 10s

  turnguard replay traffic.jsonl --config turnguard.yaml --candidate next.yaml`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags, load := cmd.Flags(), f.loadOnly
	flags.SortFlags, load.SortFlags = false, false
	flags.StringVarP(&f.config, "config", "c", "",
		"the `file` with the current routes and policies (default: the default policy)")
	flags.StringVar(&f.Route, "route", "", "send everything to the route with this `prefix`, not the recorded one")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what --config would have done, with no load test")
	flags.StringVar(&f.candidate, "candidate", "", "compare this config `file` with --config, in a dry run")
	flags.BoolVar(&f.failOnDiff, "fail-on-diff", false, "exit with 1 if the candidate treats any request differently")

	load.StringVar(&f.Target, "target", "", "test the running proxy at this `URL`")
	load.StringVar(&f.UpstreamListen, "upstream-listen", "",
		"the built-in upstream's `address` (default "+targetUpstream+" with --target, else any free port)")
	load.IntVar(&f.Concurrency, "concurrency", 16, "conversations to play at a time")
	load.Float64Var(&f.Rate, "rate", 0, "requests a second, sent on time however slow the replies")
	load.DurationVar(&f.Duration, "duration", 0, "how long each of the two runs lasts (default 10s with --rate)")
	load.IntVar(&f.Copies, "copies", 0, "times to play each conversation (default 1, or as many as --duration takes)")
	load.BoolVar(&f.FullSpeed, "full-speed", false, "answer at once, not at the recorded pace")
	load.DurationVar(&f.Timeout, "timeout", 30*time.Second, "how much longer than recorded a request may take")
	load.StringVar(&f.html, "html", "", "also write the report, with plots, to this `file`")
	limits := &f.Thresholds
	load.IntVar(&limits.Errors, "max-errors", 0, "fail above this many wrong replies (default 0)")
	load.DurationVar(&limits.AddedP50, "max-added-p50", 0, "fail above this added latency at p50")
	load.DurationVar(&limits.AddedP99, "max-added-p99", 0, "fail above this added latency at p99")
	load.DurationVar(&limits.AddedP999, "max-added-p999", 0, "fail above this added latency at p99.9")
	load.DurationVar(&limits.AddedFirstByteP99, "max-added-ttfb-p99", 0, "fail above this added time to first byte at p99")
	load.Float64Var(&limits.Throughput, "min-throughput", 0, "fail below this many right replies a second")
	flags.AddFlagSet(load)
	cmd.MarkFlagsMutuallyExclusive("rate", "concurrency")
	cmd.MarkFlagsMutuallyExclusive("target", "config")
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, paths []string) error {
	f.dryRun = f.dryRun || f.candidate != ""
	if err := f.validate(); err != nil {
		return err
	}
	var err error
	if f.Config, err = loadForReplay(f.config); err != nil {
		return err
	}
	var exchanges []*recording.Exchange
	for _, path := range paths {
		read, err := recording.ReadFile(path, func(warning string) { cmd.PrintErrln("turnguard:", warning) })
		if err != nil {
			return err
		}
		exchanges = append(exchanges, read...)
	}
	if f.dryRun {
		return f.compare(cmd, exchanges)
	}
	return f.load(cmd, exchanges)
}

func (f *replayFlags) validate() error {
	var problems []error
	f.loadOnly.VisitAll(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); {
		case !flag.Changed:
		case f.dryRun:
			problems = append(problems, fmt.Errorf("--%s is for a load test, not a dry run", flag.Name))
		case flag.Value.Type() == "string":
		case strings.HasPrefix(value, "-"),
			flag.Name != "max-errors" && slices.Contains([]string{"0", "0s", "NaN", "+Inf"}, value):
			problems = append(problems, fmt.Errorf("--%s is %s, and must be a positive number", flag.Name, value))
		}
	})
	if target, err := url.Parse(f.Target); f.Target != "" &&
		(err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https") {
		problems = append(problems, errors.New("--target must be a URL, such as http://127.0.0.1:8787"))
	}
	if f.Route != "" && !strings.HasPrefix(f.Route, "/") {
		problems = append(problems, errors.New("--route must start with a slash"))
	}
	if f.failOnDiff && f.candidate == "" {
		problems = append(problems, errors.New("--fail-on-diff needs --candidate"))
	}
	if holdsOtherText(f.html) {
		problems = append(problems, fmt.Errorf("--html would overwrite %s, which is not a report", f.html))
	}
	return errors.Join(problems...)
}

// holdsOtherText reports whether path is a file with something in it but a page. A shell
// expands `--html *.jsonl` so that a recording takes the report's place.
func holdsOtherText(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	extension := strings.ToLower(filepath.Ext(path))
	if extension == ".html" || extension == ".htm" {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start := make([]byte, 512)
	n, _ := file.Read(start) // what cannot be read is no page
	return !strings.HasPrefix(http.DetectContentType(start[:n]), "text/html")
}

// loadForReplay reads a config, which may hold policies alone: no upstream is ever called.
func loadForReplay(path string) (*config.Config, error) {
	c, err := config.Load(path, config.Overrides{})
	if err == nil && len(c.Routes) == 0 {
		c.Routes = []config.Route{{Prefix: "/", Policy: "default"}}
	}
	return c, err
}

func (f *replayFlags) compare(cmd *cobra.Command, exchanges []*recording.Exchange) error {
	candidate := f.Config
	if f.candidate != "" {
		var err error
		if candidate, err = loadForReplay(f.candidate); err != nil {
			return err
		}
	}
	comparison, err := replay.DryRun(cmd.Context(), exchanges, f.Config, candidate, f.Route)
	if err != nil {
		return err
	}
	if err := f.print(cmd, comparison); err != nil {
		return err
	}
	if f.failOnDiff && comparison.Different > 0 {
		return failed(errors.New("the candidate differs"))
	}
	return nil
}

func (f *replayFlags) load(cmd *cobra.Command, exchanges []*recording.Exchange) error {
	if f.Copies == 0 && f.Duration == 0 {
		if f.Copies = 1; f.Rate > 0 {
			f.Copies, f.Duration = 0, 10*time.Second
		}
	}
	if f.Target != "" {
		f.UpstreamListen = cmp.Or(f.UpstreamListen, targetUpstream)
	}
	f.UpstreamListen = cmp.Or(f.UpstreamListen, "127.0.0.1:0")
	f.Progress = func(p replay.Progress) {
		cmd.PrintErrf("%-6s %3.0f%% %5s  %d requests, %d errors\n",
			p.Run, math.Floor(p.Share*100), p.Elapsed.Round(time.Second), p.Requests, p.Errors)
	}
	// Tried first, so that a bad path does not cost a whole run.
	if err := checkWritable(cmp.Or(f.html, os.DevNull)); err != nil {
		return err
	}
	report, err := replay.Load(cmd.Context(), exchanges, f.Options)
	if err != nil {
		return err
	}
	if err := errors.Join(f.print(cmd, report), f.writePage(report)); err != nil {
		return err
	}
	if !report.Passed {
		return failed(errors.New("the load test missed a threshold"))
	}
	return nil
}

// checkWritable leaves the file at path as it was, or absent.
func checkWritable(path string) error {
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if absent != nil {
		defer os.Remove(path)
	}
	return file.Close()
}

func (f *replayFlags) writePage(report *replay.Report) error {
	if f.html == "" {
		return nil
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(f.html, page.Bytes(), 0o666)
}

func (f *replayFlags) print(cmd *cobra.Command, report fmt.Stringer) error {
	if !f.json {
		_, err := fmt.Fprint(cmd.OutOrStdout(), report)
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
