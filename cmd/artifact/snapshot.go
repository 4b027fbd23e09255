package main

import (
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/snapshot"
	"github.com/artifact/artifact/internal/verify"
)

func snapshotCommand(a *app) *cobra.Command {
	var o verify.Options
	var noRebuild bool
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Write the file that lets CI check a clone without the logs",
		Long: `Check the project as pack does and, if all holds, write ` + project.SnapshotName + `.
Commit it: in a clone that lacks the ignored logs, the data and the old commits,
check --from-snapshot takes its word for those, and checks the rest.`,
		Example: "  artifact snapshot && git add " + project.SnapshotName,
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := projectDir()
			if err != nil {
				return err
			}
			o.Rebuild = !noRebuild
			r, err := snapshot.Write(cmd.Context(), dir, o)
			if err == nil && r.OK {
				defer progress.Say(cmd.Context(), "Wrote %s. Commit it, and run `artifact check --from-snapshot` in CI.", project.SnapshotName)
			} else if err == nil {
				defer progress.Say(cmd.Context(), "Nothing was written.")
			}
			return a.report(cmd, r, err)
		},
	}
	cmd.Flags().BoolVar(&noRebuild, "no-rebuild", false, "do not run the reports' commands")
	requireFlag(cmd, &o.Require, "supported")
	sandboxFlags(cmd, &o.ExecOptions)
	a.formatFlag(cmd, render.Formats...)
	return cmd
}
