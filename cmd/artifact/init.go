package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/adopt"
	"github.com/artifact/artifact/internal/render"
)

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Look at the project in this folder and write its artifact.yaml",
		Long: "Find the runs, locks, data, tables and figures in this folder, and write artifact.yaml and a model card to fill in. " +
			"Guesses are left as comments. It runs nothing and writes over nothing.",
		Example: "  artifact init && artifact pack -o paper.zip",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := workingDir()
			if err != nil {
				return err
			}
			draft, err := adopt.Look(cmd.Context(), dir)
			if errors.Is(err, adopt.ErrExists) {
				return usagef("%v", err)
			} else if err != nil {
				return err
			}
			if err := draft.Write(); err != nil {
				return err
			}
			if a.json() {
				return render.JSON(cmd.OutOrStdout(), draft)
			}
			draft.Describe(cmd.OutOrStdout())
			return nil
		},
	}
	a.formatFlag(cmd)
	return cmd
}
