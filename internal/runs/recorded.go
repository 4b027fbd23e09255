package runs

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/tree"
)

// LogName is the file, in an attempt's folder, that keeps the command's output.
const LogName = "output.log"

// A Record is what `artifact run` wrote of one attempt.
type Record struct {
	// Dir is the attempt's folder.
	Dir string
	// Segments has one entry, and one more for each time that the run resumed.
	Segments []Segment
}

// A Segment is one launch. End is nil if it never ended.
type Segment struct {
	Start *manifest.Start
	End   *manifest.End
}

// ReadRecord reads the records in an attempt's folder. It returns nil for a
// folder that has none.
func ReadRecord(dir string, has func(string) bool, read func(string) ([]byte, error)) (*Record, error) {
	decode := func(name, schema string, v any) error {
		data, err := read(name)
		if err != nil {
			return err
		}
		return manifest.Decode(name, data, schema, v)
	}
	var segments []Segment
	for n := 1; has(path.Join(dir, manifest.StartName(n))); n++ {
		s := Segment{Start: new(manifest.Start)}
		if err := decode(path.Join(dir, manifest.StartName(n)), "run-start", s.Start); err != nil {
			return nil, err
		}
		if end := path.Join(dir, manifest.EndName(n)); has(end) {
			s.End = new(manifest.End)
			if err := decode(end, "run-end", s.End); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(append(s.folders(), s.Start.Cwd), outside) {
			return nil, finding.New("schema-invalid", path.Join(dir, manifest.StartName(n)), "names a folder outside the project")
		}
		segments = append(segments, s)
	}
	if segments == nil {
		return nil, nil
	}
	return &Record{Dir: dir, Segments: segments}, nil
}

func outside(name string) bool { return name != "" && !project.Inside(name) }

// First is the record of the first launch, which gives the run its inputs.
func (rec *Record) First() *manifest.Start { return rec.Segments[0].Start }

// Last is the end of the last segment, or nil.
func (rec *Record) Last() *manifest.End { return rec.Segments[len(rec.Segments)-1].End }

// Out is the folder that the command wrote.
func (rec *Record) Out() string {
	if end := rec.Last(); end != nil {
		return path.Clean(cmp.Or(end.Out, rec.Dir))
	}
	return path.Clean(cmp.Or(rec.First().Out, rec.Dir))
}

// Outputs returns what the run had written when it last ended.
func (rec *Record) Outputs() manifest.Digests {
	if end := rec.Last(); end != nil {
		return end.Outputs
	}
	return nil
}

// recorded returns the runs that `artifact run` made.
func (l *Ledger) recorded(w *World) []*Run {
	type attempt struct {
		dir    string
		record *Record
		err    error
	}
	var attempts []*attempt
	for _, m := range w.Files.Glob(glob.New(project.RunsDir + "/*/")) {
		attempts = append(attempts, &attempt{dir: m.Path})
	}
	each(attempts, func(a *attempt) { a.record, a.err = ReadRecord(a.dir, w.Files.Has, w.Files.Read) })
	var runs []*Run
	for _, a := range attempts {
		switch {
		case a.err != nil:
			fault := Fault("record-invalid", a.dir, a.err)
			if fault.Code == "schema-invalid" { // whose own remedy is for a reviewer
				fault = fault.Remedied("Restore the run's folder from a backup, or remove it.")
			}
			l.noteUnread(fault)
		case a.record == nil:
			l.noteUnread(finding.New("record-invalid", a.dir, "has no start record"))
		default:
			runs = append(runs, sweep(w, a.record)...)
		}
	}
	shareFolders(w, runs)
	return runs
}

func newRecorded(w *World, rec *Record) *Run {
	start := rec.First()
	r := &Run{Dir: rec.Out(), Record: rec, Reading: w.Project.Record.Reading, Started: start.Time}
	r.Path, r.Attempt, r.Kind, r.Recorded = r.Dir, start.Attempt, start.Kind, true
	if path.Base(rec.Dir) != start.Attempt {
		r.Attempt, r.Uncounted, r.Of = runid.Attempt(rec.Dir), manifest.Duplicate, start.Attempt
	}
	for _, s := range rec.Segments {
		if s.End != nil {
			r.Seconds += s.End.Seconds
			r.GPUHours += s.End.GPUHours
		}
	}
	return r
}

// shareFolders gives each file to the last attempt that wrote it. A file that
// no record names goes to the last attempt that used its folder.
func shareFolders(w *World, runs []*Run) {
	byTime := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.Uncounted != "" })
	slices.SortStableFunc(byTime, func(a, b *Run) int { return a.Started.Compare(b.Started) })
	owner, latest := map[string]*Run{}, map[string]*Run{}
	for _, r := range byTime {
		latest[r.Dir] = r
		for name, wrote := range r.Record.Outputs() {
			before := owner[name]
			if before != nil && before.Record.Outputs()[name] != wrote {
				before.Uncounted, before.Of = manifest.Overwritten, r.Attempt
			}
			if before == nil || before.Uncounted != "" {
				owner[name] = r
			}
		}
	}
	for name, r := range owner {
		// An attempt that never ended has no list of what it wrote over.
		if last := latest[r.Dir]; last != r && last.Record.Last() == nil && w.digest(name) != r.Record.Outputs()[name].String() {
			r.Uncounted, r.Of = manifest.Overwritten, last.Attempt
		}
	}
	for _, r := range runs {
		own := map[string]tree.Entry{}
		for _, e := range w.Files.Listing.Under(r.Record.Dir) {
			own[e.Path] = e
		}
		for name, wrote := range r.Record.Outputs() {
			if e, ok := w.Files.Listing.Find(name); ok && (owner[name] == r && r.Uncounted == "" || w.digest(name) == wrote.String()) {
				own[name] = e
			}
		}
		if latest[r.Dir] == r && r.Dir != "." {
			for _, e := range w.Files.Listing.Under(r.Dir) {
				if o := owner[e.Path]; o == nil || o.Uncounted != "" {
					own[e.Path] = e
				}
			}
		}
		r.Files = slices.Collect(maps.Values(own))
		r.Files.Sort()
	}
}

