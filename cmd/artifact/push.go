package main

import (
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/refs"
)

func pushCommand(a *app) *cobra.Command {
	var only []string
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Upload the data and checkpoints that have s3:// URIs",
		Long: `Upload the project's data and checkpoints to their s3:// URIs, with your AWS keys.
An object that is there already is kept: it is skipped if it is the same, and an error if it is not.`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := open(cmd.Context(), "")
			if err != nil {
				return err
			}
			defer s.Close()
			all, err := refs.Published(s, only)
			if err != nil {
				return err
			}
			return a.printTransfers(cmd, "pushed", refs.Push(cmd.Context(), s, all))
		},
	}
	cmd.Flags().StringArrayVar(&only, "only", nil, "only the data sets and checkpoints that this `NAME` or glob matches")
	a.formatFlag(cmd)
	return cmd
}
