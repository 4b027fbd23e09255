package main

import (
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/explain"
)

func explainCommand(a *app) *cobra.Command {
	var in string
	cmd := &cobra.Command{
		Use:   "explain [ARTIFACT] {NAME | REPORT ROW COLUMN}",
		Short: "Say where a run, checkpoint, table, cell, claim, level or finding comes from",
		Long: `Explain a run (by path, attempt or RunID), a checkpoint (by path or digest), a report (by name or output),
one cell of a report, a claim, a level from R0 to R5, or a finding's code. A unique prefix will do.
Where two things share a name, put run:, checkpoint:, report: or claim: before it. No code is run.`,
		Example: `  artifact explain outputs/ours/seed_0
  artifact explain paper.zip table1 ours accuracy
  artifact explain run-missing`,
		Args: arguments(1, 4),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 2 && !isArtifact(args[0]) {
				return usagef("name one thing, or a cell as REPORT ROW COLUMN; %s is no artifact", args[0])
			}
			if len(args)%2 == 0 {
				if args, err = takeArtifact(&in, args); err != nil {
					return err
				}
			}
			answer, err := explainIn(cmd, in, args)
			if err != nil && in == "" && isArtifact(args[0]) {
				return usagef("say what to explain in it, as in `artifact explain %s R2`; `artifact ls %[1]s` lists its runs", args[0])
			}
			return a.answer(cmd, answer, err)
		},
	}
	inFlag(cmd, &in)
	a.formatFlag(cmd)
	return cmd
}

func explainIn(cmd *cobra.Command, in string, args []string) (explain.Answer, error) {
	ctx := cmd.Context()
	if code := explain.Code(args[0]); code != nil && len(args) == 1 {
		return code, nil
	}
	if _, err := projectDir(); err != nil && in == "" && len(args) == 1 {
		return explain.Find(ctx, nil, args[0])
	}
	s, err := open(ctx, in)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	warnIfForged(cmd, s)
	warnIfUnread(cmd, s)
	if len(args) == 1 {
		return explain.Find(ctx, s, args[0])
	}
	return explain.Cell(ctx, s, args[0], args[1], args[2])
}
