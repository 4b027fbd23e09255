package tree

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxName is the length of the longest path, in bytes.
const MaxName = 4096

// CheckName returns an error if path cannot stand in a listing.
func CheckName(path string) error {
	if len(path) > MaxName {
		return fmt.Errorf("the name %.60q… is longer than %d bytes", path, MaxName)
	}
	if fault := nameFault(path); fault != "" {
		return fmt.Errorf("the name %q %s", path, fault)
	}
	return nil
}

func nameFault(path string) string {
	for _, r := range path {
		switch {
		case r == '\\':
			return "has a backslash"
		case r < ' ' || 0x7f <= r && r <= 0x9f:
			return "has a control character"
		}
	}
	if !utf8.ValidString(path) {
		return "is not valid UTF-8"
	}
	for part := range strings.SplitSeq(path, "/") {
		if part == "" || part == "." || part == ".." {
			return "is not a plain relative path"
		}
	}
	return ""
}

// Collisions returns the pairs of names that cannot both exist on every file
// system: files or folders that differ only in case or Unicode form, a file
// that is also a folder, and a path given twice. A folder is named once, with
// a trailing slash, however many files it holds. The result is sorted.
func Collisions(paths []string) [][2]string {
	type keyed struct{ key, path string }
	names := make([]keyed, len(paths))
	var keys strings.Builder // one allocation for many
	var key []byte
	for i, path := range paths {
		key = appendFolded(key[:0], path)
		if keys.Cap()-keys.Len() < len(key) {
			keys.Reset()
			keys.Grow(max(len(key), min(64<<10, len(key)*(len(paths)-i))))
		}
		keys.Write(key)
		names[i] = keyed{keys.String()[keys.Len()-len(key):], path}
	}
	slices.SortFunc(names, func(a, b keyed) int {
		if c := strings.Compare(a.key, b.key); c != 0 {
			return c
		}
		return strings.Compare(a.path, b.path)
	})
	// Names that share a folded folder are now neighbours.
	var pairs [][2]string
	for i := 1; i < len(names); i++ {
		a, b := names[i-1], names[i]
		if pair, ok := collision(a.path, b.path, a.key, b.key); ok {
			pairs = append(pairs, [2]string{min(pair[0], pair[1]), max(pair[0], pair[1])})
		}
	}
	slices.SortFunc(pairs, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(pairs)
}

// collision follows two paths for as long as their keys agree.
func collision(a, b, keyA, keyB string) (pair [2]string, ok bool) {
	// Most neighbours are spelt alike up to a byte in which their keys differ too.
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	if n < min(len(a), len(b)) && isASCII(a[:n+1]) && b[n] < utf8.RuneSelf && keyA[n] != keyB[n] {
		return pair, false
	}
	for start := 0; ; {
		partA, restA, _ := strings.Cut(keyA, "\x00")
		partB, restB, _ := strings.Cut(keyB, "\x00")
		if partA != partB {
			return pair, false
		}
		pair = [2]string{throughSlash(a, start), throughSlash(b, start)}
		if pair[0] != pair[1] || len(pair[0]) == len(a) {
			return pair, true
		}
		keyA, keyB, start = restA, restB, len(pair[0])
	}
}

func throughSlash(path string, start int) string {
	if i := strings.IndexByte(path[start:], '/'); i >= 0 {
		return path[:start+i+1]
	}
	return path
}

// appendFolded appends a key that is equal for names that differ only in case or
// Unicode form. Slashes become NUL, so that a file sorts next to a folder of its name.
func appendFolded(key []byte, path string) []byte {
	if !isASCII(path) {
		path = strings.Map(leastFold, norm.NFD.String(path))
	}
	key = append(key, path...)
	for i := len(key) - len(path); i < len(key); i++ {
		if c := key[i]; c == '/' {
			key[i] = 0
		} else if c-'A' < 26 {
			key[i] += 'a' - 'A'
		}
	}
	return key
}

func isASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

func leastFold(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
