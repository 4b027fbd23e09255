package metrics

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/sheet"
	"github.com/artifact/artifact/internal/text"
)

// A table is a CSV or TSV file that is being read.
type table struct {
	*sheet.Reader
	path    string
	columns map[string]int // those that name a run
}

func openTable(in *input, columns []string) (*table, error) {
	r, err := sheet.NewReader(in.path, in)
	if err != nil {
		return nil, fault(in.path, 0, err)
	}
	t := &table{r, in.path, map[string]int{}}
	for _, name := range columns {
		i, ok := r.Column(name)
		if !ok {
			return nil, invalid(in.path, r.HeaderLine, "there is no column %q to split by", name).
				Remedied("Split by some of %s.", text.Some(r.Header, 12))
		}
		t.columns[name] = i
	}
	return t, nil
}

// rows visits every row under the header. The record is nil for one that holds
// no data, and has no fields yet.
func (t *table) rows(visit func(sheet.Row, *record) error) error {
	rec := record{part: map[string]string{}}
	for {
		row, data, err := t.Any()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && data {
			err = t.Fit(&row)
		}
		if err != nil {
			return fault(t.path, 0, err)
		}
		current := &rec
		if !data {
			current = nil
		} else {
			rec.line = row.Line
			rec.cut = chomp(row.Text) == row.Text && strings.Count(row.Text, string(rune(t.Separator))) < len(t.Header)-1
			for name, i := range t.columns {
				rec.part[name] = row.Cells[i]
			}
		}
		if err := visit(row, current); err != nil {
			return err
		}
	}
}

func scanTable(in *input, columns []string, visit func(*record) error) error {
	t, err := openTable(in, columns)
	if err != nil {
		return err
	}
	if len(t.Header) > 0 && !slices.ContainsFunc(t.Header, func(h string) bool { _, number := sheet.Float(h); return !number }) {
		return invalid(in.path, t.HeaderLine, "the first row holds only numbers, so the columns have no names").
			Remedied("Add a header, or read the file with extract.")
	}
	twice := repeated(t.Header)
	read := func(f *field) {
		if t.read(f); twice[f.name] {
			f.number = false
			f.unclear = invalid(t.path, t.HeaderLine, "two columns are named %q", f.name).Remedied("Rename one.")
		}
	}
	return t.rows(func(row sheet.Row, rec *record) error {
		if rec == nil {
			return nil
		}
		rec.fields, rec.read = rec.fields[:0], read
		for i, cell := range row.Cells {
			if cell == "" || t.Header[i] == "" || rec.cut {
				continue
			}
			f := rec.add()
			f.name, f.text = t.Header[i], cell
		}
		return visit(rec)
	})
}

func repeated(names []string) map[string]bool {
	again := map[string]bool{}
	for _, name := range names {
		_, again[name] = again[name]
	}
	return again
}

func (t *table) read(f *field) {
	value, err := t.Number(f.text)
	f.value, f.number, f.unclear = value, err == nil, nil
	if err != nil && !errors.Is(err, sheet.ErrText) {
		f.unclear = fault(t.path, 0, err)
	}
}
