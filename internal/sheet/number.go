package sheet

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// What [Reader.Number] says of a cell that holds no number. Test for them with
// [errors.Is].
var (
	ErrEmpty = errors.New("the cell is empty")
	ErrText  = errors.New("the cell is not a number")
)

// Number reads a cell of the row that [Reader.Next] last returned. NaN, NA,
// null and their like are NaN. An empty cell is [ErrEmpty], and words are
// [ErrText]. A number that could be read in two ways is an [*Error].
func (r *Reader) Number(cell string) (float64, error) {
	_, v, err := r.read(cell)
	return v, err
}

// Plain is [Reader.Number] without the rounding: it returns the number as text,
// with a decimal point and an ASCII sign.
func (r *Reader) Plain(cell string) (string, error) {
	plain, _, err := r.read(cell)
	return plain, err
}

func (r *Reader) read(cell string) (plain string, v float64, err error) {
	s := ascii(strings.TrimSpace(cell))
	if s == "" {
		return "", 0, &cellError{r.name, r.line, cell, ErrEmpty}
	}
	if v, ok := Float(s); ok {
		if r.decimalComma && thousands(s, '.') {
			return "", 0, r.ambiguous(cell, "has a point where other cells have a decimal comma")
		}
		return s, v, nil
	}
	if point, ok := withPoint(s); ok {
		if !r.decimalComma && thousands(s, ',') {
			return "", 0, r.ambiguous(cell, "may have a decimal comma or a thousands separator")
		}
		v, _ = Float(point)
		return point, v, nil
	}
	if decorated(s) {
		return "", 0, r.ambiguous(cell, "has thousands separators or a percent sign")
	}
	if inner := strings.Trim(s, "()-"); numeric(inner) && (s == inner+"-" || s == "("+inner+")") {
		return "", 0, r.ambiguous(cell, "may be negative, as accountants write it")
	}
	return "", 0, &cellError{r.name, r.line, cell, ErrText}
}

// ascii replaces the Unicode minus, and full-width digits and marks.
func ascii(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '−':
			return '-'
		case '＋' <= r && r <= '９':
			return r - '０' + '0'
		}
		return r
	}, s)
}

func (r *Reader) ambiguous(cell, why string) error {
	return &Error{r.name, r.line, fmt.Sprintf("%q %s", cell, why), "Write plain numbers, such as 1234.5."}
}

// A cellError is worded only when printed, since most are just tested for.
type cellError struct {
	name  string
	line  int
	cell  string
	cause error
}

func (e *cellError) Error() string {
	return fmt.Sprintf("%s: line %d: %v: %q", e.name, e.line, e.cause, e.cell)
}

func (e *cellError) Unwrap() error { return e.cause }

// Float reads a decimal number, an infinity, or a word for a missing number.
func Float(s string) (float64, bool) {
	if s == "" {
		return 0, false
	}
	if c := s[len(s)-1]; '0' <= c && c <= '9' || c == '.' {
		v, err := strconv.ParseFloat(s, 64)
		return v, (err == nil || errors.Is(err, strconv.ErrRange)) && !hexOrGrouped(s)
	}
	if len(s) > len("-infinity") {
		return 0, false
	}
	switch strings.ToLower(s) {
	case "nan", "-nan", "+nan", "na", "n/a", "<na>", "null", "none", "#n/a", "#div/0!", "#num!", "#value!":
		return math.NaN(), true
	case "inf", "+inf", "infinity", "+infinity":
		return math.Inf(1), true
	case "-inf", "-infinity":
		return math.Inf(-1), true
	}
	return 0, false
}

// withPoint rewrites a number that has a decimal comma.
func withPoint(s string) (string, bool) {
	if strings.Count(s, ",") != 1 || strings.HasSuffix(s, ",") {
		return "", false
	}
	s = strings.Replace(s, ",", ".", 1)
	_, ok := Float(s)
	return s, ok
}

// thousands reports whether s has the shape of 1,234.
func thousands(s string, mark byte) bool {
	whole, group, _ := strings.Cut(strings.TrimLeft(s, "+-"), string(rune(mark)))
	return 1 <= len(whole) && len(whole) <= 3 && whole[0] != '0' && len(group) == 3 && strings.Trim(whole+group, "0123456789") == ""
}

func plainlyDecimalComma(s string) bool {
	s = ascii(s)
	_, ok := withPoint(s)
	return ok && !thousands(s, ',')
}

// decorated reports whether s is a percentage, or digits in groups of three.
func decorated(s string) bool {
	if number, ok := strings.CutSuffix(s, "%"); ok {
		number = strings.TrimSpace(number)
		_, plain := Float(strings.Replace(number, ",", ".", 1))
		return plain
	}
	groups := strings.FieldsFunc(strings.TrimLeft(s, "+-"), func(r rune) bool { return strings.ContainsRune(",. '’_\u00a0\u202f", r) })
	return len(groups) > 1 && len(groups[0]) <= 3 && len(groups[1]) == 3 && strings.Trim(strings.Join(groups, ""), "0123456789") == ""
}

// numeric reports whether a cell is a number in any spelling that has digits.
func numeric(s string) bool {
	if !strings.ContainsAny(s, "0123456789") {
		return false
	}
	s = ascii(s)
	_, plain := Float(s)
	_, comma := withPoint(s)
	return plain || comma || decorated(s)
}

// hexOrGrouped reports whether s has a mark that only Go reads as part of a number.
func hexOrGrouped(s string) bool {
	for i := range len(s) {
		if s[i]|0x20 == 'x' || s[i] == '_' {
			return true
		}
	}
	return false
}
