package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/export"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

func exportCommand(*app) *cobra.Command {
	var o verify.Options
	var out string
	subject := export.Subject{Date: time.Now()}
	cmd := &cobra.Command{
		Use:   "export FORMAT ARTIFACT",
		Short: "Write an artifact in a form that an archive or a venue asks for",
		Long:  "Verify an artifact, and write it as one of these. Drafts say only what the artifact shows.\n",
		Example: `  artifact export bagit paper.zip -o bag
  artifact export statement paper.zip --rebuild`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			i := slices.Index(cmd.ValidArgs, strings.ToLower(args[0]))
			if i < 0 {
				return usagef("there is no format %q; %s", args[0], text.Suggest(args[0], cmd.ValidArgs))
			}
			if export.Formats()[i].Text == nil && out == "" {
				return usagef("%s is a folder; name it with -o", args[0])
			}
			return runExport(cmd, export.Formats()[i], &subject, args[1], out, o)
		},
	}
	for _, f := range export.Formats() {
		cmd.Long, cmd.ValidArgs = cmd.Long+fmt.Sprintf("\n  %-10s %s", f.Name, f.Summary), append(cmd.ValidArgs, f.Name)
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "write to `OUT`, and not to standard output; a statement named *.tex is LaTeX")
	cmd.Flags().StringVar(&subject.License, "license", "", "the `LICENCE` of the whole, for an RO-Crate")
	cmd.Flags().BoolVar(&o.Rebuild, "rebuild", false, "rebuild the tables first, so that a draft can say so")
	sandboxFlags(cmd, &o.ExecOptions)
	return cmd
}

func runExport(cmd *cobra.Command, format export.Format, s *export.Subject, name, out string, o verify.Options) (err error) {
	ctx := cmd.Context()
	if s.Survey, err = open(ctx, name); err != nil {
		return err
	}
	defer s.Close()
	if s.Result, err = verify.Judge(ctx, s.Survey, o); err != nil {
		return err
	}
	if !s.Result.OK {
		_ = render.Result(os.Stderr, s.Result, "text", render.Style{})
		return exitCode(s.Result.Exit)
	}
	s.Plain = !strings.HasSuffix(out, ".tex")
	if out != "" {
		if err = format.Write(ctx, s, out); err == nil {
			progress.Say(ctx, "Wrote %s", out)
		}
		return err
	}
	data, err := format.Text(s)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(data)
	}
	return err
}
