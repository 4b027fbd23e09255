// Package jsonscan reads JSON as Python writes it, NaN and Infinity included,
// and keeps what a decoder throws away: the order of keys, each number as it
// was written, and where each value lies. That is what comparing a file digit
// by digit, or changing it in place, needs.
//
// [Parse] reads one value from memory. [Stream] reads a file of any length, one
// record at a time.
package jsonscan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Kind is a type of JSON value.
type Kind byte

// The kinds. NaN and the infinities are numbers.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// Limits on one value.
const (
	maxDepth  = 200
	maxValues = 5_000_000
)

// manyValues is the most that are kept of a value before it is known to be whole and within the limits.
const manyValues = 1 << 15

// A Value is a JSON value and its place in the text.
type Value struct {
	Kind Kind
	// Key is the value's name in its object.
	Key string
	// Text is a string's content, or any other scalar as written.
	Text       string
	Items      []Value
	Start, End int
}

// Get returns the last member with that key, as Python would, or nil.
func (v *Value) Get(key string) *Value {
	for i := len(v.Items) - 1; i >= 0 && v.Kind == Object; i-- {
		if v.Items[i].Key == key {
			return &v.Items[i]
		}
	}
	return nil
}

// ErrCut means that the text ended in the middle of a value.
var ErrCut = errors.New("the text ends in the middle of a value")

// Parse reads the first value of s. With an error, End is where it lies.
func Parse(s string) (v Value, err error) {
	err = new(parser).parse(s, &v)
	return v, err
}

type parser struct {
	s          string
	at, values int
	// levels holds the items at each depth. Only one list or object is open at
	// a depth, so its items lie side by side and are written in place.
	levels []level
	// keep is the number of values after which the items are only counted.
	keep int
}

type level struct {
	block []Value
	count int
}

// parse reads the first value of s, in the memory of the one that it read before.
// A large value is read twice, so that it takes just the memory that it needs, and none if it is refused.
func (p *parser) parse(s string, v *Value) error {
	if err := p.pass(s, v, manyValues); err != nil || p.values <= manyValues {
		return err
	}
	for i, l := range p.levels {
		p.levels[i].block = slices.Grow(l.block[:0], l.count)
	}
	return p.pass(s, v, maxValues)
}

func (p *parser) pass(s string, v *Value, keep int) error {
	p.s, p.at, p.values, p.keep = s, 0, 0, keep
	for i, l := range p.levels {
		p.levels[i] = level{block: l.block[:0]}
	}
	err := p.value(v, 0)
	v.End = p.at
	return err
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for s, i := p.s, p.at; i < len(s); i++ {
		if c := s[i]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			p.at = i
			return c
		}
	}
	p.at = len(p.s)
	return 0
}

func (p *parser) expected(what string) error {
	if p.at >= len(p.s) {
		return ErrCut
	}
	found, _, _ := strings.Cut(p.s[p.at:min(p.at+20, len(p.s))], "\n")
	return fmt.Errorf("expected %s, found %q", what, found)
}

// value sets all of v but its key.
func (p *parser) value(v *Value, depth int) (err error) {
	v.Text, v.Items = "", nil
	if p.values++; p.values > maxValues || depth > maxDepth {
		return errors.New("one record may hold at most 5,000,000 values, nested 200 deep")
	}
	c := p.peek()
	v.Start = p.at
	switch c {
	case '{':
		v.Kind = Object
		v.Items, err = p.items('}', depth)
	case '[':
		v.Kind = List
		v.Items, err = p.items(']', depth)
	case '"':
		v.Kind = String
		v.Text, err = p.quoted()
	default:
		v.Kind, v.Text, err = p.bare()
	}
	v.End = p.at
	return err
}

func (p *parser) items(closer byte, depth int) (items []Value, err error) {
	p.at++
	if depth == len(p.levels) {
		p.levels = append(p.levels, level{})
	}
	block := p.levels[depth].block
	first, count := len(block), 0
	for c := p.peek(); c != closer; c = p.peek() {
		if count++; count > 1 {
			if c != ',' {
				return nil, p.expected(fmt.Sprintf("a comma or %c", closer))
			}
			p.at++
		}
		if p.values > p.keep {
			block, first = block[:0], 0
		}
		if len(block) == cap(block) {
			block, first = moved(block[first:], cap(block)), 0
		}
		block = block[:len(block)+1]
		item := &block[len(block)-1]
		if closer == ']' {
			item.Key = ""
		} else if item.Key, err = p.key(); err != nil {
			return nil, err
		}
		if err := p.value(item, depth+1); err != nil {
			return nil, err
		}
	}
	p.at++
	p.levels[depth] = level{block, p.levels[depth].count + count}
	return slices.Clip(block[first:]), nil
}

// moved copies the items of the open list or object from a block that is full to a new one.
func moved(open []Value, full int) []Value {
	block := slices.Grow([]Value(nil), max(8, min(2*full, 1024), len(open)+len(open)/2))
	return append(block, open...)
}

func (p *parser) key() (string, error) {
	if p.peek() != '"' {
		return "", p.expected("a key in double quotes")
	}
	key, err := p.quoted()
	if err != nil {
		return "", err
	}
	if p.peek() != ':' {
		return "", p.expected("a colon")
	}
	p.at++
	return key, nil
}

func (p *parser) quoted() (string, error) {
	s, start, escaped := p.s, p.at, false
	for i := start + 1; i < len(s); i++ {
		if i = plainEnd(s, i); i == len(s) {
			break
		}
		switch s[i] {
		case '\\':
			escaped = true
			i++
		case '\n':
			p.at = i
			return "", errors.New("the line ends in the middle of a string")
		case '"':
			if p.at = i + 1; escaped {
				return unescape(s[start:p.at])
			}
			return s[start+1 : i], nil
		}
	}
	p.at = len(s)
	return "", ErrCut
}

func unescape(quoted string) (s string, err error) {
	err = json.Unmarshal([]byte(quoted), &s)
	return s, err
}

func endsWord(c byte) bool { return c == ',' || c <= ' ' || c == '}' || c == ']' }

func (p *parser) bare() (Kind, string, error) {
	s := p.s[p.at:]
	end := numberEnd(s)
	if end > 0 && (end == len(s) || endsWord(s[end])) {
		p.at += end
		return Number, s[:end], nil
	}
	for end < len(s) && !endsWord(s[end]) {
		end++
	}
	kind := Number
	switch s[:end] {
	case "null":
		kind = Null
	case "true", "false":
		kind = Bool
	case "NaN", "Infinity", "-Infinity":
	default:
		if end == len(s) {
			return 0, "", ErrCut
		}
		return 0, "", p.expected("a value")
	}
	p.at += end
	return kind, s[:end], nil
}

// numberEnd returns the length of the number that s starts with, or 0 if that is none or is malformed.
func numberEnd(s string) int {
	from := 0
	if s != "" && s[0] == '-' {
		from++
	}
	end := digitsEnd(s, from)
	if from < end && end < len(s) && s[end] == '.' {
		from = end + 1
		end = digitsEnd(s, from)
	}
	if from < end && end < len(s) && s[end]|0x20 == 'e' {
		if from = end + 1; from < len(s) && (s[from] == '+' || s[from] == '-') {
			from++
		}
		end = digitsEnd(s, from)
	}
	if from == end {
		return 0
	}
	return end
}

func digitsEnd(s string, i int) int {
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return i
}

// plainEnd passes over the bytes of a string that have no meaning of their own.
func plainEnd(s string, i int) int {
	for i < len(s) && s[i] > '"' && s[i] != '\\' {
		i++
	}
	return i
}
