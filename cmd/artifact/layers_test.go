package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down. Each imports only from rows below its own.
var layers = []string{
	"cmd/artifact schemagen testenv",
	"anonymous snapshot",
	"pack adopt record export explain",
	"render",
	"verify",
	"rebuild analysis attest refs",
	"survey",
	"runs disk redact",
	"project machine runid result tracker bundle remote install slurm secrets scores",
	"lock source metrics compare",
	"manifest",
	"tree config sheet sandbox datameta recode progress",
	"finding",
	"schemas ahead glob jsonscan rlevel safefile shani stats text wrap",
}

func TestLayers(t *testing.T) {
	const module = "github.com/artifact/artifact/"
	row := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, module+"internal/"), "/")
		if !strings.HasPrefix(path, module+"internal/") {
			name = strings.TrimPrefix(path, module)
		}
		i := slices.IndexFunc(layers, func(l string) bool { return slices.Contains(strings.Fields(l), name) })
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
