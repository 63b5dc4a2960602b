// Command turnguard is a reverse proxy between agent runtimes and model providers.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "turnguard:", err)
	if exit, ok := errors.AsType[exitError](err); ok {
		os.Exit(exit.code)
	}
	os.Exit(exitUsage)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "turnguard",
		Short: "A reverse proxy that guards agents' turns",
		Long: `turnguard sits between an agent runtime and its model provider. It recovers
conversations that a content guardrail has blocked, repairs histories that the
provider refuses, stops destructive calls, nudges a model that stopped early or
forgot to deliver a file, and flags claims that no tool call supports.

Exit codes: 0 fine, 1 the check or the run failed, 2 bad usage or unreadable input.`,
		Example: `  turnguard demo
  turnguard serve --upstream https://api.openai.com
  turnguard check turnguard.yaml`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newServeCommand(),
		newDemoCommand(),
		newCheckCommand(),
		newReplayCommand(),
		newDoctorCommand(),
		newToolsCommand(),
		newApprovalsCommand(),
		newDecisionCommand("approve", "Let a call that awaits an operator through, once"),
		newDecisionCommand("deny", "Refuse a call that awaits an operator"),
		newExplainCommand(),
		newForgetCommand(),
		newHealthCommand(),
		newVerifyCommand(),
	)
	root.SetFlagErrorFunc(pointToHelp)
	for _, command := range root.Commands() {
		if accept := command.Args; accept != nil {
			command.Args = func(cmd *cobra.Command, args []string) error { return pointToHelp(cmd, accept(cmd, args)) }
		}
	}
	return root
}

// onlyFlags is for a command that takes a config, but not as an argument, as check does.
func onlyFlags(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q; a config file follows --config", args[0])
	}
	return nil
}

func pointToHelp(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
}

const (
	exitFailed = 1
	exitUsage  = 2
)

// exitError gives an error an exit code. Any other error exits with exitUsage.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// failed marks err as a check or a run that failed, as opposed to bad usage.
func failed(err error) error { return exitError{err, exitFailed} }
