package jsonscan

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
)

// maxRecord is the size of the largest record, in bytes.
const maxRecord = 256 << 20

// A Record is one line of JSON Lines, one item of a file that is a list, or the
// whole of any other file.
type Record struct {
	Value
	Line int
	// Before is the white space and punctuation since the last record.
	Before string
	// Source is the record as written. Start and End are offsets into it.
	Source string
}

// A Stream reads the records of a JSON or JSON Lines file.
type Stream struct {
	// InList says that the last record was an item of a list.
	InList bool
	// Line is the line that reading has reached.
	Line int

	r        io.Reader
	parser   parser
	buffer   string
	ended    bool
	separate bool // a comma or the end of the list comes next
}

// NewStream returns a stream over UTF-8 text.
func NewStream(r io.Reader) *Stream { return &Stream{r: r, Line: 1} }

// Next reads the next record into rec, whose items last until the next call.
// With [io.EOF] or [ErrCut], Before and Source hold the rest of the file.
func (s *Stream) Next(rec *Record) error {
	for {
		p := parser{s: s.buffer}
		inList, err := s.punctuation(&p)
		rec.Before, rec.Source, rec.End = s.buffer[:p.at], s.buffer[p.at:], 0
		if err == nil {
			err = s.parser.parse(rec.Source, &rec.Value)
		}
		// A value that reaches the end of the buffer may go on.
		if !s.ended && (err != nil && errors.Is(err, ErrCut) || rec.End == len(rec.Source)) {
			*rec = Record{}
			if err := s.fill(); err != nil {
				return err
			}
			continue
		}
		rec.Line = s.Line + strings.Count(rec.Before, "\n")
		s.Line, s.InList = rec.Line+strings.Count(rec.Source[:rec.End], "\n"), inList
		if rec.Source == "" && !inList {
			return io.EOF
		}
		if err == nil {
			rec.Source, s.buffer, s.separate = rec.Source[:rec.End], rec.Source[rec.End:], inList
		}
		return err
	}
}

// punctuation moves past what lies between records.
func (s *Stream) punctuation(p *parser) (inList bool, err error) {
	inList = s.InList
	for separate := s.separate; ; p.at++ {
		switch c := p.peek(); {
		case c == '[' && !inList:
			inList = true
		case c == ']' && inList:
			inList, separate = false, false
		case c == ',' && separate:
			p.at++
			p.peek()
			return true, nil
		case separate:
			return true, p.expected("a comma or ]")
		default:
			return inList, nil
		}
	}
}

// chunkSize is read into a buffer that is used again, so that a short file takes only its own size.
const chunkSize = 64 << 10

var chunks = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// fill at least doubles the buffer, so that a long record costs linear time.
func (s *Stream) fill() error {
	if len(s.buffer) >= maxRecord {
		return errors.New("one record is longer than 256 MiB")
	}
	b := chunks.Get().(*bytes.Buffer)
	defer chunks.Put(b)
	b.Reset()
	more := 0
	_, err := io.CopyN(b, s.r, chunkSize)
	if err == nil {
		more = max(0, min(4*len(s.buffer), maxRecord)-len(s.buffer)-chunkSize)
	}
	var joined strings.Builder
	joined.Grow(len(s.buffer) + b.Len() + more)
	joined.WriteString(s.buffer)
	joined.Write(b.Bytes())
	if more > 0 {
		_, err = io.CopyN(&joined, s.r, int64(more))
	}
	// Old items would keep old buffers alive.
	if s.buffer, s.parser = joined.String(), (parser{}); errors.Is(err, io.EOF) {
		s.ended, err = true, nil
	}
	return err
}
