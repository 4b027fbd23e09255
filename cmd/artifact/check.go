package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/snapshot"
	"github.com/artifact/artifact/internal/verify"
)

func checkCommand(a *app) *cobra.Command {
	var o verify.Options
	var fromSnapshot bool
	var baseline string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Run all checks on the project as it would be packed",
		Long:  "Run all checks on the project as it would be packed. This is the gate for CI. It changes none of your files.\nWithout --rebuild, a table that a script makes is not compared with the logs.",
		Example: `  artifact check --rebuild --require R2
  artifact check --from-snapshot --require R2`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var old *result.Result
			if cmd.Flags().Changed("baseline") {
				if old, err = verify.ReadBaseline(baseline); err != nil {
					return usagef("--baseline: %w", err)
				}
			}
			r, err := checkProject(cmd.Context(), o, fromSnapshot)
			if err == nil && old != nil {
				verify.Forgive(r, old)
			}
			return a.report(cmd, r, err)
		},
	}
	cmd.Flags().BoolVar(&fromSnapshot, "from-snapshot", false, "take the word of "+project.SnapshotName+" for the logs, data and commits that are absent")
	cmd.Flags().StringVar(&baseline, "baseline", "", "fail only on what is new, or a lower level, since the JSON result in `FILE`")
	requireFlag(cmd, &o.Require, "supported")
	execFlags(cmd, &o.ExecOptions)
	a.formatFlag(cmd, render.Formats...)
	return cmd
}

func checkProject(ctx context.Context, o verify.Options, fromSnapshot bool) (*result.Result, error) {
	dir, err := projectDir()
	if err != nil {
		return nil, err
	}
	if fromSnapshot {
		return snapshot.Check(ctx, dir, o)
	}
	r, err := pack.Check(ctx, dir, o)
	if err == nil {
		snapshot.Advise(dir, r)
	}
	return r, err
}
