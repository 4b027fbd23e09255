// Package metrics reads the numbers that a run logged, as specified in
// docs/metrics.md.
//
// [Scan] streams the records of one file. [Load] and [Last] gather a run's
// metrics from its files, and a [Loader] does so for many runs that share a
// file. [Keep], [Perturb] and [RewriteEvents] write changed copies.
//
// A fault in a file is a [finding.Finding] with the code metrics-invalid.
package metrics

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/ahead"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/jsonscan"
	"github.com/artifact/artifact/internal/sheet"
)

// A Source says where a run's metrics are.
type Source struct {
	Path string `json:"path"`
	// Extract maps a metric to a regular expression with one group. With it,
	// the file is read as text.
	Extract map[string]string `json:"extract,omitempty"`
	Split   *Split            `json:"split,omitempty"`
	// Part says which run of the file is meant.
	Part map[string]string `json:"part,omitempty"`
}

// A Split says how one file divides into runs.
type Split struct {
	// Columns are the columns or record keys whose values name a run.
	Columns []string `json:"columns,omitempty"`
	// Pattern matches the first line of each run in a text file. Its named
	// groups name the run; with none, the key "part" counts from 1.
	Pattern string `json:"pattern,omitempty"`
}

// A Record is what was logged together: a row, a line or a step.
type Record struct {
	// Values holds the numbers by dotted key. A null is NaN.
	Values map[string]float64
	// Text holds every value as written, numbers included. Event files have none.
	Text map[string]string
	// Cut marks a last record that was cut short. It has no values.
	Cut bool
}

// Scan calls each for every record of the source, in order.
func Scan(src Source, r io.Reader, each func(Record) error) error {
	parts := newPartIndex(src)
	return scan(src, r, func(rec *record) error {
		if !rec.cut && src.Part != nil && parts.key(rec.part) != parts.wanted {
			return nil
		}
		out := Record{Cut: rec.cut, Values: map[string]float64{}, Text: map[string]string{}}
		for i := range rec.fields {
			f := rec.field(i)
			if f.number {
				out.Values[f.name] = f.value
			}
			if f.text != "" {
				out.Text[f.name] = f.text
			}
		}
		if len(rec.fields) == 0 && !rec.cut {
			return nil
		}
		return each(out)
	})
}

// A record is valid only until the function that was given it returns.
type record struct {
	line int
	// fields have their names and text. For their numbers, call [record.field].
	fields []field
	// read works out a field's number. It is nil if the fields come with theirs.
	read func(*field)
	// part names the run that the record belongs to, if the file is split.
	part map[string]string
	cut  bool
}

// add returns a new field, in which the caller sets all that read needs.
func (r *record) add() *field {
	if len(r.fields) == cap(r.fields) {
		r.fields = slices.Grow(r.fields, 8)
	}
	r.fields = r.fields[:len(r.fields)+1]
	return &r.fields[len(r.fields)-1]
}

// field returns the ith field with its number. Most fields of a log are never asked for.
func (r *record) field(i int) *field {
	if r.read != nil {
		r.read(&r.fields[i])
	}
	return &r.fields[i]
}

type field struct {
	name, text string
	kind       jsonscan.Kind // in JSON only
	value      float64
	number     bool
	// unclear says why text that looks like a number was not read as one.
	unclear error
}

func numberField(name string, value float64) field {
	return field{name: name, value: value, number: true}
}

var stepNames = [...]string{
	"step", "global_step", "_step", "trainer/global_step", "current_steps", "steps", "iteration", "iter", "training_iteration",
	"timestep", "timesteps", "time/total_timesteps", "frame", "xs", "update", "round", "epoch", "episode",
}

// stepRank says how surely a name is the step, from 1 down; 0 is not at all.
func stepRank(name string) int {
	for i, s := range &stepNames {
		if len(s) == len(name) && s[0]|0x20 == name[0]|0x20 && strings.EqualFold(s, name) {
			return i + 1
		}
	}
	return 0
}

func (r *record) step() (step float64, ok bool) {
	best := 0
	for i := 0; i < len(r.fields) && best != 1; i++ {
		if rank := stepRank(r.fields[i].name); rank > 0 && (best == 0 || rank < best) {
			if f := r.field(i); f.number && f.value == f.value {
				step, best = f.value, rank
			}
		}
	}
	return step, best > 0
}

// scan reads a file in its format. Records of every part reach visit.
func scan(src Source, r io.Reader, visit func(*record) error) error {
	early := ahead.NewReader(r)
	defer early.Stop()
	in, err := openInput(src.Path, early)
	if err != nil {
		return err
	}
	split := src.split()
	switch {
	case len(src.Extract) > 0 || split.Pattern != "":
		return scanText(in, src.Extract, split, visit)
	case in.format == tableFormat || in.format == textFormat && len(split.Columns) > 0:
		return scanTable(in, split.Columns, visit)
	case in.format == jsonFormat:
		return scanJSON(in, split.Columns, visit)
	case len(split.Columns) > 0:
		return in.cannotSplit()
	case in.format == eventFormat:
		return scanEvents(in, visit)
	case in.format == mlflowFormat:
		return scanMLflow(in, visit)
	case in.format == binaryFormat:
		return invalid(in.path, 0, "it is in a binary format that this tool cannot read").Remedied("Export the metrics as CSV or JSON Lines.")
	}
	return invalid(in.path, 0, "it is not a table, JSON or an event file").
		Remedied(`Give a pattern for each metric, such as extract: {accuracy: 'accuracy: (\S+)'}.`)
}

func invalid(path string, line int, format string, args ...any) finding.Finding {
	return finding.New("metrics-invalid", path, format, args...).At(line).Remedied("Restore the file from where the run wrote it.")
}

// fault words an error from reading a file.
func fault(path string, line int, err error) error {
	if e, ok := errors.AsType[*sheet.Error](err); ok {
		return invalid(path, e.Line, "line %d: %s", e.Line, e.Message).Remedied("%s", e.Remedy)
	}
	if line == 0 {
		return invalid(path, 0, "%v", err)
	}
	return invalid(path, line, "line %d: %v", line, err)
}
