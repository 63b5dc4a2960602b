package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
)

func newExplainCommand() *cobra.Command {
	var l lookup
	cmd := &cobra.Command{
		Use:   "explain ID",
		Short: "Say what the guards did to a request or a conversation, and why",
		Long: `Explain shows which guard acted and on what evidence, the edits to the history,
the provider's request ids, the extra calls and tokens, and any answer that was
held and never went out. ID is a response's X-Turnguard-Request-Id, the
"conversation" of an audit event, or an approval's id.

` + lookupHelp,
		Example: `  turnguard explain tg_5f0c1d9a7b3e42c8a1d06e77
  turnguard explain support-4812 --config turnguard.yaml
  turnguard explain support-4812 --redis redis://127.0.0.1:6379 --json`,
		Args: needID,
		RunE: func(cmd *cobra.Command, args []string) error {
			return l.run(cmd, func(ctx context.Context, from source) (fmt.Stringer, bool, error) {
				report, err := l.explain(ctx, from, idIn(args))
				return report, err == nil && len(report.Conversations) > 0, err
			})
		},
	}
	l.addFlags(cmd)
	return cmd
}

func (l *lookup) explain(ctx context.Context, from source, id string) (report *explain.Report, err error) {
	ask := from.admin.Explain
	if from.redis != nil {
		ask = func(ctx context.Context, q explain.Query) (*explain.Report, error) {
			return explain.Explain(ctx, *from.redis, q)
		}
	}
	for _, tenant := range from.config.TenantDigests(l.tenant) {
		report, err = ask(ctx, explain.Query{ID: id, Tenant: tenant, NoText: !from.config.Audit.Text})
		if err != nil || len(report.Conversations) > 0 {
			break
		}
	}
	return report, err
}
