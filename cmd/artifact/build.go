package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

func buildCommand(a *app) *cobra.Command {
	var o verify.Options
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Make the tables and figures from the counted runs",
		Long:  "Make each report in a scratch copy that holds only the counted runs, and write its outputs into the project,\nin place of the old ones. It does not check that the runs are complete: check and pack do.",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := projectDir()
			if err != nil {
				return err
			}
			built, err := pack.Build(cmd.Context(), dir, o)
			if err != nil {
				return err
			}
			return errors.Join(a.printBuilt(cmd.OutOrStdout(), built), exitFor(built.Findings))
		},
	}
	sandboxFlags(cmd, &o.ExecOptions)
	a.formatFlag(cmd)
	return cmd
}

func (a *app) printBuilt(w io.Writer, built *pack.Built) error {
	if a.json() {
		return render.JSON(w, built)
	}
	for _, name := range built.Written {
		fmt.Fprintln(w, "wrote     ", text.Printable(name))
	}
	for _, name := range built.Unchanged {
		fmt.Fprintln(w, "unchanged ", text.Printable(name))
	}
	if built.OK && len(built.Written)+len(built.Unchanged) == 0 {
		fmt.Fprintln(w, "No report in artifact.yaml has a command or a table, so there is nothing to build.")
	}
	return render.Findings(w, built.Findings, style())
}
