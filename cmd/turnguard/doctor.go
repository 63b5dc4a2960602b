package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/doctor"
)

func newDoctorCommand() *cobra.Command {
	var (
		path      string
		overrides config.Overrides
		examples  uint
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, Redis, upstreams and stored state, and change nothing",
		Long: `Doctor takes the flags of serve, and checks what serve would depend on: the
config, Redis and its eviction policy, each upstream, and the stored state
(unknown formats, encryption, keys with no TTL, nudge rounds that never ended).

It repairs nothing, and prints a fix for each fault. Redis gets only commands
that read. Each upstream gets one HEAD / with no credential.

Exit codes: 0 fine or only warnings, 1 a check failed, 2 bad usage or an unreadable file.`,
		Example: `  turnguard doctor --config turnguard.yaml
  turnguard doctor --upstream https://api.openai.com --redis redis://127.0.0.1:6379`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(path, withEnvironment(overrides))
			if _, invalid := errors.AsType[config.Problems](err); invalid {
				return failed(err)
			}
			if err != nil {
				return err
			}
			findings := doctor.Run(cmd.Context(), c, doctor.Options{ConfigPath: path, RedisFlag: overrides.Redis != "", Examples: examples})
			if n := doctor.Print(cmd.OutOrStdout(), findings); n > 0 {
				return failed(fmt.Errorf("%d of %d checks failed", n, len(findings)))
			}
			return nil
		},
	}
	addServeFlags(cmd, &path, &overrides)
	cmd.Flags().UintVar(&examples, "examples", 10, "print fixes for at most `N` keys for each fault in the stored state")
	return cmd
}
