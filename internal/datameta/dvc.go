package datameta

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A dvcStage is a whole .dvc file, or one stage of dvc.lock.
type dvcStage struct {
	Wdir       string
	Deps, Outs []dvcItem
	Meta       any
}

type dvcItem struct {
	Path string
	Meta any
	Repo struct{ URL string }
}

func dvc(file string, data []byte) ([]Entry, error) {
	var doc struct {
		dvcStage `yaml:",inline"`
		Schema   string
		Stages   map[string]dvcStage
	}
	err := yaml.Unmarshal(data, &doc)
	if err == nil && doc.Outs == nil && doc.Schema == "" && doc.Stages == nil {
		err = yaml.Unmarshal(data, &doc.Stages) // before DVC 2, the stages stood at the top
	}
	switch {
	case err != nil:
		return nil, invalid(file, "is not a valid DVC file: %s", strings.Join(strings.Fields(err.Error()), " "))
	case doc.Outs != nil:
		return tracked(file, doc.dvcStage), nil
	}
	return pipelineInputs(file, doc.Stages), nil
}

// tracked reads a .dvc file. An import has its source as its one dependency,
// and meta is where DVC lets people write what they like.
func tracked(file string, stage dvcStage) []Entry {
	var entries []Entry
	for _, out := range stage.Outs {
		if out.Path == "" {
			continue
		}
		meta := func(keys ...string) string { return cmp.Or(field(out.Meta, keys...), field(stage.Meta, keys...)) }
		e := Entry{
			Name: stem(out.Path), Path: local(file, stage.Wdir, out.Path), File: file,
			Source:  cmp.Or(source(meta("source", "url")), source(out.Path)),
			License: license(meta("license", "licence")),
		}
		if len(stage.Deps) == 1 {
			dep := stage.Deps[0]
			e.Source = cmp.Or(source(dep.Repo.URL), source(dep.Path), e.Source)
		}
		entries = append(entries, e)
	}
	return entries
}

// pipelineInputs returns what the stages of dvc.lock read and none of them
// writes, less code and settings, and what a stage downloads from one URL.
func pipelineInputs(file string, stages map[string]dvcStage) []Entry {
	made := map[string]bool{}
	for _, stage := range stages {
		for _, out := range stage.Outs {
			made[path.Clean(out.Path)] = true
		}
	}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(stages)) {
		stage := stages[name]
		deps := slices.DeleteFunc(stage.Deps, func(dep dvcItem) bool { return dep.Path == "" || isCode(dep.Path) })
		if len(deps) == 1 && len(stage.Outs) == 1 && source(deps[0].Path) != "" {
			entries = append(entries, tracked(file, dvcStage{Deps: deps, Outs: stage.Outs})...)
			continue
		}
		for _, dep := range deps {
			e := Entry{Name: stem(dep.Path), Path: local(file, dep.Path), Source: source(dep.Path), File: file}
			if e.Source != "" {
				e.Name = stem(e.Source)
			}
			if !within(made, dep.Path) && (e.Path != "" || e.Source != "") {
				entries = append(entries, e)
			}
			made[path.Clean(dep.Path)] = true
		}
	}
	return entries
}

// within reports whether name, or a folder above it, is in the set.
func within(set map[string]bool, name string) bool {
	for name = path.Clean(name); name != path.Dir(name); name = path.Dir(name) {
		if set[name] {
			return true
		}
	}
	return false
}

func isCode(name string) bool {
	name = strings.ToLower(path.Base(name))
	return slices.Contains(strings.Fields(".py .r .rmd .jl .sh .ipynb .yaml .yml .toml .cfg .lock .c .cpp .go .sql"), path.Ext(name)) ||
		slices.Contains(strings.Fields("src scripts conf configs requirements.txt dockerfile makefile"), name)
}
