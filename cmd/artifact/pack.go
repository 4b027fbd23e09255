package main

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/anonymous"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/render"
)

func packCommand(a *app) *cobra.Command {
	var o pack.Options
	var out string
	var noRebuild, blind bool
	cmd := &cobra.Command{
		Use:   "pack -o OUT",
		Short: "Check the project, rebuild its tables, and write the artifact",
		Long: `Check the project, rebuild its tables from the counted runs, and write OUT: a ZIP if it ends in .zip, else a folder.
Unless all holds, nothing is written. The same files always give the same ID and the same ZIP.`,
		Example: "  artifact pack -o paper.zip\n  artifact pack -o submission.zip --anonymous --max-size 100MB",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := projectDir()
			if err != nil {
				return err
			}
			if slices.Contains([]string{".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"}, strings.ToLower(filepath.Ext(out))) {
				return usagef("%s would be a folder: pack writes a ZIP or a folder, and no other archive; end the name in .zip", out)
			}
			if o.Out, err = outputPath(out); err != nil {
				return err
			}
			o.Rebuild = !noRebuild
			write := pack.Pack
			if blind {
				write = anonymous.Pack
			}
			r, err := write(cmd.Context(), dir, o)
			if err == nil && r.OK {
				defer progress.Say(cmd.Context(), "Wrote %s", out)
			} else if err == nil {
				defer progress.Say(cmd.Context(), "Nothing was written.")
			}
			return a.report(cmd, r, err)
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", "", "write the artifact to `OUT`")
	_ = cmd.MarkFlagRequired("output")
	cmd.Flags().BoolVar(&noRebuild, "no-rebuild", false, "do not run the reports' commands")
	cmd.Flags().BoolVar(&blind, "anonymous", false, "pack a copy in which known identifiers are replaced, for double-blind review")
	cmd.Flags().Var((*byteSize)(&o.MaxSize), "max-size", "refuse to write more than `SIZE`, such as 100MB or 2GiB")
	requireFlag(cmd, &o.Require, "supported")
	sandboxFlags(cmd, &o.ExecOptions)
	a.formatFlag(cmd, render.Formats...)
	return cmd
}

// A byteSize is a flag that takes decimal and binary units.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

func (b *byteSize) String() string { return strconv.FormatInt(int64(*b), 10) }

func (b *byteSize) Set(s string) error {
	n, err := humanize.ParseBytes(s)
	// A comma may be a decimal point or may part thousands.
	if err != nil || n == 0 || n > math.MaxInt64 || strings.Contains(s, ",") {
		return errors.New("write a size such as 100MB, 1.5GB or 2GiB")
	}
	*b = byteSize(n)
	return nil
}
