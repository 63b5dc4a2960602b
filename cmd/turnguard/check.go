package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/policytest"
)

func newCheckCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE [TESTS...]",
		Short: "Validate a config and run its policy tests",
		Long: `Check reports every fault in a config file, each with its line, and warns of what
does less than it seems to. It then runs the policy tests that the file names
under "tests", and those in any further files given, through the real round loop.
It calls a policy's hooks, but no provider and no Redis. No test streams, or
waits for an operator.

A file of tests is a YAML list. Each test has a "name", and may have:

  policy         else it is chosen by route, tenant, model and headers
  dialect        chat (the default), responses, messages, gemini, codeassist,
                 interactions, converse or ollama
  tools          the tools on offer; "schemas" has a JSON Schema for some, by name
  now            the time for rules that read the clock: 2024-05-15T15:00:00Z
  conversation   turns: user, assistant, or a call with arguments and result;
                 "also" adds calls, and "lost: result" or "lost: call" leaves one out
  guardrail      blocks each request with one of its "words": a 400, or your
                 status and body
  upstream       exactly the replies to all else but probes: assistant, a call, an
                 error and its status, or a raw status and body; "user" speaks once
                 the run has stopped
  expect         of the last reply: status, text, text_contains
                 the tools that the runtime was to call, in order: calls
                 the policy chosen: policy
                 whole sets: actions, events, findings, files, rules; the tools
                 denied, asked, pending; the defects repaired, mended
                 texts in the last request upstream: sent, not_sent

Exit codes: 0 all is well, 1 a fault or a failed test, 2 a file cannot be read.`,
		Example: `  turnguard check turnguard.yaml
  turnguard check turnguard.yaml tests/*.yaml`,
		SuggestFor: []string{"test", "validate", "lint"},
		Args:       cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := runCheck(cmd, args[0], args[1:], strict)
			if _, invalid := errors.AsType[config.Problems](err); invalid {
				return failed(err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "take a warning about the config for a fault")
	return cmd
}

func runCheck(cmd *cobra.Command, path string, moreTests []string, strict bool) error {
	if path == "" {
		return errors.New("the config file's name is empty")
	}
	cfg, err := config.Load(path, withEnvironment(config.Overrides{}))
	if err != nil {
		return err
	}
	if err := errors.Join(cfg.CheckFiles(), cfg.CheckOperator()); err != nil {
		return failed(err)
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "%s: valid\n", path)
	for _, note := range cfg.Notes() {
		fmt.Fprintln(out, "warning:", note)
	}
	for _, file := range cfg.MissingFolders() {
		fmt.Fprintf(out, "warning: serve would not start here, because the folder of %s does not exist\n", file)
	}
	if strict && len(cfg.Notes()) > 0 {
		return failed(errors.New("there are warnings, and --strict is set"))
	}

	var ran, failures int
	var unread []error
	for _, file := range slices.Concat(cfg.Tests, moreTests) {
		cases, err := policytest.Read(file)
		unread = append(unread, err)
		for i := range cases {
			ran++
			name := file + ": " + cmp.Or(cases[i].Name, fmt.Sprintf("test %d", i+1))
			mismatches := cases[i].Run(cmd.Context(), cfg)
			if len(mismatches) == 0 {
				fmt.Fprintln(out, "ok  ", name)
				continue
			}
			failures++
			fmt.Fprintln(out, "FAIL", name)
			for _, mismatch := range mismatches {
				fmt.Fprintln(out, "      ", mismatch)
			}
		}
	}
	if ran > 0 {
		fmt.Fprintf(out, "%d passed, %d failed\n", ran-failures, failures)
	}
	if failures > 0 {
		unread = append(unread, failed(fmt.Errorf("%d of %d policy tests failed", failures, ran)))
	}
	return errors.Join(unread...)
}
