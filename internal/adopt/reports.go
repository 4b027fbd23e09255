package adopt

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

var (
	reportFolder = pattern(`(?i)(^|[/_-])(tables?|tabs|figures?|figs?|plots?|reports?|generated|analysis)(/|$)`)
	reportName   = pattern(`(?i)(^|[_.-])(tab(le)?s?|fig(ure)?s?|plots?|results?|summary|leaderboard|ablations?|curves?|published)([_.\d-]|$)`)
	otherFolder  = pattern(`(?i)(^|/)(\.[^/]+|tests?|fixtures|testdata|third_party|vendor|assets|static|submission)/`)
	fileWord     = pattern(`[\pL\pN_-]+(\.[A-Za-z]+)?`)
	oddText      = pattern(`[^\pL\pN_-]+`)
	writes       = pattern(`savefig|to_csv|to_latex|to_markdown|tabular|tabulate|ggsave|write|print\(|>`)
	makerName    = pattern(`(?i)table|fig|plot|aggregat|collect|summar|report|analy`)
)

// maxText is the most of a table or script that is read.
const maxText = 1 << 20

func (s *study) findReports() {
	var outputs, blank []string
	for _, name := range s.names {
		if s.isReport(name) {
			if compare.Blank(name, s.head(name, maxText)) {
				blank = append(blank, name)
			} else {
				outputs = append(outputs, name)
			}
		}
	}
	if blank != nil {
		s.note("output-empty", blank, "holds no results, so it is not named", "Make it again, and add it under reports.")
	}
	s.groupOutputs(outputs)
	if outputs == nil {
		s.listResults()
	}
}

// isReport reports whether a file looks like a table or a figure.
func (s *study) isReport(name string) bool {
	dir, base := path.Split(name)
	if under(s.taken, name) && !s.taken["."] || strings.HasPrefix(base, ".") || otherFolder().MatchString(dir) || survey.IsReadme(base) {
		return false
	}
	placed, named := reportFolder().MatchString(dir), reportName().MatchString(base)
	switch strings.ToLower(path.Ext(name)) {
	case ".pdf", ".png", ".svg", ".eps", ".jpg", ".jpeg", ".pgf":
		return placed || named || resultsName().MatchString(dir)
	case ".csv", ".tsv":
		return placed || named || resultsName().MatchString(dir)
	case ".tex":
		content := s.head(name, maxText)
		prose := bytes.Contains(content, []byte(`\section`)) || bytes.Contains(content, []byte(`\documentclass`))
		return placed && !prose || bytes.Contains(content, []byte(`\begin{tabular`)) && (!prose || resultsName().MatchString(dir))
	case ".md":
		return (placed || named || resultsName().MatchString(dir)) && markdownRule().Match(s.head(name, maxText))
	case ".txt", ".json", ".html":
		return !lock.Likely(name) && !configName().MatchString(base) && (placed || named && extension(name) == ".txt")
	}
	return false
}

var markdownRule = pattern(`\|\s*:?-{2,}`)

// groupOutputs makes a report of the outputs of each script, and of the rest by folder.
func (s *study) groupOutputs(outputs []string) {
	if outputs == nil {
		return
	}
	mentions := s.mentions()
	type maker struct{ script, dir string }
	made, entry := map[maker][]string{}, map[string]string{}
	for _, name := range outputs {
		m := maker{script: likelyScript(name, mentions)}
		if _, ok := entry[m.script]; !ok {
			entry[m.script] = s.entryPoint(m.script, mentions)
		}
		m.script = entry[m.script]
		if m.script == "" {
			m.dir = path.Dir(name)
		}
		made[m] = append(made[m], name)
	}
	for _, m := range slices.SortedFunc(maps.Keys(made), func(a, b maker) int { return strings.Compare(made[a][0], made[b][0]) }) {
		title, _ := splitExtension(path.Base(made[m][0]))
		if len(made[m]) > 1 {
			title, _ = splitExtension(path.Base(cmp.Or(m.script, m.dir)))
		}
		title = unique(cmp.Or(title, "results"), func(name string) bool {
			return slices.ContainsFunc(s.Reports, func(r Report) bool { return r.Name == name })
		})
		s.Reports = append(s.Reports, Report{title, s.cover(made[m]), s.command(m.script)})
	}
}

// unique returns a name in plain characters that is not yet used.
func unique(name string, used func(string) bool) string {
	stem := cmp.Or(strings.Trim(oddText().ReplaceAllString(name, "-"), "-"), "unnamed")
	name = stem
	for n := 2; used(name); n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name
}

// mentions lists, for each word, the scripts that hold it and write something, the likeliest makers first.
func (s *study) mentions() map[string][]string {
	mentions := map[string][]string{}
	scripts := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
		return interpreter(name) == "" || under(s.taken, name) || otherFolder().MatchString(name)
	})
	rank := func(name string) (n int) {
		if !makerName().MatchString(path.Base(name)) {
			n = 2
		}
		if ext := extension(name); ext == ".sh" || ext == ".ipynb" {
			n++
		}
		return n
	}
	slices.SortStableFunc(scripts, func(a, b string) int { return rank(a) - rank(b) })
	for _, name := range scripts {
		if code := text.Decode(s.head(name, maxText)); writes().Match(code) {
			for word := range setOf(fileWord().FindAllString(string(code), -1)) {
				mentions[word] = append(mentions[word], name)
			}
		}
	}
	return mentions
}

// likelyScript goes by the output's name, then by its stem, then by its folder.
func likelyScript(output string, mentions map[string][]string) string {
	base := path.Base(output)
	stem, _ := splitExtension(base)
	if scripts := mentions[base]; scripts != nil {
		return scripts[0]
	}
	for _, word := range []string{stem, path.Base(path.Dir(output))} {
		if scripts := mentions[word]; scripts != nil && makerName().MatchString(path.Base(scripts[0])) {
			return scripts[0]
		}
	}
	return ""
}

func interpreter(script string) string {
	switch extension(script) {
	case ".py":
		return "python3"
	case ".r":
		return "Rscript"
	case ".jl":
		return "julia"
	case ".sh":
		return "bash"
	case ".ipynb":
		return "jupyter execute"
	}
	return ""
}

// entryPoint returns a script or, for a Python module that cannot be run, the script that imports it.
func (s *study) entryPoint(script string, mentions map[string][]string) string {
	runnable := func(name string) bool { return bytes.Contains(s.head(name, maxText), []byte("__main__")) }
	module, isPython := strings.CutSuffix(path.Base(script), ".py")
	if !isPython || runnable(script) {
		return script
	}
	for _, other := range mentions[module] {
		if extension(other) == ".py" && runnable(other) {
			return other
		}
	}
	return script
}

func (s *study) command(script string) string {
	module, isPython := strings.CutSuffix(script, ".py")
	top, _, _ := strings.Cut(script, "/")
	switch {
	case script == "":
		return ""
	case isPython && top != "src" && s.files.Has(top+"/__init__.py") && s.files.Has(path.Dir(script)+"/__init__.py"):
		return "python3 -m " + text.Shell(strings.ReplaceAll(module, "/", "."))
	}
	return interpreter(script) + " " + text.Shell(script)
}
