package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/tracing"
	"github.com/turnguard/turnguard/internal/queue"
)

// logLines may wait for standard error; any more are dropped.
const logLines = 1024

func newServeCommand() *cobra.Command {
	var (
		path      string
		overrides config.Overrides
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy",
		Long: `Run the proxy. Point a runtime's base URL at it and change nothing else.

With --upstream alone, each runtime is recognised from its requests and gets its
own preset. Recovery, repair and delivery enforce; the other guards run in
shadow; and state is kept in memory. Flags override the config file.
TURNGUARD_LISTEN and TURNGUARD_ADMIN stand in for --listen and --admin, and
TURNGUARD_ADMIN_TOKEN for an admin.token that the file does not set.

Audit events go to standard output, and the log to standard error.

The config is reloaded on SIGHUP, and when its file or a certificate changes; a bad
one is reported and the old one kept. SIGTERM or Ctrl-C lets requests in flight
finish, for as long as "drain" allows, and exits with 0. A second signal cuts them.`,
		Example: `  turnguard serve --upstream https://api.openai.com
  turnguard serve --upstream https://api.anthropic.com --shadow --admin 127.0.0.1:8788
  turnguard serve --config turnguard.yaml --redis redis://127.0.0.1:6379`,
		Args: onlyFlags,
		RunE: func(*cobra.Command, []string) error {
			return serve(path, withEnvironment(overrides))
		},
	}
	addServeFlags(cmd, &path, &overrides)
	return cmd
}

// withEnvironment fills in what the flags leave to variables.
func withEnvironment(o config.Overrides) config.Overrides {
	o.Listen = cmp.Or(o.Listen, os.Getenv("TURNGUARD_LISTEN"))
	o.Admin = cmp.Or(o.Admin, os.Getenv("TURNGUARD_ADMIN"))
	o.AdminToken = os.Getenv("TURNGUARD_ADMIN_TOKEN")
	return o
}

func addServeFlags(cmd *cobra.Command, path *string, overrides *config.Overrides) {
	flags := cmd.Flags()
	flags.StringVarP(path, "config", "c", "", "YAML config `file`")
	flags.StringVar(&overrides.Upstream, "upstream", "", "the provider's base `URL`")
	flags.StringVar(&overrides.Listen, "listen", "", "`address` for traffic (default 127.0.0.1:8787)")
	flags.StringVar(&overrides.Redis, "redis", "", "keep state in the Redis at this `URL` (default: in memory)")
	flags.StringVar(&overrides.Admin, "admin", "", "`address` for health, metrics and the web page (default: off)")
	flags.BoolVar(&overrides.Shadow, "shadow", false, "change nothing; audit what each guard would have done")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml")
}

func serve(path string, overrides config.Overrides) error {
	defer startLog()()
	// A log collector that exits must not take the proxy with it.
	signal.Ignore(syscall.SIGPIPE)
	reload, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	signal.Notify(stop, syscall.SIGTERM, os.Interrupt)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if os.Getenv("GOGC") == "" {
		go paceCollector(ctx)
	}
	changed := func() { reload <- syscall.SIGHUP }
	if path != "" {
		// Watching begins before the first load, so that no change is missed.
		config.Watch(ctx, changed, func() []string { return []string{path} })
	}
	load := func() (*config.Config, error) { return config.Load(path, overrides) }
	srv, err := start(load)
	if err != nil {
		return err
	}
	if len(srv.Config().Certificates()) > 0 {
		// Kubernetes renews a mounted Secret in place, and sends no signal.
		config.Watch(ctx, changed, func() []string { return srv.Config().Certificates() })
	}
	slog.Info("listening", "url", srv.URL(), "config", srv.Config().Hash, "version", buildVersion())
	// Reading a config leaves more garbage than an idle proxy would ever collect.
	debug.FreeOSMemory()
	for {
		select {
		case <-reload:
			_ = srv.ReloadFrom(load) // it logs its own error
		case <-stop:
			drain(srv, stop)
			return nil
		}
	}
}

// startLog sends the log to standard error through a queue, so that a pipe which
// nobody reads holds up no request. flush writes what is left.
func startLog() (flush func()) {
	out := queue.NewWriter(os.Stderr, logLines)
	slog.SetDefault(slog.New(slog.NewTextHandler(out, nil)))
	tracing.LogErrors(slog.Default())
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = out.Close(ctx) // there is nowhere left to report it
	}
}

func start(load func() (*config.Config, error)) (*server.Server, error) {
	cfg, err := load()
	if err != nil {
		return nil, err
	}
	srv, err := server.Start(cfg, server.Options{Version: buildVersion()})
	if _, cannotListen := errors.AsType[*net.OpError](err); cannotListen {
		return nil, failed(err)
	}
	return srv, err
}

// drain waits for requests in flight, until the config's limit or another signal.
func drain(srv *server.Server, stop <-chan os.Signal) {
	limit := srv.Config().Drain
	slog.Info("draining", "for_at_most", limit)
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	go func() {
		<-stop
		cancel()
	}()
	if err := srv.Shutdown(ctx); err != nil {
		slog.Warn("shutdown", "error", err)
	}
	slog.Info("stopped")
}
