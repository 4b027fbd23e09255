// Command artifact makes a research paper's results checkable.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/sandbox"
)

// version is set by release builds.
var version string

// ballast is never touched, so it takes no memory. It keeps the collector from running all the time on a small heap.
var ballast []byte //nolint:unused // only its size matters

// delayCollection puts off the first collection, which the ballast would start at once, until the heap has 48 MiB.
func delayCollection() {
	usual := debug.SetGCPercent(1200)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	ballast = make([]byte, 12<<20)
}

func main() {
	sandbox.Init()
	delayCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the clean-up
	a := &app{releaseSignals: func() { signal.Reset(os.Interrupt, syscall.SIGTERM) }}
	cmd, err := rootCommand(a).ExecuteContextC(progress.To(ctx, os.Stderr, term.IsTerminal(int(os.Stderr.Fd()))))
	if err != nil && !a.started {
		err = usageError{fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath())} //nolint:staticcheck // a sentence for a person
	}
	os.Exit(exit(ctx, err))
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
