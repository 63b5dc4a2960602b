package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
)

func newForgetCommand() *cobra.Command {
	var (
		l   lookup
		all bool
	)
	cmd := &cobra.Command{
		Use:   "forget {ID | --tenant TENANT --all}",
		Short: "Remove what is stored about a conversation, or a whole tenant",
		Long: `Forget removes all that a conversation has left in the store: its edits, held
answers, events and counters. Its next request goes upstream as the runtime
sends it, and is judged afresh. ID names the conversation, or one of its
requests. If several tenants use the same id, choose one with --tenant.

It fails, after removing what it could, if a part may lie under an id or a
tenant that it cannot tie to this one. Each erasure is audited as "forgotten".
Nothing is taken out of the audit log or of recordings.

` + lookupHelp,
		Example: `  turnguard forget support-4812
  turnguard forget support-4812 --config turnguard.yaml
  turnguard forget --tenant support-team --all --config turnguard.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if !all {
				return needID(cmd, args)
			}
			if len(args) > 0 || l.tenant == "" {
				return errors.New("--all takes --tenant, and no ID")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return l.run(cmd, func(ctx context.Context, from source) (fmt.Stringer, bool, error) {
				gone, err := forget(ctx, from, idIn(args), l.tenant, cmd.ErrOrStderr())
				return gone, err == nil && gone.Found, err
			})
		},
	}
	l.addFlags(cmd)
	cmd.Flags().BoolVar(&all, "all", false, "remove every conversation of --tenant")
	return cmd
}

// forget audits an erasure that no replica sees: in the config's audit log, or else on log.
func forget(ctx context.Context, from source, id, tenant string, log io.Writer) (*journal.Forgotten, error) {
	if from.redis == nil {
		return from.admin.Forget(ctx, id, tenant)
	}
	if path := from.config.Audit.Path; path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return nil, fmt.Errorf("nothing was removed, since it could not be audited: %w", err)
		}
		defer file.Close()
		log = file
	}
	var unaudited error
	eraser := journal.Eraser{
		Reader: *from.redis, Digests: from.config.TenantDigests, AskedBy: "the command line",
		Audit: func(e audit.Event) { unaudited = errors.Join(unaudited, json.NewEncoder(log).Encode(e)) },
	}
	gone, err := eraser.Forget(ctx, id, tenant)
	return gone, errors.Join(err, unaudited)
}
