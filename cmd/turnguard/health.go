package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/admin"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
)

func newHealthCommand() *cobra.Command {
	var (
		listener adminFlags
		ready    bool
		timeout  time.Duration
	)
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Check that a running proxy is alive",
		Long: `Health asks the admin listener's /healthz, for images that have no curl.
Like serve, it takes the listener's address from TURNGUARD_ADMIN if that is set.

Exit codes: 0 healthy, 1 not healthy, 2 bad usage.`,
		Example: `  turnguard health
  turnguard health --ready --admin 127.0.0.1:9090`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := config.Load(listener.config, config.Overrides{Admin: os.Getenv("TURNGUARD_ADMIN")})
			if err != nil {
				return err
			}
			client, err := listener.client(cfg)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			if err := askHealth(ctx, client, ready); err != nil {
				return failed(err)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok")
			return err
		},
	}
	listener.add(cmd, "take the admin listener from this config `FILE`")
	flags := cmd.Flags()
	_ = flags.MarkHidden("token") // health needs none
	flags.BoolVar(&ready, "ready", false, "ask /readyz, which also fails while the proxy drains")
	flags.DurationVar(&timeout, "timeout", 3*time.Second, "how long to wait for the answer")
	return cmd
}

// askHealth also tries TLS, since an image's health check has no config to say that the listener speaks it.
// Nothing secret goes either way, so with no certificate to trust it takes any.
func askHealth(ctx context.Context, client admin.Client, ready bool) error {
	client.Token = ""
	err := client.Health(ctx, ready)
	if err == nil || client.TLS != nil || strings.Contains(client.Addr, "://") {
		return err
	}
	client.TLS = &tls.Config{InsecureSkipVerify: true}
	if client.Health(ctx, ready) == nil {
		return nil
	}
	return err
}
