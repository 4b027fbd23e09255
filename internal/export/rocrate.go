package export

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// crateFolder holds the artifact in a crate, so that it stays one that verifies.
const crateFolder = "artifact"

type entity map[string]any

// A ref points to an entity.
type ref struct {
	ID string `json:"@id"`
}

// A graph is a crate's flat list of entities.
type graph struct {
	*Subject
	// entities holds the text of each, which takes far less room than its map.
	entities [][]byte
	err      error
	parts    []ref
	seen     map[string]bool
	// packed gives each project file's path in the artifact.
	packed map[string]string
}

func crate(ctx context.Context, s *Subject, dir string) error {
	if _, err := s.copyTo(ctx, filepath.Join(dir, crateFolder)); err != nil {
		return err
	}
	g := &graph{Subject: s, seen: map[string]bool{}, packed: map[string]string{}}
	for _, e := range s.Listing {
		if name, ok := s.Store.Facts.Layout.ProjectPath(e.Path); ok {
			g.packed[name] = e.Path
		}
	}
	g.file(manifest.ManifestFile)
	g.file(manifest.LockFile)
	var actions []ref
	for _, r := range s.Ledger.Runs {
		actions = append(actions, g.run(r))
	}
	for _, r := range s.Reports {
		if r.RestsOnRuns() {
			actions = append(actions, g.report(r))
		} else {
			g.files(r.Files)
		}
	}
	for _, d := range s.Manifest.Data {
		g.data(d)
	}
	root := entity{
		"@id": "./", "@type": "Dataset", "name": s.title(), "identifier": s.ID.String(), "datePublished": s.Date.Format(time.DateOnly),
		"description": "The code, configs, logs and reports of a paper. " + s.levelSentence(),
		"license":     cmp.Or(s.License, "No licence is stated for the whole. See the files in artifact/src, and each data set."),
		"hasPart":     g.parts, "mentions": actions,
	}
	descriptor := entity{"@id": "ro-crate-metadata.json", "@type": "CreativeWork", "about": ref{"./"}, "conformsTo": ref{"https://w3id.org/ro/crate/1.2"}}
	graph := bytes.Join(append([][]byte{g.text(descriptor), g.text(root)}, g.entities...), []byte(",\n"))
	data := slices.Concat([]byte(`{"@context": "https://w3id.org/ro/crate/1.2/context", "@graph": [`+"\n"), graph, []byte("\n]}\n"))
	return cmp.Or(g.err, os.WriteFile(filepath.Join(dir, "ro-crate-metadata.json"), data, 0o666))
}

// text gives an entity as one line, without the properties that have no value.
func (g *graph) text(e entity) []byte {
	maps.DeleteFunc(e, func(_ string, value any) bool {
		list, isList := value.([]ref)
		return value == "" || isList && len(list) == 0
	})
	data, err := json.Marshal(e)
	g.err = cmp.Or(g.err, err)
	return data
}

// add puts an entity in the graph once, and returns a reference to it. A part is a file or folder of the crate.
func (g *graph) add(id string, part bool, e entity) ref {
	if !g.seen[id] {
		g.seen[id], e["@id"] = true, id
		g.entities = append(g.entities, g.text(e))
		if part {
			g.parts = append(g.parts, ref{id})
		}
	}
	return ref{id}
}

func crateID(name string) string { return (&url.URL{Path: crateFolder + "/" + name}).EscapedPath() }

func (g *graph) file(name string) ref {
	e, _ := g.Listing.Find(name)
	return g.add(crateID(name), true, entity{"@type": "File", "name": name, "contentSize": strconv.FormatInt(e.Size, 10), "sha256": e.Digest.Encoded()})
}

func (g *graph) files(files tree.Listing) (refs []ref) {
	for _, e := range files {
		refs = append(refs, g.file(g.packed[e.Path]))
	}
	return refs
}

func (g *graph) data(d manifest.Data) ref {
	e := entity{"@type": "Dataset", "name": d.Name, "identifier": d.Digest.String(), "license": d.License, "url": d.URI, "isBasedOn": d.Source}
	id := "#data-" + url.PathEscape(d.Name)
	if d.Packed && !g.seen[id] {
		e["hasPart"] = g.files(g.Files.At(d.Path))
	}
	return g.add(id, false, e)
}

func (g *graph) code(in manifest.Input, commit string) ref {
	if !in.Known() {
		return g.add("#code-unknown", false, entity{"@type": "SoftwareApplication", "name": "Code of an unknown version"})
	}
	return g.add("#code-"+digest.Digest(in.Digest).Encoded(), false, entity{"@type": "SoftwareApplication", "name": g.title() + " code", "version": cmp.Or(commit, in.Digest)})
}

func (g *graph) run(r *runs.Run) ref {
	var inputs []ref
	if r.Inputs.Config.Known() {
		inputs = append(inputs, g.file(manifest.ConfigPath(digest.Digest(r.Inputs.Config.Digest))))
	}
	for _, d := range g.Manifest.Data {
		if used := r.Data[d.Name]; used != "" && used == d.Digest {
			inputs = append(inputs, g.data(d))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		inputs = append(inputs, g.add("#"+url.PathEscape(name+"="+r.Labels[name]), false, entity{"@type": "PropertyValue", "name": name, "value": r.Labels[name]}))
	}
	e := entity{
		"@type": "CreateAction", "name": "Run " + r.Path, "identifier": r.ID.String(), "description": r.Command,
		"instrument": g.code(r.Inputs.Commit, r.Code.Commit), "object": inputs, "result": g.files(r.Files),
	}
	if !r.Counted {
		e["disambiguatingDescription"] = fmt.Sprintf("Not counted: %s %s", r.Uncounted, r.Reason)
	}
	// Of a run that nothing shows to have finished, no status is given.
	switch r.Status {
	case manifest.Finished:
		e["actionStatus"] = ref{"http://schema.org/CompletedActionStatus"}
	case manifest.Failed, manifest.Incomplete:
		e["actionStatus"], e["error"] = ref{"http://schema.org/FailedActionStatus"}, r.Status
	}
	if !r.Started.IsZero() {
		e["startTime"] = r.Started.UTC().Format(time.RFC3339)
	}
	if r.Record != nil && r.Record.Last() != nil {
		e["endTime"] = r.Record.Last().Time.UTC().Format(time.RFC3339)
	}
	return g.add("#run-"+r.Attempt, false, e)
}

func (g *graph) report(r *survey.Report) ref {
	var logs tree.Listing
	for _, run := range r.Rests {
		for _, source := range run.Metrics {
			logs = append(logs, g.Files.At(source.Path)...)
		}
	}
	tool := g.add("#code-packed", false, entity{"@type": "SoftwareApplication", "name": g.title() + " code, as packed", "version": g.ID.String()})
	return g.add("#report-"+url.PathEscape(r.Name), false, entity{
		"@type": "CreateAction", "name": "Report " + r.Name, "description": r.Run,
		"instrument": tool, "object": g.files(slices.Compact(logs)), "result": g.files(r.Files),
	})
}
