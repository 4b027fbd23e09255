package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/explain"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/survey"
)

func diffCommand(a *app) *cobra.Command {
	var in string
	var exits bool
	cmd := &cobra.Command{
		Use:   "diff [ARTIFACT] A B",
		Short: "Say how two runs, or two artifacts, differ",
		Long: `For two runs, named by path, attempt, RunID or a unique prefix: which of the six inputs differ, and in what.
For two artifacts: the files, runs, tables, claims and level. Either may be "." for the current project.
Differences are no failure, unless you ask with --exit-code. No code is run.`,
		Example: `  artifact diff outputs/base/seed_0 outputs/ours/seed_0
  artifact diff anonymous.zip final.zip
  artifact diff paper.zip .`,
		Args: arguments(2, 3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 3 {
				if args, err = takeArtifact(&in, args); err != nil {
					return err
				}
			}
			var diff explain.Diff
			if in == "" && (isArtifact(args[0]) || isArtifact(args[1])) {
				diff, err = diffArtifacts(cmd.Context(), [2]string(args))
			} else {
				diff, err = diffRuns(cmd, in, args[0], args[1])
			}
			if err = a.answer(cmd, diff, err); err != nil || !exits {
				return err
			}
			return map[explain.Verdict]error{explain.Differs: exitCode(result.ExitFailed), explain.Unknown: exitCode(result.ExitUnchecked)}[diff.Outcome()]
		},
	}
	inFlag(cmd, &in)
	cmd.Flags().BoolVar(&exits, "exit-code", false, "exit with 1 if they differ, and with 3 if that is not known")
	a.formatFlag(cmd)
	return cmd
}

func diffRuns(cmd *cobra.Command, in, a, b string) (explain.Diff, error) {
	s, err := open(cmd.Context(), in)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	warnIfForged(cmd, s)
	warnIfUnread(cmd, s)
	return explain.Runs(cmd.Context(), s, a, b)
}

func diffArtifacts(ctx context.Context, names [2]string) (explain.Diff, error) {
	var sides [2]*survey.Survey
	for i, name := range names {
		switch {
		case name == "." && !isArtifact(name):
			name = ""
		case name == "" || isFolder(name) && !isArtifact(name):
			return nil, usagef("%s is no artifact; compare two artifacts, or two runs", name)
		}
		s, err := open(ctx, name)
		if err == nil {
			defer s.Close()
			err = s.Unread()
		}
		if damage, ok := errors.AsType[*survey.Damage](err); ok {
			return nil, fmt.Errorf("%s cannot be compared: %s", names[i], describeFindings(damage.Findings))
		} else if err != nil {
			return nil, err
		}
		sides[i] = s
	}
	return explain.Artifacts(ctx, names, sides[0], sides[1])
}
