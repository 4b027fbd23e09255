// Command artifact makes a research paper's results checkable.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/verify"
)

// version is set by release builds.
var version string

// The exit codes that a result does not give.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// An exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// A usageError says that the command line is wrong.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// ballast is never touched, so it takes no memory. It keeps the collector from running all the time on a small heap.
var ballast []byte //nolint:unused // only its size matters

func main() {
	sandbox.Init()
	ballast = make([]byte, 12<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the clean-up
	a := &app{releaseSignals: func() { signal.Reset(os.Interrupt, syscall.SIGTERM) }}
	cmd, err := rootCommand(a).ExecuteContextC(progress.To(ctx, os.Stderr, term.IsTerminal(int(os.Stderr.Fd()))))
	if err != nil && !a.started {
		err = usageError{fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath())} //nolint:staticcheck // a sentence for a person
	}
	os.Exit(exit(ctx, err))
}

// exit prints an error, and maps it to an exit code.
func exit(ctx context.Context, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "artifact: interrupted")
		return exitInterrupted
	}
	for line := range strings.SplitSeq(explainError(err), "\n") {
		fmt.Fprintln(os.Stderr, text.Printable(line))
	}
	_, usage := errors.AsType[usageError](err)
	_, invalid := errors.AsType[project.Invalid](err)
	_, unknown := errors.AsType[verify.UnknownName](err)
	if usage || invalid || unknown || errors.Is(err, bundle.ErrExists) {
		return exitUsage
	}
	return exitFailed
}

func explainError(err error) string {
	if _, ok := errors.AsType[project.Invalid](err); ok {
		return err.Error()
	}
	if damage, ok := errors.AsType[*survey.Damage](survey.AsDamage("", err)); ok {
		return "artifact: " + describeFindings(damage.Findings)
	}
	return "artifact: " + err.Error()
}

// maxDescribed is how many findings an error message names.
const maxDescribed = 5

func describeFindings(found []finding.Finding) string {
	var lines []string
	for _, f := range found[:min(len(found), maxDescribed)] {
		where := f.Path
		if f.Line > 0 {
			where += fmt.Sprintf(":%d", f.Line)
		}
		lines = append(lines, strings.TrimSpace(strings.TrimPrefix(where+": ", ": ")+f.Message+". "+remedy(f)))
	}
	if len(found) > maxDescribed {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-maxDescribed))
	}
	return strings.Join(lines, "\n")
}

func rootCommand(a *app) *cobra.Command {
	var dir string
	root := &cobra.Command{
		Use:   "artifact",
		Short: "Make a research paper's results checkable",
		Long: `artifact seals the chain from inputs to runs, logs, tables and claims into one ZIP,
and lets a stranger check every link of it.

  Author    artifact init && artifact pack -o paper.zip
  Reviewer  artifact verify paper.zip --rebuild
  CI        artifact check --rebuild --require R2

Exit codes: 0 all holds; 1 something is wrong; 2 wrong usage; 3 something could not be checked here.`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			if err := os.Chdir(dir); err != nil {
				return fmt.Errorf("-C %s: %w", dir, errors.Unwrap(err))
			}
			a.started = true
			return nil
		},
	}
	root.PersistentFlags().StringVarP(&dir, "directory", "C", ".", "run as if started in `DIR`")
	root.SetFlagErrorFunc(flagError)
	addCommands(root, a)
	root.AddCommand(releaseCommands()...)
	return root
}

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// mustExist refuses, as wrong usage, a file that the command line names and that is not there.
func mustExist(name string) error {
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return usagef("%s does not exist", name)
	}
	return nil
}
