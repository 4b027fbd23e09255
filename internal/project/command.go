package project

import (
	"regexp"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/text"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{([A-Za-z_][\w./-]*?)(\.\.\.)?\}`)
})

// Expand fills in a command for sh -c: {key} becomes one quoted word, and
// {key...} one word for each item of a list. Braces that name no key, and
// ${VARIABLES}, are the shell's own and stay.
func Expand(command string, value func(key string) (any, bool)) string {
	var b strings.Builder
	quote := "" // the quotation mark that is open
	for i := 0; i < len(command); i++ {
		c := command[i : i+1]
		switch {
		case c == `\` && quote != "'" && i+1 < len(command):
			c = command[i : i+2]
			i++
		case c == quote:
			quote = ""
		case quote == "" && (c == "'" || c == `"`):
			quote = c
		case c == "{" && !strings.HasSuffix(command[:i], "$"):
			if m := placeholder().FindStringSubmatch(command[i:]); m != nil {
				if v, ok := value(m[1]); ok {
					c = quote + words(v, m[2] != "") + quote
					i += len(m[0]) - 1
				}
			}
		}
		b.WriteString(c)
	}
	return b.String()
}

func words(v any, spread bool) string {
	items, isList := v.([]any)
	if !isList || !spread {
		items = []any{v}
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = config.Text(item)
	}
	return text.Shell(texts...)
}
