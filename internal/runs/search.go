package runs

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// search returns the first match in a file of each pattern that is not nil.
func (r *Run) search(w *World, name string, patterns ...*regexp.Regexp) [][]string {
	var question strings.Builder
	for _, p := range patterns {
		if question.WriteByte(0xff); p != nil {
			question.WriteString(p.String())
		}
	}
	matches, err := once(w, r, reading{name, "search", question.String()}, func() ([][]string, error) {
		s := newSearcher(patterns)
		return s.matches, r.lines(w, name, s.look)
	})
	if err != nil {
		r.fault("metrics-invalid", name, err)
	}
	return matches
}

// A searcher tries a pattern only on the lines that hold a word which all its matches do.
type searcher struct {
	patterns []*regexp.Regexp
	words    [][]byte
	matches  [][]string
	lower    []byte
}

func newSearcher(patterns []*regexp.Regexp) *searcher {
	s := &searcher{patterns: patterns, words: make([][]byte, len(patterns)), matches: make([][]string, len(patterns))}
	for i, p := range patterns {
		if p != nil {
			s.words[i] = wordOf(p)
		}
	}
	return s
}

// look tries the patterns that have no match yet, and reports whether any are left.
func (s *searcher) look(line []byte) (more bool) {
	// Beyond ASCII, other letters fold to k and s.
	plain := !slices.ContainsFunc(line, func(c byte) bool { return c >= utf8.RuneSelf })
	s.lower = append(s.lower[:0], line...)
	for i, c := range line {
		if 'A' <= c && c <= 'Z' {
			s.lower[i] = c - 'A' + 'a'
		}
	}
	for i, p := range s.patterns {
		if p == nil || s.matches[i] != nil {
			continue
		}
		if (!plain || bytes.Contains(s.lower, s.words[i])) && p.Match(line) {
			s.matches[i] = p.FindStringSubmatch(string(line))
		} else {
			more = true
		}
	}
	return more
}

// patternWords spares each of many runs the parsing of its group's patterns.
var patternWords sync.Map

func wordOf(p *regexp.Regexp) []byte {
	word, known := patternWords.Load(p.String())
	if !known {
		parsed, _ := syntax.Parse(p.String(), syntax.Perl) // it has been compiled
		word = []byte(neededWord(parsed))
		patternWords.Store(p.String(), word)
	}
	return word.([]byte)
}

// neededWord returns, in lower case, the longest ASCII text that every match holds. It may be empty.
func neededWord(re *syntax.Regexp) (word string) {
	switch re.Op { //nolint:exhaustive // the others need no text
	case syntax.OpLiteral:
		if !slices.ContainsFunc(re.Rune, func(c rune) bool { return c >= utf8.RuneSelf }) {
			word = strings.ToLower(string(re.Rune))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if other := neededWord(part); len(other) > len(word) {
				word = other
			}
		}
	}
	return word
}
