package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/survey"
)

// app is what all commands share.
type app struct {
	// format is the value of --format.
	format string
	// also holds the values of --also.
	also []string
	// started says that the command line was accepted.
	started bool
	// releaseSignals ends the handling of interrupts, and with it the commands' context.
	releaseSignals func()
}

// A choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "string" }

func (c choice[T]) Set(s string) error {
	i := slices.IndexFunc(c.allowed, func(word T) bool { return strings.EqualFold(string(word), s) })
	if i < 0 {
		return fmt.Errorf("choose one of %s", strings.Trim(fmt.Sprint(c.allowed), "[]"))
	}
	*c.value = c.allowed[i]
	return nil
}

// formatFlag adds --format. With no formats named they are text and json.
func (a *app) formatFlag(cmd *cobra.Command, formats ...string) {
	if formats == nil {
		formats = []string{"text", "json"}
	}
	a.format = "text"
	cmd.Flags().Var(choice[string]{&a.format, formats}, "format", "`FORMAT` of the output: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	if slices.Equal(formats, render.Formats) {
		a.alsoFlag(cmd)
	}
}

func (a *app) json() bool { return a.format == "json" }

func requireFlag(cmd *cobra.Command, level *rlevel.Level, which string) {
	cmd.Flags().Var(choice[rlevel.Level]{level, rlevel.Ladder[1:]}, "require", "fail unless the "+which+" level is at least `LEVEL`, R0 to R5")
}

// style says what standard output can show.
func style() render.Style {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	return render.Style{Colour: err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: max(width, 0)}
}

// report prints a result and gives its exit code.
func (a *app) report(cmd *cobra.Command, r *result.Result, err error) error {
	if err != nil {
		return err
	}
	if cmd.Flag("smoke") == nil {
		r.Elsewhere = true
	}
	look := style()
	if r.Author {
		look.Folder = folderInRepository()
	}
	if err := errors.Join(render.Result(cmd.OutOrStdout(), r, a.format, look), a.writeAlso(r, look.Folder)); err != nil || r.Exit == result.ExitOK {
		return err
	}
	return exitCode(r.Exit)
}

// open surveys the artifact at name or, with no name, the current project. Close the survey.
func open(ctx context.Context, name string) (*survey.Survey, error) {
	if name != "" {
		if err := mustExist(name); err != nil {
			return nil, err
		}
		return survey.Open(ctx, name)
	}
	dir, err := projectDir()
	if err != nil {
		return nil, err
	}
	return pack.Look(ctx, dir)
}
