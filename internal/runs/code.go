package runs

import (
	"path"
	"strings"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/source"
)

// Code is a state of the source. With no commit, Changes is the whole source.
type Code struct {
	source.State
	// Name is what the project file or a log calls it, if it was not recorded.
	Name string
}

// Text is the canonical text of the commit input.
func (c Code) Text() []byte {
	if c.Commit == "" {
		return runid.Tree(c.Changes)
	}
	return runid.Commit(c.State)
}

// RecordedCode returns the state that a start record gives.
func RecordedCode(s *manifest.RecordedSource) Code {
	return Code{Commit: s.Commit, Dirty: s.Dirty, Changes: s.Files.Listing(), Links: s.Links, Executables: s.Executables}
}

func (r *Run) readCode(w *World) {
	if r.Record != nil && r.Record.First().Source != nil {
		r.Code = RecordedCode(r.Record.First().Source)
		r.Inputs.Commit = known(r.Code.Text(), manifest.Captured, "")
		return
	}
	declared := r.Reading.Declare.Commit
	name, basis, from := declared, manifest.Declared, ""
	switch t := r.tracked(); {
	case t.Commit.File != "":
		name, basis, from = t.Commit.Value, manifest.Recovered, path.Join(r.Dir, t.Commit.File)
	case r.logged.commit != "":
		name, basis, from = r.logged.commit, manifest.Recovered, r.logged.file
	case declared == "":
		return
	}
	code, err := w.Resolve(name)
	if err != nil {
		r.fault("commit-unresolved", r.Path, err)
		return
	}
	r.Code, r.Inputs.Commit = code, known(code.Text(), basis, from)
	if declared != "" && declared != name && !strings.HasPrefix(code.Commit, strings.ToLower(declared)) {
		if other, err := w.Resolve(declared); err != nil || other.Commit != code.Commit {
			r.conflict(from, "commit", declared, name)
		}
	}
}
