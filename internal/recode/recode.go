// Package recode reaches the content under a file's gzip and UTF-16 layers.
//
// [Open] reads that content. [Rewrite] edits it and puts the same layers back.
// Both judge a file by its first [Glance] bytes, never by its name.
package recode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/artifact/artifact/internal/text"
)

// Glance is how many leading bytes decide what a file is.
const Glance = 1024

// maxLayers stops at a gzip file that unpacks to itself.
const maxLayers = 4

// Binary reports whether a file that starts with head is anything but 8-bit text.
func Binary(head []byte) bool {
	head = head[:min(len(head), Glance)]
	if bytes.IndexByte(head, 0) >= 0 || Pickled(head) {
		return true
	}
	// Only the start is counted: random bytes show themselves within it.
	head = head[:min(len(head), Glance/4)]
	controls := 0
	for _, c := range head {
		if c < '\a' || c > '\r' && c < ' ' && c != '\x1b' {
			controls++
		}
	}
	return controls > 2+len(head)/64
}

// Pickled reports whether a file starts as a pickle of protocol 2 or later, which may be all text after that.
func Pickled(head []byte) bool {
	return len(head) > 1 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5
}

// Layered reports whether a file that starts with head is gzip or UTF-16.
func Layered(head []byte) bool { return gzipped(head) || wide(head) != nil }

func gzipped(head []byte) bool {
	return len(head) > 3 && bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) && head[3] < 0x20
}

// wide returns the encoding of UTF-16 text. Raw numbers can start like a byte
// order mark, so what follows must read as text too.
func wide(head []byte) encoding.Encoding {
	order := unicode.LittleEndian
	if bytes.HasPrefix(head, []byte("\xfe\xff")) {
		order = unicode.BigEndian
	} else if !bytes.HasPrefix(head, []byte("\xff\xfe")) {
		return nil
	}
	start := text.Decode(head[:min(len(head), Glance)])
	broken := bytes.Count(start, []byte(string(utf8.RuneError))) > 1 // one pair may be cut by the glance
	if Binary(start) || broken || len(head) >= Glance && !bytes.ContainsAny(start, " \t\n,") {
		return nil
	}
	return unicode.UTF16(order, unicode.UseBOM)
}

// Head returns the first [Glance] bytes of r without consuming them. An error
// in reading comes back from the next read.
func Head(r *bufio.Reader) []byte {
	head, _ := r.Peek(Glance)
	return head
}

// sticky repeats the first error, which a bufio.Reader hands out only once.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

// Open returns the content of r under all its layers.
func Open(r io.Reader) (content *bufio.Reader, err error) {
	content, _, err = peel(r)
	return content, err
}

// A layer encodes what is written to it.
type layer func(io.Writer) io.WriteCloser

func peel(r io.Reader) (*bufio.Reader, []layer, error) {
	var layers []layer
	for range maxLayers {
		content := bufio.NewReader(&sticky{r: r})
		head := Head(content)
		if enc := wide(head); enc != nil {
			layers = append(layers, func(w io.Writer) io.WriteCloser { return transform.NewWriter(w, enc.NewEncoder()) })
			return bufio.NewReader(&sticky{r: text.Reader(content)}), layers, nil
		}
		if !gzipped(head) {
			return content, layers, nil
		}
		var err error
		if r, err = gzip.NewReader(content); err != nil {
			return nil, nil, err
		}
		layers = append(layers, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	}
	return nil, nil, errors.New("gzip inside gzip more than 3 deep; unpack the file")
}

// Rewrite passes the content of r through edit and writes it to w under the
// same layers. A gzip header loses its file name, comment and time.
func Rewrite(r io.Reader, w io.Writer, edit func(content *bufio.Reader, w io.Writer) error) error {
	content, layers, err := peel(r)
	if err != nil {
		return err
	}
	return wrap(layers, w, func(w io.Writer) error { return edit(content, w) })
}

func wrap(layers []layer, w io.Writer, write func(io.Writer) error) error {
	if len(layers) == 0 {
		return write(w)
	}
	inner := layers[0](w)
	if err := wrap(layers[1:], inner, write); err != nil {
		return err
	}
	return inner.Close()
}
