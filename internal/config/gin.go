package config

import "strings"

var ginName = pattern(`^[A-Za-z_][\w./]*$`)

// parseGin returns a flat mapping of bindings and macros. It follows no include.
func parseGin(data []byte) (any, error) {
	g := ginReader{text: string(data), bindings: map[string]any{}}
	for g.skip(true); g.at < len(g.text); g.skip(true) {
		if err := g.statement(); err != nil {
			return nil, err
		}
		if g.skip(false); g.at < len(g.text) && !g.take("\n") {
			return nil, g.fail("not gin: more text follows the statement")
		}
	}
	if len(g.bindings) == 0 {
		return nil, nil
	}
	return g.bindings, nil
}

type ginReader struct {
	pythonReader
	bindings map[string]any
	block    string // the prefix of indented bindings
	keyBytes int
}

func (g *ginReader) statement() error {
	if g.at == 0 || g.text[g.at-1] == '\n' {
		g.block = ""
	}
	name := g.word()
	if !ginName().MatchString(name) {
		return g.fail("not gin: expected a binding such as train.steps = 10")
	}
	switch g.skip(false); {
	case g.take("="):
		if g.keyBytes += len(g.block); g.keyBytes > MaxBytes {
			return tooLarge()
		}
		g.skip(false)
		v, err := g.value(0)
		g.bindings[g.block+name] = v
		return err
	case g.take(":"):
		g.block = name + "."
	case name == "include":
		file, err := g.value(0)
		g.appendTo("include", file)
		return err
	case name == "import" || name == "from":
		words := []string{name}
		for word := g.word(); word != ""; word = g.word() {
			words = append(words, word)
			g.skip(false)
		}
		g.appendTo("import", strings.Join(words, " "))
	default:
		return g.fail("not gin: expected = after the name")
	}
	return nil
}

func (g *ginReader) appendTo(key string, v any) {
	list, _ := g.bindings[key].([]any)
	g.bindings[key] = append(list, v)
}
