// Package text turns users' bytes into text, and users' text into something
// that is safe to print.
//
// [Decode] and [Reader] are the way from bytes to text. [Printable], [Markdown],
// [LaTeX] and [Shell] keep text from being read as anything else where it goes.
package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader reads UTF-8, or UTF-16 with a byte order mark, as UTF-8 without one.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, xunicode.BOMOverride(transform.Nop))
}

// Decode is [Reader] for bytes in memory.
func Decode(b []byte) []byte {
	// Neither decoder fails: a broken UTF-16 unit becomes U+FFFD.
	out, _, _ := transform.Bytes(xunicode.BOMOverride(transform.Nop), b)
	return out
}

// Printable replaces whatever could steer a terminal or reorder a line.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Count writes "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some joins the first few items and counts the rest.
func Some(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}
