package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/demo"
)

func newDemoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Play the failures without and with the proxy",
		Long: `Demo plays common agent failures twice each: straight to a built-in provider, and
through the guards. The model and its tools are scripted. The guards are those
that "serve" runs, and the notes come from their audit events.

It needs no key, no Redis and no network. Set NO_COLOR for plain text.`,
		Example: `  turnguard demo
  turnguard demo | less`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			if err := demo.Run(cmd.Context(), out, showsColour(out)); err != nil {
				return failed(err)
			}
			return nil
		},
	}
}

func showsColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
