package lock

import (
	"cmp"
	"slices"
	"strings"
)

var (
	versionForm = pattern(`^v?(?:\d+!)?(\d+(?:[.-]\d+)*)([^+]*)(?:\+(.*))?$`)
	clauseForm  = pattern(`^(===?|[<>]=?|[~!]=|=)?\s*(.*?)(\.?\*)?$`)
)

// A version is split as 1.7.0 rc1 +cu92 is. Its numbers stay text, of any length.
type version struct {
	release       []string
	suffix, local string
}

func parseVersion(s string) (version, bool) {
	m := versionForm().FindStringSubmatch(strings.ToLower(strings.TrimSpace(s)))
	if m == nil {
		return version{}, false
	}
	v := version{suffix: strings.ReplaceAll(Normalize(m[2]), "-", ""), local: Normalize(m[3])}
	for number := range strings.SplitSeq(Normalize(m[1]), "-") {
		v.release = append(v.release, strings.TrimLeft(number, "0"))
	}
	return v, true
}

// order compares the first n numbers of two releases. A missing number is zero.
func order(a, b version, n int) int {
	x, y := slices.Concat(a.release, make([]string, n)), slices.Concat(b.release, make([]string, n))
	return slices.CompareFunc(x[:n], y[:n], func(p, q string) int {
		return cmp.Or(cmp.Compare(len(p), len(q)), strings.Compare(p, q))
	})
}

// agree reports whether two values of Environment.Packages can both be true.
// want may be a version, its first numbers, or a range.
func agree(want, have string) bool {
	haves := strings.Split(strings.TrimSuffix(have, ifNeeded), alternatives)
	for w := range strings.SplitSeq(strings.TrimSuffix(want, ifNeeded), "|") {
		if slices.ContainsFunc(haves, func(h string) bool { return satisfies(strings.TrimSpace(w), h) }) {
			return true
		}
	}
	return false
}

func satisfies(want, have string) bool {
	if want == anyVersion || want == have {
		return true
	}
	// A checkout has a version and a commit, and a lock may give either.
	have, haveCommit, _ := strings.Cut(have, "commit ")
	want, wantCommit, _ := strings.Cut(want, "commit ")
	if wantCommit != "" && (haveCommit != "" || want == "") {
		return wantCommit == haveCommit
	}
	h, ok := parseVersion(have)
	for clause := range strings.SplitSeq(want, ",") {
		ok = ok && meets(strings.TrimSpace(clause), h)
	}
	return ok
}

func meets(clause string, have version) bool {
	m := clauseForm().FindStringSubmatch(clause)
	if m == nil {
		return false
	}
	want, ok := parseVersion(m[2])
	if !ok {
		return false
	}
	stated := len(want.release)
	whole := order(have, want, max(stated, len(have.release)))
	switch m[1] {
	case ">=":
		return whole >= 0
	case ">":
		return whole > 0
	case "<=":
		return whole <= 0
	case "<":
		return whole < 0
	case "~=":
		return whole >= 0 && order(have, want, stated-1) == 0
	case "!=":
		return whole != 0 && (m[3] == "" || order(have, want, stated) != 0)
	}
	// conda's builds of PyTorch's libraries keep the a0 of their source, with no commit after it.
	repackaged := have.suffix == "a0" && have.local == ""
	sameBuild := want.local == "" || have.local == "" || want.local == have.local
	sameSuffix := want.suffix == have.suffix || m[3] != "" ||
		want.suffix == "" && (len(have.release) > stated || strings.HasPrefix(have.suffix, "post") || repackaged)
	return order(have, want, stated) == 0 && sameSuffix && sameBuild
}
