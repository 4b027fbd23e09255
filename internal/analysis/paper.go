package analysis

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/stats"
	"github.com/artifact/artifact/internal/survey"
)

type prosePatterns struct{ aside, markup, number, unit, named, setting, notResult, significant, denied *regexp.Regexp }

var prose = sync.OnceValue(func() prosePatterns {
	return prosePatterns{
		aside: regexp.MustCompile(`\\(?:[a-z]*cite[a-z]*|[a-zA-Z]*ref|label|url|[vh]space|includegraphics|setlength|fontsize|linespread|scalebox|raisebox)\*?(?:\[[^\]]*\])*\{[^{}]*\}|` +
			`\\[vh]skip\s*\S+|\]\([^()]*\)|\[[@^][^\]]*\]|(?i:https?://|doi:|arxiv:\s*)\S+`),
		markup: regexp.MustCompile(`\\[A-Za-z]+|\\[,;! ]|[{}$~*]`),
		number: regexp.MustCompile(`(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?`),
		unit:   regexp.MustCompile(`(?i)^\s*(?:(%|per ?cent|pp\b|p\.p\.)|×|x\b|-?fold\b|times (?:faster|slower|fewer|more|less)|points?\b)`),
		named: regexp.MustCompile(`(?i)(?:\pL[-_@.]?|\^\s*-?|\b(?:p|alpha|α)\s*[<>=≤≥]\s*|\b(?:sec(?:tion|\.)|table|fig(?:ure|\.)|appendix|theorem|version|` +
			`python|pytorch|cuda|llama|gpt|qwen|gemini|gemma|claude|mistral|phi|apache|cc[- ]by)\s+)$`),
		setting: regexp.MustCompile(`(?i)^(?:[kmbt]\b|\s*(?:thousand|million|billion|trillion|[kmgt]i?b\b)|\s*×\s*\d|` +
			`\s*%\s*(?:ci\b|confidence|credible|(?:bootstrap |t )?interval|of (?:the )?(?:\w+ )?(?:data|labels|parameters|weights)\b))`),
		notResult:   regexp.MustCompile(`(?i)\b9[059] ?\\?% +(?:ci|confidence|t interval|bootstrap|interval)\b|\bn ?= ?\d+|× ?100\b`),
		significant: regexp.MustCompile(`(?i)\bsignificant(?:ly)?\b(\s+(?:digit|figure|bit))?`),
		denied:      regexp.MustCompile(`(?i)(?:\b(?:not|no|non|never|neither|nor|without|none)|n't)[-\s]+(?:\w+\s+){0,3}$`),
	}
})

// plain takes the markup off a passage.
func plain(s string) string {
	s = prose().aside.ReplaceAllString(s, " ")
	s = strings.NewReplacer(`\%`, "%", `\percent`, "%", `\times`, "×", `\pm`, "±", `\alpha`, "α", `\leq`, "≤", `\le `, "≤", "{,}", ",", "{.}", ".").Replace(s)
	return prose().markup.ReplaceAllString(s, " ")
}

// A figure is a number that an abstract gives as a result.
type figure struct {
	text    string
	value   float64
	percent bool
	// slack is half a unit of its last digit.
	slack float64
}

// figures returns the results in a text: numbers with a point or a unit, less names, sizes and settings.
// Whole numbers without a unit are years, counts and citations.
func figures(s string) (found []figure) {
	p := prose()
	for _, at := range p.number.FindAllStringIndex(s, -1) {
		before, written, after := s[max(0, at[0]-24):at[0]], s[at[0]:at[1]], s[at[1]:min(len(s), at[1]+48)]
		digits := strings.ReplaceAll(written, ",", "")
		if whole, rest, _ := strings.Cut(written, ","); rest != "" && len(rest) < 3 && !strings.Contains(written, ".") {
			digits = whole + "." + rest
		}
		value, err := strconv.ParseFloat(digits, 64)
		_, decimals, pointed := strings.Cut(digits, ".")
		unit := p.unit.FindStringSubmatch(after)
		if err != nil || !pointed && unit == nil || strings.ContainsAny(digits, "eE") || p.named.MatchString(before) || p.setting.MatchString(after) {
			continue
		}
		f := figure{text: written, value: value, percent: unit != nil && unit[1] != "", slack: 0.5 * math.Pow10(-len(decimals))}
		if f.percent {
			f.text += "%"
		}
		found = append(found, f)
	}
	return found
}

// A reportedNumber is a number that an abstract may give, without its sign.
type reportedNumber struct {
	value float64
	// whole marks one that is printed with no point. It may be a count, so 5 does not stand for 5.0.
	whole bool
}

func bySize(a, b reportedNumber) int { return cmp.Compare(a.value, b.value) }

