package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/scores"
	"github.com/artifact/artifact/internal/text"
)

// An analyser turns the input of a stats command into its result.
type analyser func(scores.Input) (scores.Report, error)

// scoreAnalysis is analysis for scores by method, task and seed, which may be normalised.
func (a *app) scoreAnalysis(cmd *cobra.Command, analyse analyser) *cobra.Command {
	name := cmd.Flags().String("normalize", "", "scale scores by the columns task, random and human of `FILE`")
	return a.analysis(cmd, []string{"method", "task", "seed", "score", "episode", "random", "human"}, func(in scores.Input) (scores.Report, error) {
		if *name == "" {
			return analyse(in)
		}
		file, err := os.Open(*name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in.Normalize = new(scores.CSV(*name, file))
		return analyse(in)
	})
}

// analysis completes a stats command whose input has columns with the given roles.
func (a *app) analysis(cmd *cobra.Command, roles []string, analyse analyser) *cobra.Command {
	in := scores.Input{Columns: map[string]string{}}
	in.Warn = func(message string) { fmt.Fprintln(cmd.ErrOrStderr(), "warning:", message) }
	var metric string
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVar(&in.SkipMissing, "skip-missing", false, "name and leave out missing values and whatever lacks a partner, instead of failing")
	a.formatFlag(cmd)
	if slices.Contains(roles, "score") {
		cmd.Flags().StringVar(&metric, "metric", "", "with no FILE, use the last value of the metric `NAME` in the project's counted runs")
	}
	columnFlags(cmd, roles, in.Columns)
	cmd.Args = arguments(0, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case len(args) == 1 && metric != "":
			return usagef("--metric is for the project's runs; to pick a column of %s, use --score-column", args[0])
		case metric != "":
			in.Columns["score"] = metric
			if in.Source, err = countedRuns(cmd.Context(), metric, in.Warn); err != nil {
				return err
			}
		case len(args) == 1 && args[0] == "-":
			in.Source = scores.CSV("standard input", cmd.InOrStdin())
		case len(args) == 1:
			file, err := os.Open(args[0])
			if err != nil {
				return usageError{err}
			}
			defer file.Close()
			in.Source = scores.CSV(text.Printable(args[0]), file)
		}
		// Analyses take no context and leave nothing to clean up, so a signal may end the process.
		a.releaseSignals()
		report, err := analyse(in)
		if err != nil {
			return usageError{err}
		}
		if a.json() {
			return render.JSON(cmd.OutOrStdout(), report)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), report.Text())
		return err
	}
	return cmd
}

func columnFlags(cmd *cobra.Command, roles []string, columns map[string]string) {
	for _, role := range roles {
		usage := fmt.Sprintf("the column `NAME` to use in place of %q", role)
		switch role {
		case "episode":
			usage = "average the rows of a seed that differ in the column `NAME`"
		case "random", "human":
			usage += " in the --normalize file"
		}
		cmd.Flags().Func(strings.ToLower(role)+"-column", usage, func(name string) error {
			columns[role] = name
			return nil
		})
	}
}

func countedRuns(ctx context.Context, metric string, warn func(string)) (scores.Source, error) {
	s, err := open(ctx, "")
	if err != nil {
		return scores.Source{}, err
	}
	defer s.Close()
	if err := s.Unread(); err != nil {
		return scores.Source{}, err
	}
	return analysis.Scores(ctx, s, metric, warn)
}
