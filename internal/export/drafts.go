package export

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
)

//go:embed *.tex
var templates embed.FS

// facts are plain sentences on what the artifact shows. Each is empty where it shows nothing.
type facts struct {
	Title, ID, Level, Runs, Inputs, Reports, Data, Software, Hardware, Compute, Claims, Size, Verify string
	// Runnable says that R2 is supported, and Configs that R1 is.
	Runnable, Configs bool
	// Timed says that every run recorded its time, and Licensed that every data set has a licence.
	Timed, Licensed bool
	// Placed says that every counted run recorded its hardware.
	Placed bool
	// Tested says that there are claims, and that each has an interval.
	Tested bool
}

func draft(name string) func(*Subject) ([]byte, error) {
	return func(s *Subject) ([]byte, error) {
		t, err := template.New(name+".tex").Delims("<<", ">>").Funcs(template.FuncMap{"tex": text.LaTeX}).ParseFS(templates, name+".tex")
		if err != nil {
			return nil, err
		}
		var b bytes.Buffer
		err = t.Execute(&b, s.facts())
		return b.Bytes(), err
	}
}

func reproducibility(s *Subject) ([]byte, error) {
	f := s.facts()
	paragraph := sentences("The code, configs, logs and tables of this paper are packed as the artifact "+f.ID+".",
		f.Level, f.Runs, f.Inputs, f.Reports, f.Data, f.Claims, f.Compute, "To check it, run: "+f.Verify)
	if s.Plain {
		return []byte(text.Printable(paragraph) + "\n"), nil
	}
	return []byte(`\paragraph{Reproducibility statement.}` + "\n" + text.LaTeX(paragraph) + "\n"), nil
}

func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

func (s *Subject) facts() facts {
	supported := s.Result.Level.Supported
	f := facts{
		Title: s.title(), ID: s.ID.String(), Level: s.levelSentence(), Runs: s.runsSentence(), Inputs: s.inputsSentence(),
		Reports: s.reportsSentence(), Size: humanize.Bytes(uint64(s.Result.Files.Bytes)),
		Runnable: !supported.Below(rlevel.R2), Configs: !supported.Below(rlevel.R1),
		Verify: "artifact verify paper.zip" + map[rlevel.Level]string{rlevel.R1: " --rebuild", rlevel.R2: " --smoke", rlevel.R3: " --rerun 3"}[rlevel.Min(supported, rlevel.R3)],
	}
	f.Data, f.Licensed = s.dataSentences()
	f.Compute, f.Timed = s.computeSentence()
	f.Software, f.Hardware, f.Placed = s.environmentSentences()
	f.Tested = len(s.Result.Claims) > 0
	for _, c := range s.Result.Claims {
		f.Tested = f.Tested && c.Low != nil
		f.Claims = sentences(f.Claims, fmt.Sprintf("Claim %s is recomputed from the logs: %s.", c.Name, strings.TrimSuffix(c.Summary, ".")))
	}
	return f
}

func (s *Subject) levelSentence() string {
	level := s.Result.Level.Supported
	if !level.Valid() {
		return "It reaches none of the levels R0 to R5."
	}
	return fmt.Sprintf("It supports level %s (%s) on a scale from R0 to R5.", level, strings.ToLower(level.Meaning()))
}

func (s *Subject) runsSentence() string {
	ledger := s.Result.Runs
	sentence := "It holds " + text.Count(ledger.Counted, "counted run")
	if ledger.Expected > 0 {
		sentence += fmt.Sprintf(" of %d expected", ledger.Expected)
	}
	for _, reason := range slices.Sorted(maps.Keys(ledger.Excluded)) {
		sentence += fmt.Sprintf("; %d excluded (%s)", ledger.Excluded[reason], reason)
	}
	return sentence + "."
}

