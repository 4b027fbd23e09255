package analysis

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/text"
)

// The most text that is read of a paper, and the most that macros may add to its abstract.
const (
	maxPaper     = 16 << 20
	maxExpansion = 32 << 10
)

// A passage is a line of a paper, or the part of one before or after an \input.
type passage struct {
	path string
	line int
	text string
}

// A manuscript is a paper's source, with its comments taken out and its inputs put in.
type manuscript struct {
	// read returns a project's file, if it has it.
	read     func(name string) ([]byte, bool)
	body     []passage
	abstract []passage
	// unread lists the inputs that are not there.
	unread []passage

	macros map[string]string
	seen   map[string]bool
}

type sourcePatterns struct{ comment, input, define, command, opens, heading, remark *regexp.Regexp }

var source = sync.OnceValue(func() sourcePatterns {
	return sourcePatterns{
		comment: regexp.MustCompile(`^((?:[^\\%]|\\.)*)%.*`),
		input:   regexp.MustCompile(`\\(input|include|subfile|usepackage)\s*\{([^{}]+)\}|\\(input)\s+([^\s{}\\]+)`),
		define:  regexp.MustCompile(`\\(?:(?:new|renew|provide)command\*?|DeclareRobustCommand|[gex]?def)\s*\{?\s*(\\[A-Za-z]+)\s*\}?\s*\{`),
		command: regexp.MustCompile(`\\[A-Za-z]+(?:\{\})?`),
		opens:   regexp.MustCompile(`\\begin\s*\{abstract\}|\\abstract\s*\{|\\section\*?\{\s*Abstract\s*\}`),
		heading: regexp.MustCompile(`(?i)^(?:#+\s*|\*\*|__)?abstract(?:[.:]?(?:\*\*|__)[.:]?|:\s*[|>]?[-+]?|\s*#*\s*$)`),
		remark:  regexp.MustCompile(`(?s)<!--.*?-->`),
	}
})

func readManuscript(name string, read func(string) ([]byte, bool)) *manuscript {
	m := &manuscript{read: read, macros: map[string]string{}, seen: map[string]bool{}}
	if ending := strings.ToLower(path.Ext(name)); ending == ".tex" || ending == ".ltx" {
		m.includeLaTeX(path.Dir(name), name)
		m.defineMacros()
		m.findLaTeXAbstract()
		return m
	}
	content, _ := m.load(name)
	content = source().remark.ReplaceAllStringFunc(content, func(remark string) string { return strings.Repeat("\n", strings.Count(remark, "\n")) })
	for i, line := range strings.Split(content, "\n") {
		m.body = append(m.body, passage{name, i + 1, line})
	}
	m.findMarkdownAbstract()
	return m
}

// load returns a file's text the first time that it is asked for.
func (m *manuscript) load(name string) (string, bool) {
	if m.seen[name] {
		return "", true
	}
	data, ok := m.read(name)
	if !ok {
		return "", false
	}
	m.seen[name] = true
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text.Decode(data))), true
}

// includeLaTeX adds a file to the body. Its inputs are relative to dir, where LaTeX runs, or to the file itself.
func (m *manuscript) includeLaTeX(dir, name string) bool {
	content, ok := m.load(name)
	hidden := false
	for i, line := range strings.Split(content, "\n") {
		line = source().comment.ReplaceAllString(line, "$1")
		trimmed := strings.TrimSpace(line)
		if hidden = hidden || trimmed == `\iffalse` || trimmed == `\begin{comment}`; hidden {
			hidden = trimmed != `\fi` && trimmed != `\else` && trimmed != `\end{comment}`
			continue
		}
		done := 0
		for _, at := range source().input.FindAllStringSubmatchIndex(line, -1) {
			m.body, done = append(m.body, passage{name, i + 1, line[done:at[0]]}), at[1]
			expand := func(template string) string {
				return strings.TrimSpace(string(source().input.ExpandString(nil, template, line, at)))
			}
			if target := expand("$2$4"); expand("$1") == "usepackage" {
				m.includeAny(dir, name, target+".sty")
			} else if !m.includeAny(dir, name, target+".tex", target) {
				m.unread = append(m.unread, passage{name, i + 1, target})
			}
		}
		m.body = append(m.body, passage{name, i + 1, line[done:]})
	}
	return ok
}

func (m *manuscript) includeAny(dir, from string, targets ...string) bool {
	for _, base := range []string{dir, path.Dir(from), "."} {
		for _, target := range targets {
			before := len(m.body)
			if m.includeLaTeX(dir, path.Join(base, target)) {
				return true
			}
			m.body = m.body[:before]
		}
	}
	return false
}

// closing returns where the group that is open, depth deep, ends in s; or -1 and the depth at the end of s.
func closing(s string, depth int) (at, left int) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i, 0
			}
		}
	}
	return -1, depth
}

// defineMacros gathers the commands that take no argument and are defined on one line. A package's other text is not the paper's.
func (m *manuscript) defineMacros() {
	for _, p := range m.body {
		for _, at := range source().define.FindAllStringSubmatchIndex(p.text, 100) {
			if end, _ := closing(p.text[at[1]:], 1); end >= 0 {
				m.macros[p.text[at[2]:at[3]]] = p.text[at[1] : at[1]+end]
			}
		}
	}
	m.body = filter(m.body, func(p passage) bool { return path.Ext(p.path) != ".sty" })
}

func (m *manuscript) findLaTeXAbstract() {
	opener, depth, budget := "", 1, maxExpansion
	for _, p := range m.body {
		if opener == "" {
			at := source().opens.FindStringIndex(p.text)
			if at == nil || source().define.MatchString(p.text) {
				continue
			}
			opener, p.text = p.text[at[0]:at[1]], p.text[at[1]:]
		}
		end := strings.Index(p.text, `\end{abstract}`)
		if strings.HasPrefix(opener, `\abstract`) {
			end, depth = closing(p.text, depth)
		} else if strings.HasPrefix(opener, `\section`) {
			end = strings.Index(p.text, `\section`)
		}
		if end >= 0 {
			p.text = p.text[:end]
		}
		p.text = m.expand(p.text, &budget)
		if m.abstract = append(m.abstract, p); end >= 0 {
			return
		}
	}
}

func (m *manuscript) expand(s string, budget *int) string {
	for range 8 {
		s = source().command.ReplaceAllStringFunc(s, func(command string) string {
			value, ok := m.macros[strings.TrimSuffix(command, "{}")]
			if *budget -= len(value); !ok || *budget < 0 {
				return command
			}
			return "{" + value + "}"
		})
	}
	return s
}

// findMarkdownAbstract takes the section of that name, a paragraph that starts with it, or the key of the front matter.
func (m *manuscript) findMarkdownAbstract() {
	for i, p := range m.body {
		head := source().heading.FindString(p.text)
		if head == "" {
			continue
		}
		p.text = p.text[len(head):]
		front := strings.HasPrefix(m.body[0].text, "---") && strings.HasPrefix(strings.ToLower(head), "abstract:")
		paragraph := strings.TrimSpace(p.text) != ""
		m.abstract = []passage{p}
		for j, next := range m.body[i+1:] {
			blank := strings.TrimSpace(next.text) == ""
			underline := len(next.text) > 2 && strings.Trim(next.text, "=- ") == ""
			if front && !blank && !strings.HasPrefix(next.text, " ") || !front && (strings.HasPrefix(next.text, "#") || paragraph && blank || underline && j > 0) {
				break
			}
			m.abstract = append(m.abstract, next)
		}
		return
	}
}
