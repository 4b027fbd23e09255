package verify

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/testenv"
)

func TestGrade(t *testing.T) {
	type found = []finding.Finding
	f := func(code string) finding.Finding { return finding.Finding{Code: code} }
	of := func(code, report string) finding.Finding { return finding.Finding{Code: code, Report: report} }
	unchecked := finding.Finding{Code: "could-not-run", Unchecked: true}
	for name, c := range map[string]struct {
		found                      found
		author                     bool
		claimed, required, vouched rlevel.Level
		// want is the supported and confirmed level, the exit code, and each report's supported level.
		want string
	}{
		"nothing in the way":                  {want: "R5 R5 0 R5 R5 R0"},
		"a gap is no failure":                 {found: found{f("readme-missing")}, want: "R1 R1 0 R1 R1 R0"},
		"a warning changes nothing":           {found: found{f("lock-drift")}, want: "R5 R5 0 R5 R5 R0"},
		"an error that blocks no level":       {found: found{f("secret")}, want: "R5 R5 1 R5 R5 R0"},
		"a code with no check":                {found: found{f("no-such")}, want: "none none 1 none none none"},
		"not run":                             {found: found{f("smoke-not-run")}, want: "R5 R1 0 R5 R5 R0"},
		"what fails lowers what is supported": {found: found{of("report-differs", "b")}, want: "R1 R1 1 R5 R1 R0"},
		"a gap in one report's runs":          {found: found{{Code: "seed-unknown", Runs: []string{"1"}}}, want: "R1 R1 0 R1 R5 R0"},
		"a gap in runs that no report uses":   {found: found{{Code: "seed-unknown", Runs: []string{"3"}}}, want: "R5 R5 0 R5 R5 R0"},
		"a missing illustration":              {found: found{of("output-missing", "photo")}, want: "none none 1 R5 R5 none"},
		"an illustration that was not seen":   {found: found{{Code: "snapshot-used", Report: "photo", Blocks: rlevel.R0}}, want: "R5 none 0 R5 R5 R0"},
		"overclaimed":                         {found: found{f("readme-missing")}, claimed: rlevel.R2, want: "R1 R1 1 R1 R1 R0"},
		"claimed, and only not confirmed":     {found: found{f("smoke-not-run")}, claimed: rlevel.R2, want: "R5 R1 0 R5 R5 R0"},
		"an author requires the supported":    {found: found{f("smoke-not-run")}, author: true, required: rlevel.R2, want: "R5 R1 0 R5 R5 R0"},
		"a reviewer requires the confirmed":   {found: found{f("smoke-not-run")}, required: rlevel.R2, want: "R5 R1 1 R5 R5 R0"},
		"could not run":                       {found: found{unchecked}, want: "R5 R1 3 R5 R5 R0"},
		"missed for that reason alone":        {found: found{unchecked}, required: rlevel.R2, want: "R5 R1 3 R5 R5 R0"},
		"missed for another reason too":       {found: found{unchecked, f("readme-missing")}, required: rlevel.R2, want: "R1 R1 1 R1 R1 R0"},
		"an error wins over could not run":    {found: found{unchecked, f("secret")}, want: "R5 R1 1 R5 R5 R0"},
		"vouched as far as the signer saw":    {found: found{f("smoke-not-run"), f("not-rerun")}, vouched: rlevel.R2, want: "R5 R2 0 R5 R5 R0"},
		"vouched, and failed here":            {found: found{f("smoke-failed")}, vouched: rlevel.R3, want: "R1 R1 1 R1 R1 R0"},
		"vouched, and not supported":          {found: found{f("repeat-missing")}, vouched: rlevel.R3, want: "R2 R2 0 R2 R2 R0"},
		"vouched, and could not run here":     {found: found{unchecked}, vouched: rlevel.R2, want: "R5 R5 3 R5 R5 R0"},
		"contradicted":                        {found: found{f(contradicted)}, want: "R3 R3 0 R3 R3 R0"},
	} {
		r := newResult(c.author)
		r.Level.Claimed = c.claimed
		r.Reports = []*result.Report{{Name: "a", Attempts: []string{"1"}}, {Name: "b", Attempts: []string{"2"}}, {Name: "photo", Illustration: true}}
		grade(r, c.found, c.vouched, c.required, 0)
		got := fmt.Sprintf("%s %s %d", r.Level.Supported, r.Level.Confirmed, r.Exit)
		for _, report := range r.Reports {
			got += " " + string(report.Level.Supported)
		}
		if got != c.want || r.OK != (r.Exit == 0) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoLevelWithoutResults(t *testing.T) {
	for want, reports := range map[rlevel.Level][]*result.Report{rlevel.None: nil, rlevel.R0: {{Name: "theirs", Quoted: "a paper"}}} {
		r := newResult(false)
		r.Reports = reports
		if grade(r, nil, rlevel.R3, "", 0); r.Level.Supported != want || r.Level.Confirmed != want {
			t.Errorf("got %v, want %s", r.Level, want)
		}
	}
}

func TestChecksAreWhole(t *testing.T) {
	for _, c := range Checks() {
		if Lookup(c.Code) != c || c.Summary == "" || c.Remedy == "" || c.Severity == finding.Gap && !c.Blocks.Valid() || c.Severity == finding.Warning && c.Blocks != "" {
			t.Errorf("%s is given twice, lacks words, or blocks what its severity does not", c.Code)
		}
	}
}

// TestEveryCodeHasACheck follows codes into finding.New and Finding.Code, and into every function with a parameter named code.
func TestEveryCodeHasACheck(t *testing.T) {
	files := parseSource(t)
	takesCode := map[string]int{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			name, signature := declared(node)
			if signature == nil || name == "Lookup" {
				continue
			}
			at := 0
			for _, field := range signature.Params.List {
				for _, param := range field.Names {
					if at++; param.Name == "code" {
						takesCode[name] = at
					}
				}
			}
		}
	}
	shape, seen := regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`), 0
	for path, file := range files {
		for node := range ast.Preorder(file) {
			for _, value := range codeValues(node, takesCode) {
				literal, ok := value.(*ast.BasicLit)
				if !ok {
					continue
				}
				if code, _ := strconv.Unquote(literal.Value); shape.MatchString(code) {
					if seen++; Lookup(code) == nil {
						t.Errorf("%s: %s has no check", path, code)
					}
				}
			}
		}
	}
	if seen < len(Checks()) {
		t.Errorf("only %d codes were seen", seen)
	}
}

func parseSource(t *testing.T) map[string]*ast.File {
	files := map[string]*ast.File{}
	for _, dir := range []string{"..", "../../cmd"} {
		if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				files[path], err = parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	// init's notes have codes too, and are not findings. No caller of datameta reports its error.
	maps.DeleteFunc(files, func(path string, _ *ast.File) bool {
		return slices.Contains([]string{"adopt", "datameta"}, filepath.Base(filepath.Dir(path)))
	})
	return files
}

// declared returns the function that a node declares, or assigns to a name.
func declared(node ast.Node) (string, *ast.FuncType) {
	switch n := node.(type) {
	case *ast.FuncDecl:
		return n.Name.Name, n.Type
	case *ast.AssignStmt:
		if literal, ok := n.Rhs[0].(*ast.FuncLit); ok {
			return lastName(n.Lhs[0]), literal.Type
		}
	}
	return "", nil
}

func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// codeValues returns what a node passes as, assigns to or compares with a code.
func codeValues(node ast.Node, takesCode map[string]int) (values []ast.Expr) {
	pair := func(name, value ast.Expr) {
		if strings.EqualFold(lastName(name), "code") {
			values = append(values, value)
		}
	}
	switch n := node.(type) {
	case *ast.CallExpr:
		if at := takesCode[lastName(n.Fun)]; at > 0 && at <= len(n.Args) {
			values = append(values, n.Args[at-1])
		}
	case *ast.KeyValueExpr:
		pair(n.Key, n.Value)
	case *ast.BinaryExpr:
		pair(n.X, n.Y)
	case *ast.AssignStmt:
		for i := range min(len(n.Lhs), len(n.Rhs)) {
			pair(n.Lhs[i], n.Rhs[i])
		}
	}
	return values
}

// Only a late check may depend on what was asked for: the others have looked before that is known.
func TestChecksOfWhatWasSeenAreLate(t *testing.T) {
	for _, c := range Checks() {
		if c.Run != nil && c.Confirms && !c.Late {
			t.Errorf("%s must be late", c.Code)
		}
	}
}

// A line of a story that starts with ! expects no finding.
func TestEveryCheckIsExpectedInSomeTest(t *testing.T) {
	var tests []byte
	for _, pattern := range []string{"../*/*_test.go", "../../cmd/artifact/*_test.go", "../../cmd/artifact/testdata/script/*", "../../testdata/vectors/*.json"} {
		for _, name := range testenv.Must(filepath.Glob(pattern)) {
			tests = append(tests, testenv.Must(os.ReadFile(name))...)
		}
	}
	tests = regexp.MustCompile(`(?m)^[!#].*`).ReplaceAll(tests, nil)
	for _, c := range Checks() {
		if !bytes.Contains(tests, []byte(c.Code)) {
			t.Errorf("no test expects %s", c.Code)
		}
	}
}
