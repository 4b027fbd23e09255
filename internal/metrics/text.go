package metrics

import (
	"bufio"
	"errors"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/sheet"
)

// lines visits each line, with its line end.
func (in *input) lines(visit func(n int, line string) error) error {
	scanner, n := sheet.Lines(in), 0
	for scanner.Scan() {
		n++
		if err := visit(n, scanner.Text()); err != nil {
			return err
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return invalid(in.path, n+1, "line %d is longer than 16 MiB", n+1).Remedied("Log the metrics to a file of their own.")
	case err != nil:
		return fault(in.path, n+1, err)
	}
	return nil
}

func chomp(line string) string {
	for line != "" && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}

// partLines visits each line with the run that it belongs to. That is nil above
// the first run, and for an empty pattern.
func (in *input) partLines(s Split, visit func(n int, line string, part map[string]string) error) error {
	if len(s.Columns) > 0 || in.format == eventFormat {
		return in.cannotSplit()
	}
	start, err := regexp.Compile(s.Pattern)
	if err != nil {
		return invalid(in.path, 0, "the split pattern is invalid: %v", err).Remedied(patternRemedy)
	}
	var part map[string]string
	count := 0
	return in.lines(func(n int, line string) error {
		if s.Pattern != "" && start.MatchString(chomp(line)) {
			count++
			part = map[string]string{}
			for i, value := range start.FindStringSubmatch(chomp(line)) {
				if name := start.SubexpNames()[i]; name != "" {
					part[name] = value
				}
			}
			if len(part) == 0 {
				part["part"] = strconv.Itoa(count)
			}
		}
		return visit(n, line, part)
	})
}

const patternRemedy = "Correct it. Patterns are in RE2 syntax, which has no lookahead or lookbehind."

// An extractor finds one metric in text.
type extractor struct {
	name    string
	pattern *regexp.Regexp
	// needs is text that every match holds, which is far quicker to look for.
	needs string
	// above is how many lines before the current one the pattern spans.
	above int
}

func newExtractors(path string, extract map[string]string) (all []extractor, above int, err error) {
	for _, name := range slices.Sorted(maps.Keys(extract)) {
		pattern, err := regexp.Compile("(?m)" + extract[name])
		if err != nil {
			return nil, 0, invalid(path, 0, "the pattern for %q is invalid: %v", name, err).Remedied(patternRemedy)
		}
		if pattern.NumSubexp() != 1 {
			return nil, 0, invalid(path, 0, "the pattern for %q has %d groups", name, pattern.NumSubexp()).
				Remedied("Put one group round the number, and write any other as (?:…).")
		}
		e := extractor{name, pattern, literalIn(pattern), min(strings.Count(extract[name], `\n`)+strings.Count(extract[name], "\n"), 8)}
		all, above = append(all, e), max(above, e.above)
	}
	return all, above, nil
}

// literalIn returns the longest text that a pattern spells out at its top level.
func literalIn(pattern *regexp.Regexp) (longest string) {
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat {
		return ""
	}
	for _, part := range parsed.Sub {
		// U+FFFD also matches any byte that is not UTF-8.
		s := string(part.Rune)
		if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(s) > len(longest) && !strings.Contains(s, "\ufffd") {
			longest = s
		}
	}
	if prefix, _ := pattern.LiteralPrefix(); prefix == longest {
		return "" // The pattern itself looks for that first.
	}
	return longest
}

// find returns the group of the first match among the latest lines.
func (e extractor) find(recent []string) (string, bool) {
	if len(recent) <= e.above {
		return "", false
	}
	window := strings.Join(recent[len(recent)-1-e.above:], "\n")
	if !strings.Contains(window, e.needs) {
		return "", false
	}
	m := e.pattern.FindStringSubmatch(window)
	if m == nil {
		return "", false
	}
	return m[1], true
}

func scanText(in *input, extract map[string]string, split Split, visit func(*record) error) error {
	extractors, above, err := newExtractors(in.path, extract)
	if err != nil {
		return err
	}
	var rec record
	var recent []string
	return in.partLines(split, func(n int, line string, part map[string]string) error {
		recent = append(slices.Delete(recent, 0, max(0, len(recent)-above)), chomp(line))
		rec = record{line: n, part: part, fields: rec.fields[:0]}
		for _, e := range extractors {
			found, ok := e.find(recent)
			if !ok {
				continue
			}
			found = strings.ReplaceAll(strings.Trim(found, " \t,;"), "−", "-")
			value, ok := sheet.Float(found)
			if !ok {
				value, ok = sheet.Float(strings.TrimSuffix(found, "."))
			}
			f := field{name: e.name, text: found, value: value, number: ok}
			if !ok {
				f.unclear = invalid(in.path, n, "line %d: the pattern for %q found %.60q, which is not a number", n, e.name, found).
					Remedied("Make its group match a plain number and nothing else.")
			}
			rec.fields = append(rec.fields, f)
		}
		if split.Pattern != "" && part == nil {
			return nil
		}
		return visit(&rec)
	})
}

var mlflowRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|/)[0-9a-f]{32}/metrics/(.+)`) })

// mlflowName returns the metric that MLflow would keep at a path. A name with
// slashes makes folders, and may itself start with "metrics/".
func mlflowName(path string) string {
	if m := mlflowRun().FindStringSubmatch(path); m != nil {
		return m[1]
	}
	_, name, _ := strings.Cut("/"+path, "/metrics/")
	return name
}

// scanMLflow reads lines of a timestamp, a value and, but for old files, a step.
func scanMLflow(in *input, visit func(*record) error) error {
	name := mlflowName(in.path)
	return in.lines(func(n int, line string) error {
		words := strings.Fields(line)
		if len(words) == 0 {
			return nil
		}
		if n > 1 && len(words) < 3 && line == chomp(line) {
			return visit(&record{line: n, cut: true})
		}
		words = append(words, "", "")
		value, ok := sheet.Float(words[1])
		if !ok {
			return invalid(in.path, n, "line %d is not a timestamp, a value and a step", n)
		}
		rec := record{line: n, fields: []field{{name: name, text: words[1], value: value, number: true}}}
		if step, ok := sheet.Float(words[2]); ok && name != "step" {
			rec.fields = append(rec.fields, numberField("step", step))
		}
		return visit(&rec)
	})
}
