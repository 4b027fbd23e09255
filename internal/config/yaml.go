package config

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// maxYAMLMarks bounds the nodes that the YAML library builds before we can count them.
const maxYAMLMarks = 2 * MaxValues

func parseYAML(data []byte) (any, error) {
	marks := 0
	for _, mark := range []string{",", "- ", ":", "[", "{", "? ", "-\n"} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > maxYAMLMarks {
		return nil, tooMany()
	}
	var found any
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		reader := yamlReader{open: map[*yaml.Node]bool{}}
		v, err := reader.value(doc.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case v != nil && found != nil:
			return nil, errorAt(doc.Line, "a second YAML document; a config is one")
		case v != nil:
			found = v
		}
	}
}

func yamlError(err error) error {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, cause, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = cause
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; indent with spaces, and quote text that starts with @, % or `"
	}
	return errorAt(line, "not YAML: %s", message)
}

type yamlReader struct {
	tally
	open map[*yaml.Node]bool // anchors that are being read
}

func (r *yamlReader) value(n *yaml.Node, depth int) (any, error) {
	if n.Kind == yaml.AliasNode {
		if r.open[n.Alias] {
			return nil, errorAt(n.Line, "the alias *%s is inside its own anchor, so the config has no end", n.Value)
		}
		n = n.Alias
	}
	if n.Anchor != "" {
		r.open[n] = true
		defer delete(r.open, n)
	}
	r.values++
	r.bytes += len(n.Value)
	if err := r.check(); err != nil {
		return nil, err
	}
	tag := ""
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	if n.Kind == yaml.ScalarNode {
		return yamlScalar(n, tag)
	}
	if depth >= MaxDepth {
		return nil, tooDeep(n.Line)
	}
	read := r.mapping
	if n.Kind == yaml.SequenceNode {
		read = r.sequence
	}
	v, err := read(n, depth+1)
	if tag != "" && tag != "!!map" && tag != "!!seq" {
		v = map[string]any{tag: v}
	}
	return v, err
}

func (r *yamlReader) sequence(n *yaml.Node, depth int) (any, error) {
	list := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		if list[i], err = r.value(item, depth); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *yamlReader) mapping(n *yaml.Node, depth int) (any, error) {
	out := make(map[string]any, len(n.Content)/2)
	var merged []map[string]any // weakest first
	for pair := range slices.Chunk(n.Content, 2) {
		v, err := r.value(pair[1], depth)
		if err != nil {
			return nil, err
		}
		if pair[0].Tag == "!!merge" {
			sources, ok := mergeSources(v)
			if !ok {
				return nil, errorAt(pair[0].Line, "<< takes a mapping or a list of mappings")
			}
			merged = append(merged, sources...)
			continue
		}
		key, err := r.key(pair[0], depth)
		if err != nil {
			return nil, err
		}
		if _, twice := out[key]; twice {
			return nil, errorAt(pair[0].Line, "the key %q is given twice; keep one", key)
		}
		out[key] = v
	}
	for _, source := range slices.Backward(merged) {
		for key, v := range source {
			if _, set := out[key]; !set {
				out[key] = v
			}
		}
	}
	return out, nil
}

func (r *yamlReader) key(n *yaml.Node, depth int) (string, error) {
	v, err := r.value(n, depth)
	if err != nil {
		return "", err
	}
	key := keyText(v)
	if size(v) > 0 {
		r.bytes += len(key) // quoting doubles at each level of keys within keys
	}
	return key, r.check()
}

func mergeSources(v any) (weakestFirst []map[string]any, ok bool) {
	list, isList := v.([]any)
	if !isList {
		list = []any{v}
	}
	for _, item := range slices.Backward(list) {
		m, ok := item.(map[string]any)
		if !ok {
			return nil, false
		}
		weakestFirst = append(weakestFirst, m)
	}
	return weakestFirst, true
}

func yamlScalar(n *yaml.Node, tag string) (any, error) {
	switch tag {
	case "":
		if n.Style != 0 {
			return n.Value, nil
		}
		return plainScalar(n.Value), nil
	case "!!str", "!!timestamp":
		return n.Value, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		if b, ok := plainScalar(strings.ToLower(n.Value)).(bool); ok {
			return b, nil
		}
	case "!!int":
		if i, ok := plainScalar(n.Value).(Int); ok {
			return i, nil
		}
	case "!!float":
		if f, ok := yamlFloat(n.Value); ok {
			return f, nil
		}
	default:
		return map[string]any{tag: n.Value}, nil
	}
	return nil, errorAt(n.Line, "%.40q is not a %s", n.Value, tag)
}

var (
	yamlIntPattern   = pattern(`^[-+]?(0b[01_]+|0[0-7_]+|0|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	yamlFloatPattern = pattern(`^([-+]?[0-9][0-9_]*\.[0-9_]*([eE][-+][0-9]+)?` +
		`|[-+]?[0-9]+(_[0-9]+)*(\.[0-9_]*)?[eE][-+]?[0-9]+` +
		`|\.[0-9][0-9_]*([eE][-+][0-9]+)?` +
		`|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*` +
		`|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// pattern compiles an expression when it is first used.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func plainScalar(s string) any {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	if !strings.ContainsAny(s[:1], "0123456789+-.") {
		return s
	}
	if yamlIntPattern().MatchString(s) {
		if n, ok := yamlInt(s); ok {
			return n
		}
	} else if yamlFloatPattern().MatchString(s) {
		if f, ok := yamlFloat(s); ok {
			return f
		}
	}
	return s
}

func yamlInt(s string) (Int, bool) {
	if !strings.Contains(s, ":") {
		return integer(s)
	}
	if len(s) > maxConverted {
		return "", false
	}
	sign, digits := cutSign(strings.ReplaceAll(s, "_", ""))
	sum := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, _ := new(big.Int).SetString(part, 10) // the pattern allows only digits
		sum.Add(sum.Mul(sum, big.NewInt(60)), n)
	}
	return decimal(sign + sum.String())
}

func yamlFloat(s string) (float64, bool) {
	sign, digits := cutSign(strings.ToLower(strings.ReplaceAll(s, "_", "")))
	sum, base := 0.0, 1.0
	switch strings.TrimPrefix(digits, ".") {
	case "nan":
		return math.NaN(), true
	case "inf":
		sum = math.Inf(1)
	default:
		for _, part := range slices.Backward(strings.Split(digits, ":")) {
			f, ok := float(part)
			if !ok {
				return 0, false
			}
			sum += float64(f * base) // the conversion forbids a fused multiply-add
			base *= 60
		}
	}
	if sign == "-" {
		sum = -sum
	}
	return sum, true
}
