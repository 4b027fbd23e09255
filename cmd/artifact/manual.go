//go:build manual

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// releaseCommands returns the command that writes what a release ships beside
// the program. The build tag keeps its Markdown renderer out of that program.
func releaseCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: "manual DIR", Short: "Write man pages and completions", Hidden: true, Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return writeManual(cmd.Root(), args[0]) },
	}}
}

func writeManual(root *cobra.Command, dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	err := errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "artifact.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_artifact")),
		root.GenFishCompletionFile(filepath.Join(completions, "artifact.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, "artifact.ps1")),
	)
	asMarkdown(root)
	return errors.Join(err, doc.GenManTree(root, &doc.GenManHeader{Source: "artifact " + root.Version, Manual: "artifact manual"}, man))
}

// asMarkdown rewrites help, which is plain text, for a generator that reads it as Markdown.
func asMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`).Replace
	lines := strings.Split(cmd.Long, "\n")
	for i, line := range lines {
		switch indented := strings.HasPrefix(line, "  "); {
		case !indented:
			lines[i] = escape(line)
		case i > 0 && !strings.HasPrefix(lines[i-1], "  ") && !strings.HasPrefix(lines[i-1], "\n  "):
			lines[i] = "\n  " + line
		default:
			lines[i] = "  " + line
		}
	}
	cmd.Long, cmd.DisableAutoGenTag = strings.Join(lines, "\n"), true
	for _, sub := range cmd.Commands() {
		asMarkdown(sub)
	}
}
