package redact

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
)

const (
	abbreviated = 7  // the fewest digits that git shows of a commit id
	maxCommit   = 64 // and the most
)

// when says where a pattern is replaced.
type when int

const (
	always    when = iota // wherever it is a word
	inContext             // a common word: only where it names someone
	inCode                // a word of the code: the same, and pointed out elsewhere
	never                 // only pointed out
)

type pattern struct {
	text, standIn string
	kind          Kind
	when          when
}

type match struct {
	pattern
	start, end int
}

// A matcher finds all patterns in one pass. A table of three-byte starts rules
// out most places, whatever the number of patterns.
type matcher struct {
	starts  [1 << 16]uint8
	words   map[uint16][]pattern // by start, longest first
	commits map[[abbreviated]byte][]pattern
	known   map[Identifier]bool // users and hosts
}

const startsWord, startsCommit = 1, 2

func newMatcher() *matcher {
	return &matcher{words: map[uint16][]pattern{}, commits: map[[abbreviated]byte][]pattern{}, known: map[Identifier]bool{}}
}

func start(a, b, c byte) uint16 { return startOf(uint32(a) | uint32(b)<<8 | uint32(c)<<16) }

// startOf hashes the low three bytes of a word, whatever their case.
func startOf(word uint32) uint16 { return uint16((word&0xffffff | 0x202020) * 0x9e3779b1 >> 16) }

func (m *matcher) add(p pattern) {
	if len(p.text) > ahead/2 {
		p.text = p.text[:ahead/2]
	}
	text := []byte(p.text)
	for i, c := range text {
		text[i] = lower(c)
	}
	p.text = string(text)
	thirds := []byte(p.text[2:min(3, len(text))])
	for c := 0; len(text) == 2 && c < 256; c++ {
		if c&0x20 != 0 {
			thirds = append(thirds, byte(c))
		}
	}
	for _, third := range thirds {
		key := start(text[0], text[1], third)
		m.words[key] = append(m.words[key], p)
	}
}

func (m *matcher) index() {
	for key, list := range m.words {
		m.starts[key] |= startsWord
		slices.SortStableFunc(list, func(a, b pattern) int {
			return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text), int(a.when-b.when))
		})
		m.words[key] = slices.Compact(list)
	}
	for key := range m.commits {
		m.starts[start(key[0], key[1], key[2])] |= startsCommit
	}
}

// skip returns the first place in b[i:to] where a pattern may start, or to.
func (m *matcher) skip(b []byte, from, to int) (int, uint16) {
	i := from
	for end := min(to, len(b)-2); i < end; i++ {
		if i = m.leap(b, i, end); i == end {
			break
		}
		key := start(b[i], b[i+1], b[i+2])
		// An id may follow %20, but no other digit.
		if kind := m.starts[key]; kind&startsWord != 0 || kind != 0 && (i == from || !isDigit(b[i-1]) || byteAt(b, i-3) == '%') {
			return i, key
		}
	}
	if i < to && i+2 == len(b) {
		return i, start(b[i], b[i+1], 0)
	}
	return to, 0
}

// leap passes over places before end where no pattern starts, four at a time. It may stop short.
func (m *matcher) leap(b []byte, i, end int) int {
	starts := &m.starts
	for ; i+8 <= end; i += 4 {
		w := binary.LittleEndian.Uint64(b[i : i+8])
		if starts[startOf(uint32(w))]|starts[startOf(uint32(w>>8))]|starts[startOf(uint32(w>>16))]|starts[startOf(uint32(w>>24))] != 0 {
			break
		}
	}
	return i
}

// find yields the longest accepted match at each place in b[from:to].
func (m *matcher) find(b []byte, from, to int, accept func(match) bool) iter.Seq[match] {
	return func(yield func(match) bool) {
		for i, key := m.skip(b, from, to); i < to; i, key = m.skip(b, i+1, to) {
			if found, ok := m.at(b, i, key, accept); ok {
				if !yield(found) {
					return
				}
				i = found.end - 1
			}
		}
	}
}

