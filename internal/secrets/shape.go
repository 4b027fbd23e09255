package secrets

import (
	"bytes"
	"slices"
	"strings"
)

// A class is a set of bytes.
type class [256]bool

const (
	digits  = "0123456789"
	upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters = upper + "abcdefghijklmnopqrstuvwxyz"
)

var (
	hex      = classOf(digits + "abcdefABCDEF")
	base32   = classOf(upper + "234567")
	alnum    = classOf(letters + digits)
	word     = classOf(letters + digits + "_")
	urlSafe  = classOf(letters + digits + "_-")
	dotted   = classOf(letters + digits + "_-.")
	base64   = classOf(letters + digits + "+/=")
	userinfo = classOf(letters + digits + "_-.~!$&*+,;=%:^")
	between  = classOf(" \t\"'\\=:,[]{`")
)

func classOf(members string) (c class) {
	for i := range len(members) {
		c[members[i]] = true
	}
	return c
}

// span returns the end of the run of at most limit members that starts at i.
func (c *class) span(b []byte, i, limit int) int {
	for end := min(len(b), i+limit); i < end && c[b[i]]; {
		i++
	}
	return i
}

// hasFold reports whether b starts with prefix, in any letter case.
func hasFold(b []byte, prefix string) bool {
	if len(b) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if c := prefix[i]; b[i] != c && (c|0x20 < 'a' || c|0x20 > 'z' || b[i]^0x20 != c) {
			return false
		}
	}
	return true
}

// startsWord reports whether a word starts at i, perhaps after an escape such
// as \n or %3D, a terminal's colour code, or the length of a binary field.
func startsWord(b []byte, i int) bool {
	if i == 0 || !alnum[b[i-1]] {
		return true
	}
	return i >= 2 && (b[i-2] == '\\' || b[i-2] < ' ' || b[i-2] == 0x8c) || i >= 3 && b[i-3] == '%' ||
		b[i-1] == 'm' && bytes.IndexByte(b[max(0, i-10):i], '\x1b') >= 0
}

// insideBlob reports whether b[start:end] is a chance stretch of a long base64
// text, such as an image in a notebook.
func insideBlob(b []byte, start, end int) bool {
	const long = 48
	n := 0
	for i := start - 1; i >= 0 && n < long && (urlSafe[b[i]] || b[i] == '+' || b[i] == '/'); i-- {
		n++
	}
	for i := end; i < len(b) && n < long && (urlSafe[b[i]] || b[i] == '+' || b[i] == '/'); i++ {
		n++
	}
	return n >= long
}

// random reports whether a machine could have drawn b, as it could not have a
// placeholder, a name in a program, or a walk along the alphabet.
func random(b []byte) bool {
	var seen class
	var distinct, steps, changes int
	for i, c := range b {
		if !seen[c] {
			seen[c] = true
			distinct++
		}
		if i > 0 && c-b[i-1] <= 1 {
			steps++
		}
		if i > 0 && c>>5 != b[i-1]>>5 { // digits, capitals and small letters
			changes++
		}
	}
	if distinct < 8 || steps > len(b)/2 || placeholder(strings.ToLower(string(b))) {
		return false
	}
	// Sixteen capitals are too few to judge by their mix.
	return len(b) <= 16 || changes >= len(b)/8 && !camelCase(b)
}

// camelCase reports whether b is capitalised words, perhaps with a number.
func camelCase(b []byte) bool {
	inWords, run := 0, 0
	for i := 0; i <= len(b); i++ {
		if i < len(b) && b[i] >= 'a' && b[i] <= 'z' {
			run++
			continue
		}
		if run >= 2 && bytes.ContainsAny(b[i-run:i], "aeiouy") {
			inWords += run + 1
		}
		run = 0
	}
	return inWords*10 >= len(b)*9
}

func placeholder(lower string) bool {
	return strings.HasPrefix(lower, "your") || slices.ContainsFunc(
		[]string{"xxxxxx", "example", "redacted", "placeholder", "changeme", "your_", "your-", "dummy", "12345678", "abcdefgh"},
		func(mark string) bool { return strings.Contains(lower, mark) })
}
