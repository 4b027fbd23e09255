package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

// layers returns the first column of the table of packages in docs/architecture.md, from the top down.
func layers() (rows [][]string) {
	_, table, _ := strings.Cut(string(testenv.Must(os.ReadFile("../../docs/architecture.md"))), "| Packages |")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines(table) {
		if names, ok := strings.CutPrefix(line, "| `"); ok {
			names, _, _ = strings.Cut(names, "|")
			rows = append(rows, strings.Fields(strings.ReplaceAll(names, "`", "")))
		}
	}
	return rows
}

// Each package imports only from rows below its own.
func TestLayers(t *testing.T) {
	const module = "github.com/artifact/artifact/"
	layers := layers()
	row := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"internal/"), "/")
		if !strings.HasPrefix(path, module+"internal/") {
			name = strings.TrimPrefix(path, module)
		}
		i := slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, name) })
		if i < 0 {
			t.Errorf("%s is in no layer", name)
		}
		return i
	}
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", module+"cmd/...", module+"internal/...", module+"schemas").Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			if strings.HasPrefix(imported, module) && row(imported) <= row(fields[0]) {
				t.Errorf("%s imports %s, which is not below it", fields[0], imported)
			}
			if strings.Contains(imported, "spf13/cobra") && fields[0] != module+"cmd/artifact" {
				t.Errorf("%s imports cobra", fields[0])
			}
		}
	}
}
