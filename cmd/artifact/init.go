package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/adopt"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/text"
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
			printDraft(cmd.OutOrStdout(), draft)
			return nil
		},
	}
	a.formatFlag(cmd)
	return cmd
}

func printDraft(w io.Writer, d *adopt.Draft) {
	row := func(label string, items ...string) {
		if len(items) > 0 {
			fmt.Fprintf(w, "  %-12s %s\n", label, text.Printable(text.Some(items, 4)))
		}
	}
	fmt.Fprintf(w, "Wrote %s\n\n", strings.Join(d.Files, ", "))
	for _, r := range d.Runs {
		row("Runs", fmt.Sprintf("%d in %s (%s), %d counted", r.Found, r.Glob, r.Layout, r.Counted))
	}
	for _, r := range d.Reports {
		row("Report", r.Outputs...)
	}
	row("Locks", d.Environment...)
	row("Data", d.Data...)
	row("Checkpoints", d.Checkpoints...)
	for _, n := range d.Notes {
		if n.Paths != nil {
			n.Message = text.Some(n.Paths, 3) + ": " + n.Message
		}
		if n.Fails {
			n.Message += ", so `artifact check` will fail"
		}
		fmt.Fprintf(w, "\n! %s\n  %s\n", text.Printable(n.Message), text.Printable(n.Remedy))
	}
	grid := ""
	if len(d.Runs) > 0 {
		grid = "confirm the grid, and "
	}
	fmt.Fprintf(w, "\nRead artifact.yaml: %suncomment the guesses that are true. Then run\n  %s\n", grid, d.Next)
}