// inputsSentence gives each input the weakest basis that any counted run has for it.
func (s *Subject) inputsSentence() (all string) {
	words := []struct {
		basis manifest.Basis
		lead  string
	}{
		{manifest.NoBasis, "Not known for every run"}, {manifest.Declared, "Declared by the authors afterwards"},
		{manifest.Recovered, "Read from the runs' own files"}, {manifest.Captured, "Recorded at launch"},
	}
	said := map[string]bool{}
	for _, w := range words {
		var names []string
		for name := range new(manifest.Inputs).All() {
			if s.Result.Inputs[name][w.basis] > 0 && !said[name] {
				said[name], names = true, append(names, name)
			}
		}
		if names != nil {
			all = sentences(w.lead+": "+strings.Join(names, ", ")+".", all)
		}
	}
	return all
}

func (s *Subject) reportsSentence() (all string) {
	for _, r := range s.Result.Reports {
		var files []string
		for _, out := range r.Outputs {
			files = append(files, out.Path)
		}
		how := "has no command that rebuilds it"
		switch {
		case r.Illustration:
			how = "is an illustration"
		case r.Quoted != "":
			how = "is quoted from " + r.Quoted
		case r.Rebuild.Rebuilt():
			how = "was rebuilt from the logs of " + text.Count(r.Runs, "run")
		case r.Command != "":
			how = "has a command that is to rebuild it from the logs of " + text.Count(r.Runs, "run")
		}
		all = sentences(all, fmt.Sprintf("Report %s (%s) %s.", r.Name, text.Some(files, 3), how))
	}
	return all
}

func (s *Subject) dataSentences() (all string, licensed bool) {
	licensed = len(s.Manifest.Data) > 0
	for _, d := range s.Manifest.Data {
		where := "is not published"
		if d.Packed {
			where = "is included"
		} else if d.URI != "" {
			where = "is referenced at " + d.URI
		}
		all = sentences(all, fmt.Sprintf("Data set %s %s (%s).", d.Name, where, cmp.Or(d.License, "no licence stated")))
		licensed = licensed && d.License != ""
	}
	return all, licensed
}

func (s *Subject) computeSentence() (string, bool) {
	timed := 0
	for _, r := range s.Ledger.Runs {
		if r.Seconds > 0 {
			timed++
		}
	}
	if timed == 0 {
		return "", false
	}
	ledger := s.Result.Runs
	sentence := fmt.Sprintf("Of all %s, counted or not, %d recorded their time: %s in all", text.Count(len(s.Ledger.Runs), "run"), timed,
		time.Duration(ledger.Seconds*float64(time.Second)).Round(time.Second))
	if ledger.GPUHours > 0 {
		sentence += fmt.Sprintf(", and %.1f GPU hours", ledger.GPUHours)
	}
	return sentence + ".", timed == len(s.Ledger.Runs)
}

func (s *Subject) environmentSentences() (software, hardware string, placed bool) {
	programs, machines := map[string]bool{}, map[string]bool{}
	counted := s.Ledger.Counted()
	placed = len(counted) > 0
	for _, r := range counted {
		if r.Record != nil && r.Record.First().Host.CPU != "" {
			machines[r.Record.First().Host.CPU] = true
		} else if r.Environment == nil || len(r.Environment.Accelerators) == 0 {
			placed = false
		}
		if r.Environment == nil {
			continue
		}
		for name, version := range r.Environment.Runtimes {
			programs[name+" "+version] = true
		}
		for model, n := range r.Environment.Accelerators {
			machines[fmt.Sprintf("%d x %s", n, model)] = true
		}
	}
	list := func(lead string, set map[string]bool) string {
		if len(set) == 0 {
			return ""
		}
		return lead + text.Some(slices.Sorted(maps.Keys(set)), 5) + "."
	}
	software = list("The runs used ", programs)
	if len(s.Lock.Environments) > 0 {
		software = sentences(software, "The file environment.lock lists what is known of the packages.")
	}
	if !placed {
		return software, list("Some of the runs were made on ", machines), false
	}
	return software, list("The runs were made on ", machines), true
}
