package render

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// markup is HTML that this package wrote. All else that reaches a page is escaped.
type markup string

// A page is the HTML page as it is written.
type page struct {
	bytes.Buffer
	r *result.Result
	// authors marks the copy that goes into the artifact.
	authors bool
	runs    *runIndex
	// What is left of the limits on the whole page.
	imageBytes, tableBytes, cells int
}

// AuthorsPage is the copy of the HTML page that goes into an artifact. It has
// no ID and no count of files, since it is one of them, and it confirms nothing.
func AuthorsPage(r *result.Result) []byte {
	own := *r
	own.Author, own.ID, own.Files.Count = true, "", 0
	return htmlPage(&own, true)
}

// put writes markup with its arguments escaped.
func (p *page) put(format markup, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case markup, int, float64:
			safe[i] = arg
		case string:
			safe[i] = escape(arg)
		default:
			safe[i] = escape(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(p, string(format), safe...)
}

func printable(s string) string { return text.Printable(clip(s, maxText)) }

func escape(s string) markup { return markup(html.EscapeString(printable(s))) }

func (m mark) icon() markup {
	return markup(`<span class="mark ` + m.class() + `" role="img" aria-label="` + m.word() + `">` + m.sign() + `</span>`)
}

func allowed(source string) markup {
	sum := sha256.Sum256([]byte(source))
	return markup("'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'")
}

// A chapter is one part of the page below the summary.
type chapter struct {
	id, title string
	write     func()
}

func htmlPage(r *result.Result, authors bool) []byte {
	p := &page{r: r, authors: authors, runs: indexRuns(r.Detail), imageBytes: 24 << 20, tableBytes: 4 << 20, cells: 20_000}
	if authors {
		p.imageBytes, p.tableBytes = 2<<20, 1<<20
	}
	// Browsers hash a script or style with its line ends made LF, as a checkout may not have them.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	p.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src %s; script-src %s; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s: artifact report</title>
<style>%s</style></head><body><main>
`, allowed(style), allowed(script), cmp.Or(r.Name, "Unnamed"), markup(style))
	chapters := p.chapters()
	p.header(chapters)
	p.overview()
	for _, c := range chapters {
		p.put(`<section id="%s"><h2>%s</h2>`+"\n", c.id, c.title)
		c.write()
		p.put("</section>\n")
	}
	p.put(`<footer>Digests show that files have not changed. They cannot show that logs are genuine.</footer></main>
<dialog aria-labelledby="picked"><button>Close</button><h3 id="picked"></h3><p></p><div class="scroll" tabindex="0"></div></dialog>
<script type="application/json" id="sets">%s</script>
<script>%s</script></body></html>
`, p.runs.setsJSON(), markup(script))
	return p.Bytes()
}

func (p *page) chapters() (chapters []chapter) {
	add := func(present bool, id, title string, write func()) {
		if present {
			chapters = append(chapters, chapter{id, title, write})
		}
	}
	detail := cmp.Or(p.r.Detail, &result.Detail{})
	add(len(p.r.Claims) > 0, "claims", "Claims", p.claims)
	add(len(p.r.Reports) > 0, "tables", "Tables and figures", p.reports)
	add(len(p.runs.all)+len(detail.Grids) > 0, "runs", "Runs", func() { p.grids(detail.Grids); p.ledger() })
	add(p.r.Rerun != nil && len(p.r.Rerun.Runs) > 0, "reruns", "Reruns", p.reruns)
	add(len(p.r.Inputs) > 0, "inputs", "Inputs", p.inputs)
	add(len(detail.Checkpoints) > 0, "checkpoints", "Checkpoints", func() { p.ancestry(detail.Checkpoints) })
	return chapters
}

func (p *page) header(chapters []chapter) {
	p.put(`<header><h1>%s</h1>`, cmp.Or(p.r.Name, "Unnamed artifact"))
	if p.r.ID != "" {
		p.put(`<p class="id">%s</p>`, p.r.ID)
	}
	p.put(`<nav aria-label="Parts of the page">`)
	for _, c := range chapters {
		p.put(`<a href="#%s">%s</a>`, c.id, c.title)
	}
	p.put("</nav></header>\n")
}

func (p *page) overview() {
	for _, x := range contradictions(p.r) {
		p.banner(x)
	}
	if p.authors {
		p.banner(row{skipped, "Made by the author", "This page was written when the artifact was packed, and confirms nothing. " +
			"Make your own with: artifact verify ARTIFACT --smoke --format html"})
	} else {
		v := verdict(p.r)
		first, _ := levelWords(p.r)
		p.banner(row{v.mark, v.label[:1] + strings.ToLower(v.label[1:]) + dot + first, v.text})
	}
	sections := faults(p.r.Findings)
	for _, sec := range sections {
		if !sec.minor() {
			p.section(sec)
		}
	}
	p.ladder()
	p.put(`<div class="columns"><dl class="summary">`)
	for _, x := range summary(p.r, 20) {
		if !p.authors || x.mark != skipped {
			p.put(`<div><dt>%s%s</dt><dd>%s</dd></div>`+"\n", x.mark.icon(), x.label, x.text)
		}
	}
	p.put(`</dl><div class="steps">`)
	for _, sec := range slices.Backward(steps(p.r, true)) {
		p.section(sec)
	}
	p.put("</div></div>\n")
	for _, sec := range sections {
		if sec.minor() {
			p.section(sec)
		}
	}
}

func (p *page) banner(x row) {
	p.put(`<div class="banner %s">%s<p><strong>%s</strong> <span>%s</span></p></div>`+"\n", x.mark.class(), x.mark.icon(), x.label, x.text)
}

func (p *page) ladder() {
	levels := p.r.Level
	p.put(`<ol class="ladder" aria-label="Levels">`)
	for _, level := range rlevel.Ladder[1:] {
		class, state := "open", "not reached"
		if !p.authors && !levels.Confirmed.Below(level) {
			class, state = "confirmed", "confirmed"
		} else if !levels.Supported.Below(level) {
			class, state = "supported", "supported"
		}
		if level == levels.Claimed {
			state += dot + "claimed"
		}
		p.put(`<li class="%s"><b>%s</b><span>%s</span><small>%s</small></li>`, class, level, level.Meaning(), state)
	}
	p.put(`</ol><ul class="notes"><li>A level is supported if the artifact holds all that it needs, and confirmed if a check has seen it work.`)
	for _, note := range notes(p.r) {
		p.put(`<li>Note: %s.`, note)
	}
	p.put("</ul>\n")
}

// maxListed is the most findings of one code, or paths of one finding, on a page.
const maxListed = 200

func (p *page) section(sec section) {
	p.put(`<div class="findings"><h2>%s</h2>`, sec.title)
	if sec.sentence != "" {
		p.put(`<p>%s</p>`, sec.sentence)
	}
	for _, group := range byCode(sec.found) {
		if len(group) <= maxAlike {
			for _, f := range group {
				p.finding(f, f.Paths)
			}
			continue
		}
		var each []string
		for _, f := range group {
			line, _ := headline(f)
			each = append(each, line)
		}
		p.finding(fold(group)[0], each)
	}
	p.put("</div>\n")
}

func (p *page) finding(f finding.Finding, folded []string) {
	line, rest := headline(f)
	p.put(`<div class="finding">%s<div><p>%s <code>%s</code></p>`, findingMark(f).icon(), line, f.Code)
	if len(rest) > 0 {
		p.lines(rest)
	}
	p.put(`<p class="quiet">%s</p>`, f.Remedy)
	if len(folded) > 1 {
		p.put(`<details><summary>List them</summary>`)
		p.lines(folded)
		p.put(`</details>`)
	}
	p.put("</div></div>\n")
}

func (p *page) lines(lines []string) {
	p.put(`<pre>`)
	for _, line := range lines[:min(len(lines), maxListed)] {
		p.put("%s\n", line)
	}
	p.put(`</pre>`)
	p.omitted(len(lines)-maxListed, "line")
}

// omitted says what a limit left out, if anything.
func (p *page) omitted(n int, noun string) {
	if n > 0 {
		p.put(`<p class="quiet">Not shown here: %s.</p>`, text.Count(n, "more "+noun))
	}
}
