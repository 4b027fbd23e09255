package project

import (
	"os"
	"regexp"
	"testing"

	"github.com/artifact/artifact/internal/tree"
)

func TestPlanIsAsTheManualSays(t *testing.T) {
	page, err := os.ReadFile("../../docs/run-record.md")
	if err != nil {
		t.Fatal(err)
	}
	vector := regexp.MustCompile("(?s)```yaml\n(.*?)```\n```json\n(.*?)```").FindSubmatch(page)
	if vector == nil {
		t.Fatal("the page has no vector")
	}
	f, err := Parse(vector[1])
	if err != nil {
		t.Fatal(err)
	}
	if got, want := f.Plan()["claims.gain"], tree.Sum(vector[2]); got != want {
		t.Errorf("the claim's digest is %s, and that of the page's text is %s", got, want)
	}
}
