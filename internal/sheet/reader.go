// Package sheet reads delimited text as people and spreadsheets save it, and
// writes CSV that is safe to open in a spreadsheet.
//
// [NewReader] looks at the start of a file to find its separator, its header
// and its decimal mark, then streams the rows. What could mean two things is an
// [*Error] that names the line and the value; it is never guessed.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/text"
)

// An Error is a fault in the file.
type Error struct {
	Name    string
	Line    int
	Message string
	Remedy  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: line %d: %s. %s", e.Name, e.Line, e.Message, e.Remedy)
}

// A Row is one record. Its cells have no padding, and there are as many as the
// header has.
type Row struct {
	Line  int
	Cells []string
	// Text is the row as written, with its line end.
	Text string
}

// A Reader streams the rows of a table.
type Reader struct {
	// Header names the columns. It is empty for a file that holds no table, and
	// an index column may have the name "".
	Header []string
	// HeaderLine is the line that Header came from.
	HeaderLine int
	// Head holds every row up to and including the header.
	Head []Row
	// Separator is the byte between cells.
	Separator byte

	name         string
	rows         *splitter
	line         int
	decimalComma bool
}

// NewReader reads up to the header. The name is for messages.
func NewReader(name string, r io.Reader) (*Reader, error) {
	r = text.Reader(r)
	var sample bytes.Buffer
	_, err := io.CopyN(&sample, r, sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(sample.Bytes(), 0) >= 0 {
		return nil, &Error{name, 1, "it is not text", "Save it as CSV in UTF-8."}
	}
	form := sniff(sample.Bytes(), err != nil)
	s := &Reader{
		name: name, Separator: form.separator, decimalComma: form.decimalComma, HeaderLine: form.header,
		rows: newSplitter(name, io.MultiReader(&sample, r), form.separator),
	}
	if form.header == 0 {
		return s, s.expectEnd()
	}
	for s.line < form.header {
		row, err := s.rows.next()
		if err != nil {
			return nil, err
		}
		row.Cells = row.Cells[:used(row.Cells)]
		s.line, s.Header, s.Head = row.Line, headerCells(row.Cells), append(s.Head, row)
	}
	return s, nil
}

// expectEnd reads a file whose start holds no table.
func (r *Reader) expectEnd() error {
	for {
		row, err := r.rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case used(row.Cells) > 0 && !strings.HasPrefix(row.Cells[0], "#") && !strings.HasPrefix(row.Cells[0], "sep="):
			return &Error{r.name, row.Line, "there is no header in the first 256 KiB", "Remove what comes before the table."}
		}
	}
}

// headerCells drops unnamed columns at the end, and the mark that numpy puts
// before a header.
func headerCells(cells []string) []string {
	cells = slices.Clone(cells)
	if len(cells) > 0 {
		cells[0] = strings.TrimPrefix(cells[0], "# ")
	}
	return cells
}

// Column finds a column by its exact name or, failing that, by a name that
// only one column has when case and padding are ignored.
func (r *Reader) Column(name string) (int, bool) {
	if i := slices.Index(r.Header, name); i >= 0 {
		return i, true
	}
	alike := func(h string) bool { return strings.EqualFold(h, strings.TrimSpace(name)) }
	i := slices.IndexFunc(r.Header, alike)
	if i < 0 || slices.ContainsFunc(r.Header[i+1:], alike) {
		return -1, false
	}
	return i, true
}

// Next returns the next row, or [io.EOF]. It passes over empty rows, comments
// and repeats of the header.
func (r *Reader) Next() (Row, error) {
	for {
		row, data, err := r.Any()
		if err != nil {
			return Row{}, err
		}
		if data {
			err = r.Fit(&row)
			return row, err
		}
	}
}

// Any returns the next row of whatever kind, without the empty cells at its
// end, and whether it is one that [Reader.Next] would return.
func (r *Reader) Any() (row Row, data bool, err error) {
	if row, err = r.rows.next(); err != nil {
		return Row{}, false, err
	}
	r.line = row.Line
	comment := isComment(row.Cells, len(r.Header))
	row.Cells = row.Cells[:used(row.Cells)]
	return row, len(row.Cells) > 0 && !comment && !r.repeatsHeader(row.Cells), nil
}

// Fit gives a row from [Reader.Any] as many cells as the header has.
func (r *Reader) Fit(row *Row) error {
	n, width := len(row.Cells), len(r.Header)
	if n > width {
		return &Error{r.name, row.Line,
			fmt.Sprintf("the row has %d cells, but the header on line %d has %d", n, r.HeaderLine, width),
			fmt.Sprintf("Name every column, and put quotes round a cell that holds %q.", r.Separator)}
	}
	row.Cells = append(row.Cells, make([]string, width-n)...)
	return nil
}

func (r *Reader) repeatsHeader(cells []string) bool {
	if len(cells) != len(r.Header) || !slices.Equal(cells[1:], r.Header[1:]) {
		return false
	}
	// A file without a header may well repeat its first row of numbers.
	return strings.TrimPrefix(cells[0], "\ufeff") == r.Header[0] && !all(cells, numeric)
}

// used counts the cells up to the last that is not empty.
func used(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// isComment tells a remark from a row whose label starts with "#".
func isComment(cells []string, width int) bool {
	if !strings.HasPrefix(cells[0], "#") {
		return false
	}
	return len(cells) < width || used(cells) == 1 || used(cells) > width ||
		strings.HasPrefix(cells[0], "# ") && !slices.ContainsFunc(cells, numeric)
}
