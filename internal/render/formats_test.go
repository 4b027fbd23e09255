package render

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	goldhtml "github.com/yuin/goldmark/v2/renderer/html"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/verify"
)

func TestMarkdownTextStaysText(t *testing.T) {
	tags := func(name string) (page, tags string) {
		var b bytes.Buffer
		source := []byte(written(t, hostile(t, name), "markdown", Style{}))
		doc := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source)
		if err := goldhtml.New(goldhtml.WithExtensions(extension.NewGFMHTMLRenderer()), goldhtml.WithUnsafe()).Render(&b, source, doc); err != nil {
			t.Fatal(err)
		}
		return b.String(), strings.Join(regexp.MustCompile(`<[a-z]+`).FindAllString(b.String(), -1), "")
	}
	_, want := tags("plain")
	page, got := tags("# <b>x</b> ![a](b) *c* _d_ `e` | ~~f~~ https://example.org www.example.org a@example.org &lt; \\")
	if got != want {
		t.Errorf("the text made markup:\n%s", page)
	}
	has(t, page, "FAILED", "&lt;b&gt;x&lt;/b&gt; ![a](b) *c* _d_ `e` | ~~f~~ https://example.org", "&amp;lt; \\", "<table>", "To reach R1")
}

func TestSARIFStaysWithinGitHubsLimit(t *testing.T) {
	r := &result.Result{Findings: slices.Repeat([]finding.Finding{{Code: "x"}}, maxResults+1)}
	if got := len(sarifLog(r, "")["runs"].([]object)[0]["results"].([]object)); got != 25_000 {
		t.Errorf("%d results", got)
	}
}

func TestSARIF(t *testing.T) {
	r := troubled(t)
	add(r, finding.Finding{Code: "x", Severity: finding.Warning, Path: "a b/é:%#.csv", Message: "{0} [a](b)", Paths: []string{"a b/é:%#.csv", "all.csv#seed=1", "../up"}})
	type location struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                     string
						ShortDescription, Help struct{ Text string }
					}
				}
			}
			Results []struct {
				RuleID, Level               string
				RuleIndex                   int
				Locations, RelatedLocations []location
			}
		}
	}
	out := written(t, r, "sarif", Style{Folder: "papers/one"})
	if err := json.Unmarshal([]byte(out), &log); err != nil || log.Version != "2.1.0" {
		t.Fatal(err, out)
	}
	var got []any
	for _, res := range log.Runs[0].Results {
		if rule := log.Runs[0].Tool.Driver.Rules[res.RuleIndex]; rule.ID != res.RuleID || rule.Help.Text == "" || rule.ShortDescription.Text == "" {
			t.Errorf("%s has the rule %+v", res.RuleID, rule)
		}
		got = append(got, res.Level)
		for _, l := range append(res.Locations, res.RelatedLocations...) {
			got = append(got, l.PhysicalLocation.ArtifactLocation.URI, l.PhysicalLocation.Region.StartLine)
		}
	}
	flat, _ := json.Marshal(got)
	has(t, string(flat), `["note","papers/one/artifact.yaml",1,"error","papers/one/tables/main.csv",3,"error","papers/one/outputs/ours/seed_4",1,`+
		`"warning","papers/one/a%20b/%C3%A9%3A%25%23.csv",1,"papers/one/all.csv",1,"papers/one/artifact.yaml",1]`)
	has(t, out, verify.Lookup("report-differs").Summary)
	has(t, out, "{{0}} [a] (b)")
}

func TestJUnit(t *testing.T) {
	notRun := study(3)
	notRun.Reports[0].Rebuild = result.NotRun
	for want, r := range map[string]*result.Result{"passed": study(3), "skipped": notRun, "error": unchecked(), "failure": troubled(t)} {
		var all struct {
			Suite junitSuite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(written(t, r, "junit", Style{})), &all); err != nil {
			t.Fatal(err)
		}
		s, outcomes := all.Suite, map[string]string{}
		for _, c := range s.Cases {
			outcomes[c.Class+" "+c.Name] = map[[3]bool]string{{}: "passed", {true}: "failure", {1: true}: "error", {2: true}: "skipped"}[[3]bool{c.Failure != nil, c.Error != nil, c.Skipped != nil}]
		}
		if outcomes["artifact.reports main"] != want || len(outcomes) != s.Tests || (s.Failures+s.Errors == 0) != r.OK {
			t.Errorf("want %s, got %v", want, outcomes)
		}
	}
}

func TestBadge(t *testing.T) {
	author := study(3)
	author.Author = true
	for want, r := range map[string]*result.Result{"R2 confirmed": study(3), "R2 supported": author, "not checked": unchecked(), "failed": troubled(t)} {
		var badge struct {
			Words []string `xml:"g>text"`
		}
		if err := xml.Unmarshal([]byte(written(t, r, "badge", Style{})), &badge); err != nil || badge.Words[1] != want {
			t.Errorf("want %s, got %v, %v", want, badge.Words, err)
		}
	}
}
