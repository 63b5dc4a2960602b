package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
)

// toolsFlags are the flags of `turnguard tools`.
type toolsFlags struct {
	adminFlags
	since         time.Duration
	json, suggest bool
}

func newToolsCommand() *cobra.Command {
	var f toolsFlags
	cmd := &cobra.Command{
		Use:   "tools [FILE...]",
		Short: "List the tools in your traffic, and suggest a policy for them",
		Long: `Tools lists, for each policy, the tools that were offered or called, how often,
and the role that each has for a guard. It also lists the rules of your own that
never matched, which is how a misspelt tool name or path shows.

It reads recordings, in any form that replay takes, or asks a running proxy.
A replica with an admin listener samples up to 600 requests a minute for each
policy, by whole hours. It keeps 500 tools, and the names and types of 16
top-level fields of each, never a value. CALLS counts calls whose result came back.

Exit codes: 0 fine, 1 no model request was seen, 2 bad usage or no answer.`,
		Example: `  turnguard tools --admin 127.0.0.1:8788
  turnguard tools --config turnguard.yaml traffic.jsonl
  turnguard tools --suggest traffic.jsonl > suggested.yaml`,
		Args: func(cmd *cobra.Command, files []string) error {
			switch {
			case len(files) == 0 && f.admin == "" && f.config == "":
				return errors.New("give recordings, or a running proxy with --admin or --config")
			case len(files) > 0 && (f.admin != "" || cmd.Flags().Changed("since")):
				return errors.New("--admin and --since are for a running proxy, and cannot go with recordings")
			case f.since <= 0 || f.since > journal.MaxPeriod:
				return fmt.Errorf("--since must be above 0, and at most %s", journal.MaxPeriod)
			}
			return nil
		},
		RunE: f.run,
	}
	f.add(cmd, "the config `FILE` whose policies apply to recordings, or whose admin listener to ask")
	cmd.Flags().DurationVar(&f.since, "since", 24*time.Hour, "how far back to look in a running proxy")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&f.suggest, "suggest", false, "print a commented policy for these tools")
	cmd.MarkFlagsMutuallyExclusive("json", "suggest")
	return cmd
}

func (f *toolsFlags) run(cmd *cobra.Command, files []string) error {
	cfg, err := config.Load(f.config, config.Overrides{})
	if err != nil {
		return err
	}
	var report *discovery.Report
	if len(files) > 0 {
		report, err = toolsInFiles(cmd, cfg, files)
	} else {
		report, err = f.ask(cmd.Context(), cfg)
	}
	switch {
	case err != nil:
		return err
	case len(report.Policies) == 0:
		return failed(errors.New("no model request was seen"))
	case f.suggest:
		_, err = fmt.Fprint(cmd.OutOrStdout(), report.Suggest())
		return err
	}
	return printAnswer(cmd, report, f.json)
}

func (f *toolsFlags) ask(ctx context.Context, cfg *config.Config) (*discovery.Report, error) {
	client, err := f.client(cfg)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return client.Tools(ctx, f.since)
}

func toolsInFiles(cmd *cobra.Command, cfg *config.Config, files []string) (*discovery.Report, error) {
	warn := func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), "turnguard:", text) }
	survey := discovery.NewSurvey(cfg)
	for _, file := range files {
		exchanges, err := recording.ReadFile(file, warn)
		if err != nil {
			return nil, err
		}
		for _, e := range exchanges {
			if err := survey.Add(cmd.Context(), e); err != nil {
				warn(fmt.Sprintf("%s: left out: %v", e.Source, err))
			}
		}
	}
	return survey.Report(), nil
}
