package main

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"time"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/admin"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
)

// approvalFlags are those that approvals, approve and deny share.
type approvalFlags struct {
	adminFlags
	json bool
}

func (f *approvalFlags) addTo(cmd *cobra.Command) *cobra.Command {
	f.add(cmd, "take the admin listener and its token from this config `FILE`")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

// run puts one question to the admin listener, and prints the answer.
func (f *approvalFlags) run(cmd *cobra.Command, ask func(context.Context, admin.Client) (fmt.Stringer, error)) error {
	cfg, err := config.Load(f.config, config.Overrides{})
	if err != nil {
		return err
	}
	client, err := f.client(cfg)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
	defer cancel()
	answer, err := ask(ctx, client)
	if errors.Is(err, admin.ErrNotApplicable) {
		return failed(err)
	}
	if err != nil {
		return err
	}
	return printAnswer(cmd, answer, f.json)
}

func newApprovalsCommand() *cobra.Command {
	var (
		f          approvalFlags
		all, exact bool
	)
	cmd := &cobra.Command{
		Use:     "approvals",
		Short:   "List the calls that await an operator",
		Long:    "Approvals lists the calls that the gate holds under ask_operator, newest first.",
		Example: "  turnguard approvals --config turnguard.yaml",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return f.run(cmd, func(ctx context.Context, client admin.Client) (fmt.Stringer, error) {
				if all {
					return client.Approvals(ctx, "", exact)
				}
				return client.Approvals(ctx, "pending", exact)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that are decided, used or expired")
	cmd.Flags().BoolVar(&exact, "exact", false, "do not mask secrets")
	return f.addTo(cmd)
}

// newDecisionCommand makes approve or deny.
func newDecisionCommand(decision, short string) *cobra.Command {
	var f approvalFlags
	d := admin.Decision{Decision: decision}
	cmd := &cobra.Command{
		Use:   decision + " ID",
		Short: short,
		Long: short + `. It needs the admin token.

Exit codes: 0 done, 1 the id is unknown or no longer pending, 2 bad usage or no answer.`,
		Example: "  turnguard " + decision + ` ID --reason "Checked the order" --config turnguard.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || idIn(args) == "" {
				return errors.New("give one ID, as `turnguard approvals` lists it")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if me, err := user.Current(); err == nil && d.By == "" {
				d.By = me.Username
			}
			return f.run(cmd, func(ctx context.Context, client admin.Client) (fmt.Stringer, error) {
				return client.Decide(ctx, idIn(args), d)
			})
		},
	}
	cmd.Flags().StringVar(&d.By, "by", "", "who decides, by `NAME` (default: your user name)")
	cmd.Flags().StringVar(&d.Reason, "reason", "", "why, for the audit log and, after a denial, the model")
	return f.addTo(cmd)
}
