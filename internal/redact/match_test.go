package redact

import (
	"strings"
	"testing"
)

// The search leaps several bytes at a time, so every alignment and both ends count.
func TestFoundAtEveryOffset(t *testing.T) {
	const commit = "abcdef0123456789abcdef0123456789abcdef01"
	r := New([]Identifier{{Term, "zorblax"}, {Commit, commit}})
	for before := range 18 {
		for after := range 10 {
			pad := func(s string) string { return strings.Repeat(" ", before) + s + strings.Repeat(" ", after) }
			for _, s := range []string{"zorblax", "ZORBLAX", commit[:7], "%20" + commit} {
				if got := r.String(pad(s)); got == pad(s) || got != pad(r.String(s)) {
					t.Errorf("%q became %q", pad(s), got)
				}
			}
			if s := pad("9" + commit); r.String(s) != s {
				t.Errorf("%q is part of a longer id, and became %q", s, r.String(s))
			}
		}
	}
}
