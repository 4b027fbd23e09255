package redact

import (
	"bytes"
	"compress/zlib"
	"encoding/ascii85"
	"io"
	"regexp"
	"strconv"
	"sync"
)

// PDF files are edited in place, with every length and offset kept, so their
// cross-reference tables stay right without being read. Superseded objects are
// found and stripped like any other.

func isPDF(head []byte) bool { return bytes.HasPrefix(head, []byte("%PDF-")) }

var pdfSyntax = sync.OnceValue(func() (s struct{ object, stream, length, first, info, reference, id, source, xmp, image *regexp.Regexp }) {
	s.object = regexp.MustCompile(`(\d+)\s+\d+\s+obj\b`)
	s.stream = regexp.MustCompile(`>>\s*stream\r?\n|endobj`)
	s.length = regexp.MustCompile(`/Length\s+(\d+)\s*[/>]`)
	s.first = regexp.MustCompile(`/First\s+(\d+)`)
	s.info = regexp.MustCompile(`/(?:Info|PTEX\.InfoDict)\s+(\d+)\s+\d+\s+R`)
	s.reference = regexp.MustCompile(`(\d+)\s+\d+\s+R`)
	s.id = regexp.MustCompile(`/ID\s*\[\s*<(\w*)>\s*<(\w*)>`)
	s.source = regexp.MustCompile(`/PTEX\.FileName\s*\((?:[^\\)]|\\.)*\)`)
	s.xmp = regexp.MustCompile(`/Type\s*/Metadata\b`)
	s.image = regexp.MustCompile(`/Subtype\s*/Image\b`)
	return s
})

// A pdfObject's slices point into the file, or into an unpacked object stream.
type pdfObject struct {
	number string
	body   []byte // without any stream
	stream []byte
}

func (o pdfObject) has(name string) bool { return bytes.Contains(o.body, []byte(name)) }

// pdfObjects returns the objects of a file. The text between them, such as
// trailers, comes as objects without a number.
func pdfObjects(doc []byte) (all []pdfObject) {
	syntax := pdfSyntax()
	for {
		at := syntax.object.FindSubmatchIndex(doc)
		if at == nil {
			return append(all, pdfObject{body: doc})
		}
		all = append(all, pdfObject{body: doc[:at[0]]})
		o := pdfObject{number: string(doc[at[2]:at[3]])}
		doc = doc[at[1]:]
		end := syntax.stream.FindIndex(doc)
		switch {
		case end == nil:
			o.body, doc = doc, nil
		case doc[end[0]] == 'e':
			o.body, doc = doc[:end[0]], doc[end[1]:]
		default:
			o.body, doc = doc[:end[0]+2], doc[end[1]:]
			size := streamSize(o.body, doc)
			o.stream, doc = doc[:size], doc[size:]
		}
		all = append(all, o)
	}
}

func streamSize(dict, rest []byte) int {
	if n := number(pdfSyntax().length, dict); n > 0 && n <= len(rest) {
		return n
	}
	data, _, _ := bytes.Cut(rest, []byte("endstream"))
	return len(bytes.TrimSuffix(data, []byte("\n")))
}

func number(key *regexp.Regexp, dict []byte) (n int) {
	if m := key.FindSubmatch(dict); m != nil {
		n, _ = strconv.Atoi(string(m[1])) // too large a number fails the caller's range check
	}
	return n
}

// content returns as much of an object's stream as can be decoded.
func (o pdfObject) content() []byte {
	data := o.stream
	if o.has("/ASCII85Decode") {
		data, _, _ = bytes.Cut(data, []byte("~>"))
		data, _ = io.ReadAll(ascii85.NewDecoder(bytes.NewReader(data)))
	}
	if o.has("/FlateDecode") {
		z, err := zlib.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil
		}
		data, _ = io.ReadAll(io.LimitReader(z, maxDocument))
	}
	return data
}

// store overwrites an object's stream, if content fits.
func (o pdfObject) store(content []byte) bool {
	if o.has("/ASCII85Decode") {
		return false
	}
	if o.has("/FlateDecode") {
		var packed bytes.Buffer
		z, _ := zlib.NewWriterLevel(&packed, zlib.BestCompression) // the level is valid, and memory does not fail
		_, _ = z.Write(content)
		z.Close()
		content = packed.Bytes()
	}
	if len(content) > len(o.stream) {
		return false
	}
	fill(o.stream[copy(o.stream, content):], ' ')
	return true
}

// members returns the objects in the content of an object stream.
func (o pdfObject) members(content []byte) (all []pdfObject) {
	first := number(pdfSyntax().first, o.body)
	if first > len(content) {
		return nil
	}
	index, bodies := bytes.Fields(content[:first]), content[first:]
	for i := len(index)&^1 - 2; i >= 0; i -= 2 {
		if at, err := strconv.Atoi(string(index[i+1])); err == nil && at >= 0 && at <= len(bodies) {
			all, bodies = append(all, pdfObject{number: string(index[i]), body: bodies[at:]}), bodies[:at]
		}
	}
	return all
}

func stripPDF(doc []byte) (_ []byte, ok bool) {
	objects := pdfObjects(doc)
	if encrypted(objects) {
		return doc, false
	}
	unpacked := map[int][]byte{}
	for i, o := range objects {
		if o.has("/ObjStm") {
			unpacked[i] = bytes.Clone(o.content())
			objects = append(objects, o.members(unpacked[i])...)
		}
	}
	ok = blankMetadata(objects)
	for i, content := range unpacked {
		if !bytes.Equal(content, objects[i].content()) {
			ok = objects[i].store(content) && ok
		}
	}
	return doc, ok
}

func encrypted(objects []pdfObject) bool {
	for _, o := range objects {
		if (o.number == "" || o.has("/XRef")) && o.has("/Encrypt") {
			return true
		}
	}
	return false
}

func blankMetadata(objects []pdfObject) (ok bool) {
	syntax, infos, values := pdfSyntax(), map[string]bool{}, map[string]bool{}
	collect := func(into map[string]bool, key *regexp.Regexp, body []byte) {
		for _, m := range key.FindAllSubmatch(body, -1) {
			into[string(m[1])] = true
		}
	}
	ok = true
	for _, o := range objects {
		collect(infos, syntax.info, o.body)
		for _, m := range syntax.id.FindAllSubmatch(o.body, -1) { // a digest of the time and the file's path
			fill(m[1], '0')
			fill(m[2], '0')
		}
		for _, m := range syntax.source.FindAll(o.body, -1) {
			fill(m, ' ')
		}
		if o.stream != nil && syntax.xmp.Match(o.body) {
			ok = o.store([]byte(`<x:xmpmeta xmlns:x="adobe:ns:meta/"/>`)) && ok
		}
	}
	for _, o := range objects {
		if infos[o.number] {
			collect(values, syntax.reference, o.body)
			empty(o.body, "<<", ">>")
		}
	}
	for _, o := range objects {
		if values[o.number] && !o.has("<<") {
			empty(o.body, "(", ")")
			empty(o.body, "<", ">")
		}
	}
	return ok
}

// empty turns a body that starts with open into an empty value.
func empty(body []byte, open, closing string) {
	if body = bytes.TrimSpace(body); bytes.HasPrefix(body, []byte(open)) && len(body) >= len(open+closing) {
		fill(body[copy(body, open+closing):], ' ')
	}
}

func fill(b []byte, c byte) {
	for i := range b {
		b[i] = c
	}
}
