package redact

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxFonts bounds the character maps under which each page is read.
const maxFonts = 64

// pdf searches a file's strings and streams, and the text on its pages.
func (in inspector) pdf(doc []byte) error {
	objects := pdfObjects(doc)
	if encrypted(objects) {
		in.note(in.path, notSearched, "damaged or encrypted content")
	}
	var shown [][]byte
	var fonts []font
	for _, o := range objects {
		content := o.content()
		shown = append(shown, pdfStrings(o.body)...)
		var err error
		switch {
		case o.stream == nil, o.has("/Length1"), o.has("/Type1C"), o.has("/CIDFontType0C"): // a font names its designers
		case pdfSyntax().image.Match(o.body): // a form may name /ImageB among its resources, and holds text
			err = in.binary(bytes.NewReader(content))
		case o.has("/EmbeddedFile"), o.has("/Metadata") && o.has("/XML"):
			err = in.file(bytes.NewReader(content))
		case bytes.Contains(content, []byte("begincmap")):
			fonts = append(fonts, readFont(content))
		case o.has("/ObjStm"), bytes.Contains(content, []byte("BT")):
			shown = append(shown, pdfStrings(content)...)
		}
		if err != nil {
			return err
		}
	}
	// Which font a string is set in is not tracked: each is read under all.
	for _, f := range append([]font{{}}, fonts[:min(len(fonts), maxFonts)]...) {
		var page []byte
		for _, s := range shown {
			page = append(f.decode(page, s), ' ')
		}
		if err := in.text(bytes.NewReader(page)); err != nil {
			return within("its text", err)
		}
		in.path = "" // a wrong font makes up likely identifiers
	}
	return nil
}

// gap stands in a string for a wide step between two glyphs.
const gap = "\xff\xfe\xff\xfe"

// pdfStrings returns the strings in PDF syntax. The pieces of a kerned array,
// as in [(Sm)20(ith)], are joined. Strings that follow each other along a line,
// as in (S) Tj 8 0 Td (mith) Tj, may be words or parts of one, so they come both apart and joined.
func pdfStrings(b []byte) (all [][]byte) {
	var s []byte
	var line [][]byte
	endLine := func() {
		if len(line) > 1 {
			all = append(all, bytes.Join(line, nil))
		}
		line = nil
	}
	inArray := false
	for i, after := 0, 0; i < len(b); i++ {
		if c := b[i]; len(s) == 0 && (c == '(' || c == '<') {
			if between := b[after:i]; !bytes.Contains(between, []byte(" 0 Td")) || bytes.Contains(between, []byte("BT")) {
				endLine()
			}
			after = i
		}
		switch c := b[i]; {
		case c == '[' || c == ']':
			inArray = c == '['
		case c == '(':
			s, i = literal(s, b, i+1)
		case c == '<' && byteAt(b, i+1) == '<':
			i++
		case c == '<':
			digits, _, _ := bytes.Cut(b[i+1:], []byte(">"))
			s, _ = hex.AppendDecode(s, bytes.Join(bytes.Fields(digits), nil)) // keeps what is valid
			i += len(digits)
		case c == '-' && len(s) > 0:
			if step, _ := strconv.ParseFloat(string(b[i:nameEnd(b, i)]), 64); step < -180 {
				s = append(s, gap...)
			}
		}
		if len(s) > 0 && (!inArray || i >= len(b)-1) {
			all, line, s, after = append(all, s), append(line, s), nil, i
		}
	}
	endLine()
	return all
}

// literal appends the string that starts at b[i], and returns where it closes.
func literal(s, b []byte, i int) ([]byte, int) {
	for depth := 1; i < len(b); i++ {
		c := b[i]
		switch {
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return s, i
			}
		case c == '\\' && isDigit(byteAt(b, i+1)):
			c = 0
			for n := 0; n < 3 && isDigit(byteAt(b, i+1)); n++ {
				i++
				c = c<<3 | b[i]&7
			}
		case c == '\\':
			i++
			if c = byteAt(b, i); c == '\n' {
				continue
			} else if k := strings.IndexByte("nrtbf", c); k >= 0 {
				c = "\n\r\t\b\f"[k]
			}
		}
		s = append(s, c)
	}
	return s, i
}

// A font maps character codes to text. The zero font reads UTF-8, Latin-1 and
// the Latin part of UTF-16.
type font struct {
	width int
	chars map[int]string
}

var cmapSyntax = sync.OnceValue(func() (s struct{ section, char, span *regexp.Regexp }) {
	s.section = regexp.MustCompile(`(?s)beginbf(char|range)(.*?)endbf`)
	s.char = regexp.MustCompile(`<(\w+)>()\s*(<\w+>)`)
	s.span = regexp.MustCompile(`<(\w+)>\s*<(\w+)>\s*(<\w+>|\[[^]]*\])`)
	return s
})

// readFont reads a ToUnicode map.
func readFont(cmap []byte) font {
	f, syntax, budget := font{chars: map[int]string{}}, cmapSyntax(), 1<<17
	code := func(digits string) int {
		n, _ := strconv.ParseUint(digits, 16, 16)
		return int(n)
	}
	for _, section := range syntax.section.FindAllStringSubmatch(string(cmap), -1) {
		entry := syntax.char
		if section[1] == "range" {
			entry = syntax.span
		}
		for _, m := range entry.FindAllStringSubmatch(section[2], -1) {
			f.width = min(len(m[1])/2, 2)
			low, targets := code(m[1]), strings.FieldsFunc(m[3], func(r rune) bool { return r > 'f' || !isHexDigit(byte(r)) })
			for i := 0; low+i <= max(low, code(m[2])) && len(targets) > 0 && budget > 0; i, budget = i+1, budget-1 {
				listed := min(i, len(targets)-1)
				var chars []rune
				for t := targets[listed]; len(t) >= 4 && len(chars) < 4; t = t[4:] {
					chars = append(chars, rune(code(t[:4])+i-listed))
				}
				f.chars[low+i] = string(chars)
			}
		}
	}
	return f
}

func (f font) decode(out, s []byte) []byte {
	for i, word := range bytes.Split(s, []byte(gap)) {
		if i > 0 {
			out = append(out, ' ')
		}
		if f.width == 0 && utf8.Valid(word) {
			out = append(out, bytes.ReplaceAll(word, []byte{0}, nil)...)
			continue
		}
		for word = bytes.TrimPrefix(word, []byte("\xfe\xff")); len(word) >= max(f.width, 1); word = word[max(f.width, 1):] {
			switch {
			case f.width == 2:
				out = append(out, f.chars[int(word[0])<<8|int(word[1])]...)
			case f.width == 1:
				out = append(out, f.chars[int(word[0])]...)
			case word[0] != 0:
				out = utf8.AppendRune(out, rune(word[0]))
			}
		}
	}
	return out
}