// in reports whether one of some sorted numbers rounds to the figure, as a fraction or as a percentage.
func (f figure) in(known []reportedNumber) bool {
	scales := []float64{1, 0.01}
	if !f.percent && f.value <= 1 {
		scales = append(scales, 100)
	}
	slack := f.slack * (1 + 1e-9)
	for _, scale := range scales {
		i, _ := slices.BinarySearchFunc(known, reportedNumber{value: (f.value - slack) * scale}, bySize)
		for ; i < len(known) && known[i].value <= (f.value+slack)*scale; i++ {
			if !known[i].whole || f.slack*scale >= 0.499 {
				return true
			}
		}
	}
	return false
}

// reported returns, sorted, the numbers in the reports and those that the claims estimate.
// The level of an interval and the size of a sample are none.
func (a *Analysis) reported(outputs map[string][]*result.Output) (known []reportedNumber) {
	for _, files := range outputs {
		for _, out := range files {
			data := out.Packed
			if utf8.Valid(data) {
				data = prose().notResult.ReplaceAll(data, nil)
			}
			for _, written := range compare.Numbers(out.Path, data) {
				if v, err := strconv.ParseFloat(strings.TrimLeft(written, "+-−"), 64); err == nil && usable(v) {
					known = append(known, reportedNumber{v, !strings.ContainsAny(written, ".eE")})
				}
			}
		}
	}
	for _, c := range filter(a.Claims, func(c *result.Claim) bool { return c.Estimate != nil }) {
		first, second := stats.Mean(c.Arms[0].Points), stats.Mean(c.Arms[1].Points)
		for _, v := range []*float64{c.Estimate, c.Low, c.High, c.EffectSize, &first, &second, new(*c.Estimate / second), new(first / second), new(second / first)} {
			if v != nil && usable(*v) {
				known = append(known, reportedNumber{value: math.Abs(*v)})
			}
		}
	}
	slices.SortFunc(known, bySize)
	return slices.Compact(known)
}

// CheckPaper holds the paper's words against the claims, and its abstract against the reports' packed outputs.
func (a *Analysis) CheckPaper(outputs map[string][]*result.Output) {
	files := a.survey.Files
	papers := files.Expand(a.survey.Project.Paper...)
	if len(papers) == 0 {
		return
	}
	known, abstracts := a.reported(outputs), 0
	supported := slices.ContainsFunc(a.Claims, func(c *result.Claim) bool { return c.Verdict == string(stats.Supported) })
	for _, file := range papers {
		var size int64
		m := readManuscript(file.Path, func(name string) ([]byte, bool) {
			e, ok := files.Listing.Find(name)
			if size += e.Size; !ok || size > maxPaper {
				return nil, ok
			}
			data, err := files.Read(name)
			return data, err == nil
		})
		if size > maxPaper {
			abstracts++ // it may lie in the part that was not read
			a.note(finding.New("paper-unread", file.Path, "passes the limit of %d MiB for a paper and its inputs, so not all was checked", maxPaper>>20).
				Remedied("Name only the paper's text under paper in %s.", project.FileName))
		}
		for _, p := range m.unread {
			a.note(finding.New("paper-unread", p.path, "inputs %s, which is not among the packed files, so it was not checked", p.text).At(p.line))
		}
		if abstracts += len(m.abstract); !supported {
			a.checkWords(m.body)
		}
		a.checkAbstract(m.abstract, known)
	}
	if abstracts == 0 {
		a.note(finding.New("paper-unread", papers[0].Path, "has no abstract that could be found, so its numbers were not checked"))
	}
}

// maxPaperFindings is the most numbers that are named in one abstract.
const maxPaperFindings = 50

func (a *Analysis) checkAbstract(abstract []passage, known []reportedNumber) {
	named := 0
	for i, p := range abstract {
		// A number's unit, or the words that make it a setting, may be on the next line.
		s := plain(p.text)
		if i+1 < len(abstract) {
			next := plain(abstract[i+1].text) + "0"
			s += " " + next[:strings.IndexAny(next, "0123456789")]
		}
		for _, f := range figures(s) {
			if named == maxPaperFindings {
				return
			}
			if !f.in(known) {
				a.note(finding.New("paper-number-unsourced", p.path, "the abstract gives %s, and no report or claim has a number that rounds to it", f.text).At(p.line))
				named++
			}
		}
	}
}

func (a *Analysis) checkWords(body []passage) {
	previous := ""
	for _, p := range body {
		for _, at := range prose().significant.FindAllStringSubmatchIndex(p.text, -1) {
			if before := previous + " " + p.text[max(0, at[0]-80):at[0]]; at[2] < 0 && !prose().denied.MatchString(plain(before)) {
				a.note(finding.New("paper-significant", p.path, "says %q, and no claim is supported", p.text[at[0]:at[1]]).At(p.line))
				return
			}
		}
		previous = p.text[max(0, len(p.text)-80):]
	}
}

// PaperFindings is [Analysis.CheckPaper] for claims that were judged earlier.
func PaperFindings(s *survey.Survey, claims []*result.Claim, outputs map[string][]*result.Output) []finding.Finding {
	a := &Analysis{Claims: claims, survey: s}
	a.CheckPaper(outputs)
	return a.Findings
}
