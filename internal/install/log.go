package install

import (
	"cmp"
	"strings"

	"github.com/artifact/artifact/internal/text"
)

// A toolLog keeps the end of a tool's output for an error message.
type toolLog struct {
	line []byte
	last []string
}

func (l *toolLog) Write(p []byte) (int, error) {
	const longestLine = 1000
	for _, c := range p {
		if c == '\n' || c == '\r' {
			l.flush()
		} else if len(l.line) < longestLine {
			l.line = append(l.line, c)
		}
	}
	return len(p), nil
}

func (l *toolLog) flush() {
	const kept = 6
	line := strings.TrimSpace(text.Printable(string(l.line)))
	if l.line = l.line[:0]; line == "" {
		return
	}
	l.last = append(l.last[max(0, len(l.last)-kept+1):], line)
}

func (l *toolLog) ending() string {
	l.flush()
	return cmp.Or(strings.TrimSuffix(strings.Join(l.last, " "), "."), "it gave no reason")
}