func (m *matcher) at(b []byte, i int, key uint16, accept func(match) bool) (match, bool) {
	if m.starts[key]&startsCommit != 0 && (i == 0 || !isDigit(b[i-1]) || afterEscape(b, i)) {
		if found, ok := m.commitAt(b, i); ok && accept(found) {
			return found, true
		}
	}
	if m.starts[key]&startsWord != 0 {
		for _, p := range m.words[key] {
			if end := i + len(p.text); end <= len(b) && equalFold(b[i:end], p.text) && accept(match{p, i, end}) {
				return match{p, i, end}, true
			}
		}
	}
	return match{}, false
}

// commitAt matches a run of hex digits that is a commit id or its start.
func (m *matcher) commitAt(b []byte, i int) (match, bool) {
	if i+abbreviated > len(b) {
		return match{}, false
	}
	key := [abbreviated]byte(b[i:])
	for k := range key {
		key[k] |= 0x20
	}
	candidates := m.commits[key]
	if candidates == nil {
		return match{}, false
	}
	var run [maxCommit + 1]byte
	n := 0
	for ; i+n < len(b) && n < len(run) && isHexDigit(b[i+n]); n++ {
		run[n] = lower(b[i+n])
	}
	if n < abbreviated || n > maxCommit {
		return match{}, false
	}
	for _, p := range candidates {
		if shared := min(n, len(p.text)); string(run[:shared]) == p.text[:shared] {
			p.text, p.standIn = string(run[:n]), p.standIn[:n]
			return match{p, i, i + n}, true
		}
	}
	return match{}, false
}

// A match may look this far to either side.
const (
	behind = 128
	ahead  = 2048
)

var chunks = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// slide shows each stretch b[from:to] of r to visit, with context on both
// sides. visit returns where the next stretch starts, at or after to.
func slide(r io.Reader, visit func(b []byte, from, to int) (next int, err error)) error {
	buf := chunks.Get().(*[128 << 10]byte)
	defer chunks.Put(buf)
	for n, from := 0, 0; ; from = behind {
		var err error
		for n < len(buf) && err == nil {
			var more int
			more, err = r.Read(buf[n:])
			n += more
		}
		if errors.Is(err, io.EOF) {
			_, err = visit(buf[:n], from, n)
			return err
		} else if err != nil {
			return err
		}
		next, err := visit(buf[:], from, n-ahead)
		if err != nil {
			return err
		}
		n = copy(buf[:], buf[next-behind:])
	}
}

func lower(c byte) byte {
	if isUpper(c) {
		return c + 'a' - 'A'
	}
	return c
}

func equalFold(b []byte, lowered string) bool {
	for i, c := range b {
		if lower(c) != lowered[i] {
			return false
		}
	}
	return true
}

// endsWith reports whether b ends with one of the lower-case suffixes, in any case.
func endsWith(b []byte, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return len(b) >= len(s) && equalFold(b[len(b)-len(s):], s) })
}

// mentions reports whether the last n bytes of b hold one of the words.
func mentions(b []byte, n int, words ...string) bool {
	b = bytes.ToLower(b[max(0, len(b)-n):])
	return slices.ContainsFunc(words, func(w string) bool { return bytes.Contains(b, []byte(w)) })
}

// byteAt returns b[i], or a line end outside b.
func byteAt(b []byte, i int) byte {
	if i < 0 || i >= len(b) {
		return '\n'
	}
	return b[i]
}

func isUpper(c byte) bool     { return c-'A' < 26 }
func isLetter(c byte) bool    { return isUpper(c &^ 0x20) }
func isDigit(c byte) bool     { return c-'0' < 10 }
func isAlnum(c byte) bool     { return isLetter(c) || isDigit(c) }
func isHexDigit(c byte) bool  { return isDigit(c) || (c|0x20)-'a' < 6 }
func isPrintable(c byte) bool { return c-' ' < 95 }
func isNameByte(c byte) bool  { return isAlnum(c) || strings.IndexByte("._-", c) >= 0 }
