package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/explain"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/survey"
)

// answer prints what ls, diff or explain found.
func (a *app) answer(cmd *cobra.Command, answer explain.Answer, err error) error {
	if _, ok := errors.AsType[explain.Unanswerable](err); ok {
		return usageError{err}
	}
	switch {
	case err != nil:
		return err
	case a.json():
		return render.JSON(cmd.OutOrStdout(), answer)
	}
	return explain.Write(cmd.OutOrStdout(), answer)
}

func inFlag(cmd *cobra.Command, in *string) {
	cmd.Flags().StringVar(in, "in", "", "look in this `ARTIFACT` instead of the current project")
}

// takeArtifact reads the first argument as the value of --in.
func takeArtifact(in *string, args []string) ([]string, error) {
	if _, err := os.Stat(args[0]); err != nil || *in != "" || isFolder(args[0]) && !isArtifact(args[0]) {
		return nil, usagef("too many arguments, unless the first is an artifact in the place of --in; and %s is not", args[0])
	}
	*in = args[0]
	return args[1:], nil
}

// warnIfUnread says which runs an answer knows nothing of.
func warnIfUnread(cmd *cobra.Command, s *survey.Survey) {
	if s.Unread() != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "artifact: warning: some runs cannot be read, and this goes by the rest. See `artifact ls`.")
	}
}

// warnIfForged keeps an answer from passing for a verdict on an artifact that was tampered with.
func warnIfForged(cmd *cobra.Command, s *survey.Survey) {
	if finding.Any(s.Findings, "manifest-mismatch") {
		fmt.Fprintln(cmd.ErrOrStderr(), "artifact: warning: the manifest does not follow from the files; this goes by the files. See `artifact verify`.")
	}
}
