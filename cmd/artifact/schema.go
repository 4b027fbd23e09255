package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/schemas"
)

// schemaOf gives the schema of each file that may be named in its place.
var schemaOf = map[string]string{
	project.FileName: "project", manifest.ManifestFile: "manifest", manifest.LockFile: "environment",
	manifest.IndexFile: "checkpoints", "INDEX.json": "checkpoints",
}

func schemaCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:       "schema [NAME]",
		Short:     "Print a JSON schema, or list them",
		Long:      "Print the JSON schema of artifact.yaml (project), of a result, or of one of the format's files. With no NAME, list them.",
		Example:   "  artifact schema project > artifact.schema.json",
		Args:      arguments(0, 1),
		ValidArgs: schemas.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			out := cmd.OutOrStdout()
			if len(args) == 0 && a.json() {
				return render.JSON(out, schemas.Names())
			} else if len(args) == 0 {
				_, err := fmt.Fprintln(out, strings.Join(schemas.Names(), "\n"))
				return err
			}
			name := args[0]
			if known, ok := schemaOf[name]; ok {
				name = known
			}
			if !slices.Contains(schemas.Names(), name) {
				return usagef("no schema is named %q; %s", name, text.Suggest(name, schemas.Names()))
			}
			schema, err := schemas.Text(name)
			if err == nil {
				_, err = out.Write(schema)
			}
			return err
		},
	}
	a.formatFlag(cmd)
	return cmd
}
