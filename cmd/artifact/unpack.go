package main

import (
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/verify"
)

func unpackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unpack ARTIFACT DIR",
		Short: "Write a verified working copy, in the author's own layout",
		Long: `Verify an artifact, and write its files to the new folder DIR as they lay in the author's project.
The copy can be checked and packed again. No code runs.`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			s, err := open(ctx, args[0])
			if err != nil {
				r, err := verify.Refusal(err, false)
				return a.report(cmd, r, err)
			}
			defer s.Close()
			r, err := verify.Judge(ctx, s, verify.Options{})
			if err == nil && r.OK {
				if err = s.Unpack(ctx, args[1]); err == nil {
					defer progress.Say(ctx, "Wrote %s", args[1])
				}
			}
			return a.report(cmd, r, err)
		},
	}
	a.formatFlag(cmd)
	return cmd
}
