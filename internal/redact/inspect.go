package redact

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/artifact/artifact/internal/recode"
	"github.com/artifact/artifact/internal/text"
)

// maxDepth is how many containers deep a search goes.
const maxDepth = 6

// A sighting ends a search.
type sighting struct {
	kind        Kind
	text, where string
}

func (s *sighting) Error() string { return fmt.Sprintf("holds the %s %q%s", s.kind, s.text, s.where) }

func sighted(b []byte, m match) error { return &sighting{kind: m.kind, text: string(b[m.start:m.end])} }

// within says in which part of a file a sighting was.
func within(part string, err error) error {
	if found, ok := errors.AsType[*sighting](err); ok {
		found.where += " in " + text.Printable(part)
	}
	return err
}

// An inspector searches a file and whatever it contains, and changes nothing.
type inspector struct {
	*Redactor
	path  string // under which likely identifiers are noted
	depth int
}

// copy searches src while copying it.
func (in inspector) copy(src io.Reader, dst io.Writer) error {
	buffered := bufio.NewWriter(dst) // keeps a write error that the search may put down to damage
	if err := in.file(io.TeeReader(src, buffered)); err != nil {
		return err
	}
	if err := copying(src)(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// watched remembers an error in reading, to tell it from damage to the content.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (in inspector) file(src io.Reader) error {
	if in.depth++; in.depth > maxDepth {
		in.note(in.path, notSearched, "archives nested too deep")
		return nil
	}
	source := &watched{Reader: src}
	err := in.open(bufio.NewReaderSize(source, recode.Glance))
	if source.err != nil {
		return source.err
	}
	return err
}

func (in inspector) open(src *bufio.Reader) error {
	head := recode.Head(src)
	has := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case has("\x1f\x8b\x08") && recode.Layered(head):
		z, err := gzip.NewReader(src)
		if err == nil {
			if err := in.names(z.Name, z.Comment); err != nil {
				return within("its gzip header", err)
			}
		}
		return in.unpacked(z, err)
	case recode.Layered(head):
		return in.text(text.Reader(src))
	case isPDF(head):
		doc, err := readDocument(src)
		if err != nil {
			return err
		}
		return in.pdf(doc)
	case !recode.Binary(head) && !has("BZh9"):
		return in.text(src)
	case has("PK\x03\x04"):
		return spool(copying(src), in.zip)
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return in.tar(tar.NewReader(src))
	case has("BZh"):
		return in.unpacked(bzip2.NewReader(src), nil)
	case has("\x78\x5e"), has("\x78\x9c"), has("\x78\xda"): // as joblib writes
		return in.unpacked(zlib.NewReader(src))
	case has("\x28\xb5\x2f\xfd"):
		z, err := zstd.NewReader(src, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer z.Close()
		return in.unpacked(z, nil)
	case has("\xfd7zXZ"), has("7z\xbc\xaf"), has("Rar!"), has("\x04\x22\x4d\x18"), has("PAR1"):
		in.note(in.path, notSearched, "xz, 7z, RAR, LZ4 or Parquet compression")
	}
	return in.binary(src)
}

// unpacked searches as much of a compressed stream as can be read.
func (in inspector) unpacked(content io.Reader, err error) error {
	if err == nil {
		source := &watched{Reader: untilCut{content}}
		if err = in.file(source); source.err == nil {
			return err
		}
	}
	in.note(in.path, notSearched, "damaged or encrypted content")
	return nil
}

func (in inspector) names(names ...string) error {
	return in.text(strings.NewReader(strings.Join(names, "\n")))
}

func (in inspector) zip(f *io.SectionReader) error {
	archive, err := zip.NewReader(f, f.Size())
	if archive == nil {
		return errors.Join(in.unpacked(nil, err), in.binary(f))
	}
	if err := in.names(archive.Comment); err != nil {
		return err
	}
	for _, entry := range archive.File {
		if err = in.names(entry.Name, entry.Comment); err == nil {
			err = in.unpacked(entry.Open())
		}
		if err != nil {
			return within(entry.Name, err)
		}
	}
	return nil
}

func (in inspector) tar(archive *tar.Reader) error {
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if entry == nil {
			return in.unpacked(nil, err)
		}
		if err = in.names(entry.Name, entry.Linkname, entry.Uname, entry.Gname); err == nil {
			err = in.unpacked(archive, nil)
		}
		if err != nil {
			return within(entry.Name, err)
		}
	}
}

func (in inspector) text(src io.Reader) error {
	doubt := in.doubts(in.path)
	return slide(src, func(b []byte, from, to int) (int, error) {
		if turnsBinary(b) {
			return to, in.inBinary(b, from, to, 1<<30)
		}
		in.notice(in.path, b, from, to)
		for m := range in.inText(b, from, to, doubt) {
			return 0, sighted(b, m)
		}
		return to, nil
	})
}

func (in inspector) binary(src io.Reader) error {
	var seen int64
	return slide(src, func(b []byte, from, to int) (int, error) {
		seen += int64(to - from)
		each(b, from, to, "/home/", func(i int) { in.notice(in.path, b, i, i+2) })
		each(b, from, to, "/Users/", func(i int) { in.notice(in.path, b, i, i+2) })
		return to, in.inBinary(b, from, to, seen)
	})
}
