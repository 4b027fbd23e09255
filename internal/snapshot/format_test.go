package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

func sample(t testing.TB) []byte {
	sum := sumOf(nil)
	f := &File{
		Format: manifest.Format, Project: map[string]Sum{"expect": sum}, Source: sum, Exact: map[string]Sum{}, Reports: []Report{},
		Runs: []Run{{
			Path: "runs/a", Attempt: "1", ID: tree.Sum(nil), Kind: manifest.Research, Status: manifest.Finished, Values: map[string]string{"layers": "[64, 64]"},
			Bases: []manifest.Basis{"captured", "captured", "captured", "captured", "captured", "unknown"}}},
		Files:  []*Place{{Path: "t.csv", Kind: kindOutput, Text: "a, <b>\n  }\n", Required: map[string]Sum{".": sum}}},
		Claims: []*result.Claim{}, Findings: []finding.Finding{},
	}
	data, err := f.encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestSealSurvivesLayoutOnly(t *testing.T) {
	data := sample(t)
	var indented bytes.Buffer
	if err := json.Indent(&indented, data, "", "\t"); err != nil {
		t.Fatal(err)
	}
	for text, edited := range map[string]bool{
		string(data): false, indented.String(): false,
		"\ufeff" + string(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))): false,
		string(bytes.Replace(data, []byte("unknown"), []byte("captured"), 1)):   true,
	} {
		if f, err := parse([]byte(text)); err != nil || f.edited != edited {
			t.Errorf("%v, for %s", err, text)
		}
	}
}

// The library's spelling of these values has changed between releases of Go, and the seal must not.
func TestSealSpellsValuesAsDocumented(t *testing.T) {
	const text = `{"seal": "0", "é": [1.0, 1e20, 1e21, 0.000001, 1e-7, -0.0, 9007199254740993], "b": "<>&\/é\u2028\u2029\u0008\u000c\n\r\t\u001F\"\\", "B": null}`
	const want = `{"B":null,"b":"\u003c\u003e\u0026/é\u2028\u2029\b\f\n\r\t\u001f\"\\","é":[1,100000000000000000000,1e+21,0.000001,1e-7,-0,9007199254740992]}`
	if got, err := sealOf([]byte(text)); err != nil || got != sumOf([]byte(want)) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestListsFillGrids(t *testing.T) {
	f, err := parse(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	spec, err := project.Parse([]byte("expect: {layers: [[64, 64], [32]]}"))
	if err != nil {
		t.Fatal(err)
	}
	if cells := runs.FromEntries(spec, []runs.Entry{f.Runs[0].Entry}).Grids[0].Cells; cells[0].Missing() != 0 || cells[1].Missing() != 1 {
		t.Errorf("missing %d and %d, want 0 and 1", cells[0].Missing(), cells[1].Missing())
	}
}

func TestManyFilesShareASum(t *testing.T) {
	var files []file
	for i := range 1000 {
		files = append(files, file{tree.Entry{Path: fmt.Sprintf("data/%04d.png", i)}, tree.Sum([]byte{byte(i)})})
	}
	p := &Place{Path: "data"}
	p.fill(files, func(f file) class { return map[bool]class{true: required, false: optional}[f.Path == "data/0000.png"] })
	if len(p.Required) != 1 || p.Required["0000.png"] == "" || len(p.Optional) != 1 || p.Optional["**/*.png"] == "" {
		t.Errorf("%+v", p)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	spec, err := project.Parse([]byte("expect: {layers: [1, 2], seed: {count: 2}}"))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse(data)
		if err != nil {
			return
		}
		for _, r := range file.Runs {
			if l := runs.FromEntries(spec, []runs.Entry{r.Entry}); l.Grids[0].Cells[0].Missing() == 0 {
				t.Error("one run filled a cell of two")
			}
		}
	})
}
