package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/verify"
	"github.com/turnguard/turnguard/policy"
)

func newVerifyCommand() *cobra.Command {
	var configPath, policyName string
	var v verifier
	cmd := &cobra.Command{
		Use:   "verify [--json] [--explain] [--config FILE] FILE...",
		Short: "Run the claims guard on conversations or result documents",
		Long: `Verify runs the proxy's claims guard on files, whatever the guard's mode. "-" is
standard input. A file is a Markdown result document, or JSON Lines in which a line is:

  {"tools": [...], "messages": [...]}   the last assistant message is the answer
  {"request": BODY, "answer": "text"}   BODY is a request in any dialect
  {"request": BODY, "response": BODY}

"answer" and "response" may also stand beside the request's own fields, and a body
may be a JSON string or an event stream. Records may also be indented or in an array,
amid comments and Markdown fences. A line of turnguard's own recording is read too,
and any file may be gzipped. A reply that is not a final answer is skipped.

Exit codes: 0 nothing blocking, 1 a blocking finding, 2 an input cannot be read.`,
		Example: `  turnguard verify RESULT.md
  turnguard verify --json runs.jsonl
  turnguard verify --explain recording.jsonl.gz
  turnguard verify --config turnguard.yaml --policy agents runs/*.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			cfg, err := config.Load(configPath, config.Overrides{})
			if err != nil {
				return err
			}
			if v.policy, err = verifyPolicy(cfg, policyName); err != nil {
				return err
			}
			v.cmd = cmd
			return v.run(files)
		},
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "print one JSON line per input, in order")
	cmd.Flags().BoolVar(&v.explain, "explain", false, "name the rule that passed or flagged each claim")
	cmd.Flags().StringVarP(&configPath, "config", "c", "", "config `FILE` (default: the built-in policy)")
	cmd.Flags().StringVar(&policyName, "policy", "", "the policy's `NAME` (default: the only one, or that of the shortest route)")
	return cmd
}

func verifyPolicy(cfg *config.Config, name string) (*policy.Policy, error) {
	names := slices.Sorted(maps.Keys(cfg.Policies))
	own := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == "default" })
	switch {
	case name != "":
	case len(own) == 0:
		name = "default"
	case len(own) == 1:
		name = own[0]
	case len(cfg.Routes) > 0:
		name = cfg.Routes[len(cfg.Routes)-1].Policy
	}
	if p := cfg.Policies[name]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("--policy must be one of: %s", strings.Join(names, ", "))
}

type verifier struct {
	cmd    *cobra.Command
	policy *policy.Policy

	json, explain bool

	inputs, skipped, blocked, unread int
}

func (v *verifier) run(files []string) error {
	for _, name := range files {
		if err := v.file(name); err != nil {
			return err
		}
	}
	switch {
	case v.unread > 0:
		return fmt.Errorf("%d of %d inputs could not be read", v.unread, v.inputs)
	case v.blocked > 0:
		return failed(fmt.Errorf("blocking findings in %d of %d inputs", v.blocked, v.inputs))
	case !v.json:
		var skipped string
		if v.skipped > 0 {
			skipped = fmt.Sprintf(", and %d skipped", v.skipped)
		}
		fmt.Fprintf(v.cmd.OutOrStdout(), "%d checked, no blocking findings%s\n", v.inputs-v.skipped, skipped)
	}
	return nil
}

func (v *verifier) file(name string) error {
	input := v.cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return v.print(verify.Unreadable(name, err))
		}
		defer file.Close()
		input = file
	}
	for result := range verify.Read(v.policy, name, input) {
		if err := v.print(result); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) print(r verify.Result) error {
	v.inputs++
	if !v.explain {
		r.Decisions = nil
	}
	switch {
	case r.Error != "":
		v.unread++
		fmt.Fprintf(v.cmd.ErrOrStderr(), "%s: %s\n", r.Place(), r.Error)
	case r.Blocked():
		v.blocked++
	case r.Skipped != "":
		v.skipped++
	}
	if v.json {
		return json.NewEncoder(v.cmd.OutOrStdout()).Encode(r)
	}
	_, err := io.WriteString(v.cmd.OutOrStdout(), r.Text())
	return err
}
