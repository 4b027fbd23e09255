package text

import (
	"slices"
	"strings"
)

// Shell writes words for sh, which reads the same words back. Plain ones stay
// bare, but not a first word that would set a variable or be a keyword.
func Shell(words ...string) string {
	const (
		plain    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=+,:@%"
		keywords = " case coproc do done elif else esac fi for function if in select then time until while "
	)
	quoted := slices.Clone(words)
	for i, word := range words {
		syntax := i == 0 && (strings.Contains(word, "=") || strings.Contains(keywords, " "+word+" "))
		if word == "" || syntax || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
