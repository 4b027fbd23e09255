package survey

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/tree"
)

// Derived returns the generated files that follow from the author's files and
// the facts, by their paths in the artifact. They are part of the format.
func (s *Survey) Derived() (map[string][]byte, error) {
	files, err := s.besideManifest()
	if err == nil {
		files[manifest.ManifestFile], err = s.manifestText()
	}
	return files, err
}

// besideManifest completes the manifest, and returns the other derived files.
func (s *Survey) besideManifest() (files map[string][]byte, err error) {
	s.Manifest.Facts = s.facts()
	files = map[string][]byte{}
	for name, value := range map[string]any{manifest.LockFile: s.Lock, manifest.IndexFile: s.Index} {
		if files[name], err = manifest.Encode(value); err != nil {
			return nil, err
		}
	}
	for _, r := range s.Ledger.Runs {
		if r.ConfigText != nil {
			files[manifest.ConfigPath(digest.Digest(r.Inputs.Config.Digest))] = r.ConfigText
		}
	}
	for d, listing := range s.listings {
		files[manifest.ListingPath(d)] = listing.Bytes()
	}
	for name, from := range map[string]string{manifest.ModelCardFile: s.ModelCard(), manifest.DockerFile: manifest.DockerFile} {
		if s.Files.Has(from) {
			if files[name], err = s.Files.Read(from); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// IsModelCard reports whether a project path is where a model card goes by default.
func IsModelCard(name string) bool {
	return slices.Contains([]string{"model_card.md", "model-card.md", "modelcard.md"}, strings.ToLower(name))
}

// IsReadme reports whether a project path is the author's README.
func IsReadme(name string) bool {
	return strings.EqualFold(strings.TrimSuffix(name, path.Ext(name)), "README")
}

// ModelCard returns the project path of the model card, or "".
func (s *Survey) ModelCard() string { return cmp.Or(s.Project.ModelCard, s.first(IsModelCard)) }

// Readme returns the project path of the author's README, or "".
func (s *Survey) Readme() string { return s.first(IsReadme) }

func (s *Survey) first(is func(string) bool) string {
	for _, e := range s.Files.Listing {
		if !strings.Contains(e.Path, "/") && is(e.Path) {
			return e.Path
		}
	}
	return ""
}

// prose are the generated files that are written for people, and that any release may word differently.
var prose = []string{manifest.ReadmeFile, manifest.ReproduceFile, manifest.ReportPageFile}

// compareDerived holds an artifact's generated files against those that its other files give.
func (s *Survey) compareDerived(all *project.Files) error {
	derived, err := s.besideManifest()
	if err == nil {
		err = s.compareManifest(all)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		switch e, ok := s.Listing.Find(name); {
		case !ok:
			s.note(finding.New("manifest-mismatch", name, "follows from the artifact's other files, and is not there"))
		case e.Digest != tree.Sum(derived[name]):
			packed, err := all.Read(name)
			if err != nil {
				return err
			}
			s.note(mismatch(name, packed, derived[name]))
		}
	}
	for _, e := range s.Listing {
		_, authors := s.Store.Facts.Layout.ProjectPath(e.Path)
		if _, ok := derived[e.Path]; !ok && e.Path != manifest.ManifestFile && !authors && !slices.Contains(prose, e.Path) && !glob.Within(e.Path, manifest.ProvenanceDir) {
			s.note(finding.New("manifest-mismatch", e.Path, "is listed, and nothing in the artifact gives rise to it"))
		}
	}
	s.checkProvenance()
	return nil
}

func mismatch(name string, packed, derived []byte) finding.Finding {
	return finding.New("manifest-mismatch", name, "does not follow from the artifact's other files%s", difference(packed, derived))
}

// difference words the first place where two JSON texts disagree.
func difference(packed, derived []byte) string {
	a, errA := config.ParseJSON(packed)
	b, errB := config.ParseJSON(derived)
	if errA != nil || errB != nil {
		return ""
	}
	at := ""
	for {
		changes := config.Diff(a, b)
		if len(changes) == 0 {
			return ""
		}
		c := changes[0]
		at = strings.Trim(at+"."+c.Key, ".")
		listA, okA := c.A.([]any)
		listB, okB := c.B.([]any)
		if !okA || !okB {
			return ": " + at + " is " + brief(c.A, c.InA) + ", and they give " + brief(c.B, c.InB)
		}
		if len(listA) != len(listB) {
			return ": " + at + " has " + config.Text(len(listA)) + " entries, and they give " + config.Text(len(listB))
		}
		i := 0
		for len(config.Diff(listA[i], listB[i])) == 0 {
			i++
		}
		a, b = listA[i], listB[i]
		label, ok := config.Get(b, "path")
		if !ok {
			label = i
		}
		at += "[" + config.Text(label) + "]"
		if from, ok := config.Get(b, "inputs.config.from"); ok && !config.Same(field(a, "inputs.config"), field(b, "inputs.config")) {
			return ": the config of " + config.Text(label) + " is not that in " + config.Text(from)
		}
	}
}

func field(v any, key string) any { value, _ := config.Get(v, key); return value }

func brief(v any, present bool) string {
	if !present {
		return "nothing"
	}
	runes := []rune(config.Text(v))
	if len(runes) > 40 {
		return string(runes[:40]) + "…"
	}
	return string(runes)
}
