package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/result"
)

// behind returns the positions of the runs that a cell leads to, and what the page says of them.
func behind(t *testing.T, page, cell string) [2]string {
	t.Helper()
	var sets [][2]string
	link := regexp.MustCompile(`data-runs="(\d+)">` + regexp.QuoteMeta(cell) + `<`).FindStringSubmatch(page)
	if err := json.Unmarshal([]byte(regexp.MustCompile(`id="sets">(.*?)</script>`).FindStringSubmatch(page)[1]), &sets); err != nil || link == nil {
		t.Fatalf("%s leads nowhere: %v", cell, err)
	}
	n, _ := strconv.Atoi(link[1])
	return sets[n]
}

func TestCellsLeadToTheirRuns(t *testing.T) {
	for _, c := range []struct{ name, table, runs, says string }{
		{"by row", "model,accuracy\nOurs,0.81\n", "3-5", "method = Ours"},
		{"by column", "metric,base,ours\naccuracy,0.81,0.9\n", "0-2", "method = base"},
		{"by both", "seed,base,ours\n1,0.7,0.81\n", "4", "seed = 1, method = ours"},
		{"by a named setting", "method,seed=2\nbase,0.81\n", "2", "method = base, seed = 2"},
		{"not by a result that equals a seed", "method,n,accuracy\nours,2,0.81\n", "3-5", "method = ours."},
		{"by nothing", "model,accuracy\nmean,0.81\n", "0-5", "No label"},
	} {
		r := study(3)
		r.Reports[0].Outputs[0].Packed = []byte(c.table)
		if got := behind(t, written(t, r, "html", Style{}), "0.81"); got[0] != c.runs || !strings.Contains(got[1], c.says) {
			t.Errorf("%s: %q", c.name, got)
		}
	}
	r := study(3)
	r.Reports[0].Outputs[0].Cells = []result.TableCell{{Row: "ours", Column: "accuracy", Attempts: []string{"ours2", "ours0"}}}
	if got := behind(t, written(t, r, "html", Style{}), "0.812"); got[0] != "3 5" || !strings.Contains(got[1], "exactly") {
		t.Errorf("a built-in table: %q", got)
	}
}

func TestPageShowsWhatIsWrong(t *testing.T) {
	has(t, written(t, troubled(t), "html", Style{}), "Failed", "Errors", `class="ladder"`, "To reach R1", `class="interval"`,
		"<del>0.912</del> <ins>0.812 rebuilt</ins>", "As packed", "Rebuilt here", "4: excluded: out of memory", "4: 1 run missing: outputs/ours/seed_4",
		"captured", "stage0.pt", "<ul>", "stage1.pt", "<ul>", "stage2.pt")
	lacks(t, written(t, study(3), "html", Style{}), "<mark>", "Errors")
}

func TestPageTextStaysText(t *testing.T) {
	tags := func(name string) string {
		return strings.Join(regexp.MustCompile(`<[a-z/!]+|"`).FindAllString(strings.Split(written(t, hostile(t, name), "html", Style{}), `id="sets"`)[0], -1), "")
	}
	const attack = `"></script><!--<img src onerror='go()'>`
	lacks(t, written(t, hostile(t, attack), "html", Style{}), "<img src onerror", "</script><!--")
	if tags(attack) != tags("plain") {
		t.Error("the text made markup")
	}
}

func TestOddNumbersAndCyclesStillMakeAPage(t *testing.T) {
	r := study(3)
	r.Claims[0].Arms[0].Points, r.Claims[0].Low = []float64{math.NaN(), math.MaxFloat64, -math.MaxFloat64}, new(math.Inf(-1))
	r.Detail.Checkpoints = lineOfDescent(3000)
	loop := lineOfDescent(2)
	loop[0].Name, loop[1].Digest = "loop.pt", "sha256:1"
	loop[0].Digest, loop[0].Parents, loop[1].Parents = "sha256:0", []digest.Digest{"sha256:1"}, []digest.Digest{"sha256:0"}
	page := written(t, r, "html", Style{})
	has(t, page, "from stage1998.pt", "1000 more checkpoints")
	lacks(t, page, "NaN%", "Inf%", "%!")
	r.Detail.Checkpoints = loop
	has(t, written(t, r, "html", Style{}), "loop.pt")
}

func TestAuthorsPage(t *testing.T) {
	r := study(5000)
	page := AuthorsPage(r)
	if again := AuthorsPage(study(5000)); !bytes.Equal(page, again) || len(page) > 2<<20 {
		t.Errorf("two pages differ, or are too large at %d bytes", len(page))
	}
	has(t, string(page), "Made by the author", "outputs/ours/seed_4999")
	lacks(t, string(page), r.ID, "Passed", "40 hashed", `class="confirmed"`, "<small>confirmed")
}

func BenchmarkAuthorsPage(b *testing.B) {
	for _, runs := range []int{60, 10_000} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			r := study(runs / 2)
			for b.Loop() {
				page := AuthorsPage(r)
				b.ReportMetric(float64(len(page)), "bytes")
			}
		})
	}
}