// digest returns the digest of a file, or "" if it is not there.
func (w *World) digest(name string) string {
	e, ok := w.Files.Listing.Find(name)
	if !ok {
		e, _ = w.Unpacked.Find(name)
	}
	return e.Digest.String()
}

// weights are the endings of files that authors delete to save space.
var weights = []string{".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".h5", ".keras", ".msgpack", ".onnx", ".gguf"}

// checkOutputs holds the run's files against what its record says that it wrote.
func (r *Run) checkOutputs(w *World) {
	if r.Uncounted != "" {
		return
	}
	omitted := glob.NewSet(w.Project.Omit...)
	outputs := r.Record.Outputs()
	for _, e := range outputs.Listing() {
		switch now := w.digest(e.Path); {
		case now == e.Digest.String():
		case now != "":
			r.Findings = append(r.Findings, finding.New("log-edited", e.Path, "is not what the run wrote: it was changed afterwards"))
		case omitted.Covers(e.Path, false) || w.Disposable(e.Path):
		default:
			r.Findings = append(r.Findings, finding.New("log-missing", e.Path, "was written by the run, and is gone"))
		}
	}
	for _, e := range r.Files {
		if _, wrote := outputs[e.Path]; !wrote && outputs != nil && !glob.Within(e.Path, path.Join(r.Record.Dir, manifest.RecordDir)) {
			code := "log-added"
			if slices.ContainsFunc(r.Metrics, func(s metrics.Source) bool { return s.Path == e.Path }) {
				code = "log-edited"
			}
			r.Findings = append(r.Findings, finding.New(code, e.Path, "lies in a recorded run's folder, and the run did not write it"))
		}
	}
}

// Disposable reports whether a file that a run wrote may be deleted later: it is a checkpoint.
func (w *World) Disposable(name string) bool {
	return slices.Contains(weights, strings.ToLower(path.Ext(name))) ||
		slices.ContainsFunc(w.Project.Checkpoints, func(c *project.Checkpoints) bool { return glob.New(c.Glob).Covers(name, false) })
}
