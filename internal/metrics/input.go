package metrics

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/artifact/artifact/internal/text"
)

type format int

const (
	textFormat format = iota
	tableFormat
	jsonFormat
	eventFormat
	mlflowFormat
	binaryFormat
)

// An input is a file's content: unzipped and, if it is text, in UTF-8.
type input struct {
	io.Reader
	path   string
	format format
	zipped bool
	// start is the first bytes before decoding.
	start string
}

// Readable reports whether a file's name promises metrics that need no pattern.
func Readable(path string) bool {
	return formatByName(path) != textFormat || mlflowRun().MatchString(path)
}

func extension(name string) string { return path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) }

func formatByName(name string) format {
	switch extension(name) {
	case ".csv", ".tsv":
		return tableFormat
	case ".json", ".jsonl", ".ndjson":
		return jsonFormat
	}
	if strings.Contains(path.Base(name), "tfevents") {
		return eventFormat
	}
	return textFormat
}

var firstLines = sync.OnceValue(func() map[format]*regexp.Regexp {
	return map[format]*regexp.Regexp{
		jsonFormat:   regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`),
		mlflowFormat: regexp.MustCompile(`^\d+ \S+( -?\d+( .*)?)?(\r?\n|$)`),
		tableFormat:  regexp.MustCompile(`^\s*([\pL_][^\t\n:=]*(\t[\pL_][^\t\n:=]*)+|[\pL_][^\s,;:=]*([,;] ?[\pL_][^\s,;:=]*)+)\r?\n`),
	}
})

func formatByContent(name string, start []byte) format {
	switch is := firstLines(); {
	case bytes.ContainsFunc(start[:min(len(start), 512)], func(r rune) bool { return r < '\a' }):
		return binaryFormat
	case mlflowName(name) != "" && (len(start) == 0 || is[mlflowFormat].Match(start)):
		return mlflowFormat
	case is[jsonFormat].Match(start):
		return jsonFormat
	case is[tableFormat].Match(start):
		return tableFormat
	}
	return textFormat
}

func openInput(name string, r io.Reader) (*input, error) {
	in := &input{path: name, format: formatByName(name), zipped: strings.HasSuffix(strings.ToLower(name), ".gz")}
	if in.zipped {
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, invalid(name, 0, "it is not a gzip file: %v", err)
		}
		r = wholeGzip{z}
	}
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fault(name, 0, err)
	}
	if bytes.HasPrefix(start, []byte("version https://git-lfs")) {
		return nil, invalid(name, 1, "it is a Git LFS pointer, not the file itself").Remedied("Run git lfs pull.")
	}
	if in.format == textFormat {
		in.format = formatByContent(name, text.Decode(start))
	}
	in.Reader, in.start = buffered, string(start[:min(len(start), 3)])
	// Text with no byte order mark is UTF-8 already.
	if in.format != eventFormat && string(text.Decode([]byte(in.start))) != in.start {
		in.Reader = text.Reader(buffered)
	}
	return in, nil
}

// wholeGzip keeps a damaged archive from passing for a log that a kill cut short.
type wholeGzip struct{ io.Reader }

func (z wholeGzip) Read(p []byte) (int, error) {
	n, err := z.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip file is cut short")
	}
	return n, err
}

// copyTo runs write, and stores what it writes as the input was stored. Errors
// from w come at the end, so write need not check for them.
func (in *input) copyTo(w io.Writer, write func(*bufio.Writer) error) error {
	var closers []io.Closer
	if in.zipped {
		z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		w, closers = z, append(closers, z)
	}
	for mark, encoder := range map[string]transform.Transformer{
		"\xef\xbb\xbf": unicode.UTF8BOM.NewEncoder(),
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder(),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder(),
	} {
		if in.format != eventFormat && strings.HasPrefix(in.start, mark) {
			encoded := transform.NewWriter(w, encoder)
			w, closers = encoded, append([]io.Closer{encoded}, closers...)
		}
	}
	out := bufio.NewWriter(w)
	if err := write(out); err != nil {
		return err
	}
	err := out.Flush()
	for _, c := range closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// put writes to a buffer whose errors are collected when it is flushed.
func put(out *bufio.Writer, pieces ...string) {
	for _, s := range pieces {
		_, _ = out.WriteString(s)
	}
}
