package main

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/safefile"
)

// alsoFlag adds --also, by which one check gives its result in several formats.
func (a *app) alsoFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.also, "also", nil, "write the result to a new file too, as `FORMAT=FILE`; may be repeated")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		seen := map[string]bool{}
		for _, spec := range a.also {
			format, name, _ := strings.Cut(spec, "=")
			if name == "" || !slices.Contains(render.Formats, strings.ToLower(format)) {
				return usagef("--also takes FORMAT=FILE, where FORMAT is one of %s", strings.Join(render.Formats, ", "))
			}
			name, err := outputPath(name)
			if err != nil {
				return err
			}
			if _, err := os.Lstat(name); err == nil || seen[name] {
				return usagef("--also %s: that file is taken; remove it, or choose another name", spec)
			}
			seen[name] = true
		}
		return nil
	}
}

func (a *app) writeAlso(r *result.Result, folder string) error {
	for _, spec := range a.also {
		format, name, _ := strings.Cut(spec, "=")
		var b bytes.Buffer
		if err := render.Result(&b, r, strings.ToLower(format), render.Style{Folder: folder}); err != nil {
			return err
		}
		if _, err := os.Lstat(name); err == nil { // it may be the command's own output
			return &fs.PathError{Op: "write", Path: name, Err: fs.ErrExist}
		}
		if err := safefile.Write(name, b.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}
