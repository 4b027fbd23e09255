package redact

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/recode"
	"github.com/artifact/artifact/internal/safefile"
)

// maxDocument is the size of the largest file whose metadata is stripped.
const maxDocument = 256 << 20

// File writes the redacted content of the file at path, read from src, to dst.
// A file with nothing to change keeps its bytes.
//
// If an identifier is somewhere that cannot be rewritten safely, the error is a
// [finding.Finding] with the code identifier-in-binary. After any error, what
// was written to dst is of no use.
func (r *Redactor) File(path string, src io.Reader, dst io.Writer) error {
	in := bufio.NewReaderSize(src, recode.Glance)
	head, err := in.Peek(recode.Glance)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case recode.Layered(head):
		err = spool(copying(in), func(f *io.SectionReader) error { return r.layered(path, f, dst) })
	default:
		err = r.content(path, in, dst)
	}
	return explain(err, path, "identifier-in-binary", "holds the %s %q%s, which cannot be rewritten safely",
		"Make the file again without it, or list the file under omit in artifact.yaml.")
}

// Check searches the name and content of a redacted file. If a known identifier
// is left, the error is a [finding.Finding] with the code identifier-remains.
func (r *Redactor) Check(path string, src io.Reader) error {
	in := inspector{Redactor: r}
	err := within("its name", in.text(strings.NewReader(path)))
	if err == nil {
		err = in.file(src)
	}
	return explain(err, path, "identifier-remains", "still holds the %s %q%s",
		"Remove it from the file, or list the file under omit in artifact.yaml.")
}

func explain(err error, path, code, format, remedy string) error {
	if found, ok := errors.AsType[*sighting](err); ok {
		return finding.New(code, path, format, found.kind, found.text, found.where).Remedied("%s", remedy)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// layered compresses a file anew only if it must, since programs check the
// digests of data sets such as MNIST.
func (r *Redactor) layered(path string, f *io.SectionReader, dst io.Writer) error {
	err := inspector{Redactor: r, path: path}.file(fromStart(f))
	if _, found := errors.AsType[*sighting](err); found {
		return recode.Rewrite(fromStart(f), dst, func(content *bufio.Reader, w io.Writer) error {
			return r.content(path, bufio.NewReader(untilCut{content}), w)
		})
	}
	if err != nil {
		return err
	}
	return copying(fromStart(f))(dst)
}

func (r *Redactor) content(name string, src *bufio.Reader, dst io.Writer) error {
	head := recode.Head(src)
	binary := recode.Binary(head) || isPDF(head)
	in := inspector{Redactor: r, path: name}
	if strip := stripper(name, head); strip != nil {
		doc, err := readDocument(src)
		if err != nil {
			return err
		}
		doc, ok := strip(doc)
		if !ok {
			r.note(name, notSearched, "metadata that could not be stripped")
		}
		src = bufio.NewReader(bytes.NewReader(doc))
	}
	switch {
	case !binary:
		return r.text(name, src, dst)
	case strings.Contains(path.Base(name), "tfevents"):
		rewrite := func(w io.Writer) error { return metrics.RewriteEvents(src, w, r.field) }
		return spool(rewrite, func(f *io.SectionReader) error { return in.copy(f, dst) })
	}
	return in.copy(src, dst)
}

// field redacts one field of an event, unless it holds numbers or a picture.
func (r *Redactor) field(b []byte) []byte {
	if recode.Binary(b) || !utf8.Valid(b) {
		return b
	}
	return []byte(r.String(string(b)))
}

func (r *Redactor) text(path string, src io.Reader, dst io.Writer) error {
	var out []byte
	doubt := r.doubts(path)
	return slide(src, func(b []byte, from, to int) (next int, err error) {
		r.notice(path, b, from, to)
		if turnsBinary(b) {
			if err := r.inBinary(b, from, to, 1<<30); err != nil {
				return 0, err
			}
			_, err = dst.Write(b[from:to])
			return to, err
		}
		out, next = r.replace(out[:0], b, from, to, doubt)
		_, err = dst.Write(out)
		return next, err
	})
}

// turnsBinary reports whether a stretch of a file that began as text holds raw
// numbers, as a PLY file does. A log may have one run of NUL bytes and stay text.
func turnsBinary(b []byte) bool {
	runs := 0
	for i := bytes.IndexByte(b, 0); i >= 0 && runs <= 8; i = bytes.IndexByte(b, 0) {
		b = bytes.TrimLeft(b[i:], "\x00")
		runs++
	}
	return runs > 8
}

func readDocument(src io.Reader) ([]byte, error) {
	doc, err := io.ReadAll(io.LimitReader(src, maxDocument+1))
	if len(doc) > maxDocument {
		return nil, fmt.Errorf("over %d MiB, too large to search for metadata; list it under omit in artifact.yaml", maxDocument>>20)
	}
	return doc, err
}

// untilCut ends a compressed log where the job that wrote it was killed.
type untilCut struct{ io.Reader }

func (u untilCut) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// spool keeps what fill writes in a scratch file while use runs.
func spool(fill func(io.Writer) error, use func(*io.SectionReader) error) error {
	dir, remove, err := safefile.Scratch("redact")
	if err != nil {
		return err
	}
	defer remove()
	f, err := os.Create(filepath.Join(dir, "content"))
	if err != nil {
		return err
	}
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	size, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(f, 0, size))
}

func copying(src io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, src)
		return err
	}
}

func fromStart(f *io.SectionReader) io.Reader { return io.NewSectionReader(f, 0, f.Size()) }
