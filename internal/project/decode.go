package project

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/text"
)

// A decoder fills Go values from YAML nodes and gathers every fault. It is led
// by the Go type, so that `commit: 1234e56` and `version: 1.20` stay as typed.
type decoder struct {
	lines  map[string]int
	faults []Fault
	values int
}

// A reshaper has spellings of its own, which it rewrites into the long one.
type reshaper interface{ reshape(*yaml.Node) *yaml.Node }

// A parser is written as one word with a syntax of its own.
type parser interface{ parse(string) error }

func keyPath(keys []string) string { return strings.Join(keys, ".") }

func (d *decoder) fault(n *yaml.Node, at []string, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if len(at) > 0 {
		message = keyPath(at) + ": " + message
	}
	d.faults = append(d.faults, Fault{n.Line, message})
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, at []string) {
	if d.values++; d.values > maxValues {
		return
	}
	n = unalias(n)
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	if n.ShortTag() == "!!null" {
		return
	}
	if r, ok := v.Addr().Interface().(reshaper); ok {
		n = r.reshape(n)
	}
	switch v.Kind() {
	case reflect.Struct:
		d.structure(n, v, at)
	case reflect.Map:
		d.mapping(n, v, at)
	case reflect.Slice:
		d.list(n, v, at)
	case reflect.Interface:
		if value := d.value(n, at); value != nil {
			v.Set(reflect.ValueOf(value))
		}
	default:
		d.scalar(n, v, at)
	}
}

func (d *decoder) structure(n *yaml.Node, v reflect.Value, at []string) {
	fields := Fields(v.Type())
	if n.Kind != yaml.MappingNode {
		short, ok := ShortField(v.Type())
		if !ok {
			d.fault(n, at, "expected keys and values, such as {%s: …}", slices.Sorted(maps.Keys(fields))[0])
			return
		}
		d.decode(n, v.FieldByIndex(fields[short].Index), at)
		return
	}
	for _, p := range pairs(n) {
		field, ok := fields[p.key.Value]
		if !ok {
			d.fault(p.key, at, "unknown key %q; %s", p.key.Value, text.Suggest(p.key.Value, slices.Sorted(maps.Keys(fields))))
			continue
		}
		target := v.FieldByIndex(field.Index)
		below := d.enter(p.key, at, p.key.Value)
		d.decode(p.value, target, below)
		d.choose(p.value, target, field.Tag, below)
	}
}

// choose holds a field to the values that its tag lists, in any letter case.
func (d *decoder) choose(n *yaml.Node, v reflect.Value, tag reflect.StructTag, at []string) {
	var choices []string
	for option := range strings.SplitSeq(tag.Get("jsonschema"), ",") {
		if choice, ok := strings.CutPrefix(option, "enum="); ok {
			choices = append(choices, choice)
		}
	}
	if choices == nil || v.Kind() != reflect.String || v.String() == "" {
		return
	}
	i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, v.String()) })
	if i < 0 {
		d.fault(n, at, "%q is not allowed; write one of %s", v.String(), strings.Join(choices, ", "))
		return
	}
	v.SetString(choices[i])
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, at []string) {
	if n.Kind != yaml.MappingNode {
		d.fault(n, at, "expected names and values, such as {NAME: …}")
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, p := range pairs(n) {
		item := reflect.New(v.Type().Elem()).Elem()
		d.decode(p.value, item, d.enter(p.key, at, p.key.Value))
		v.SetMapIndex(reflect.ValueOf(p.key.Value).Convert(v.Type().Key()), item)
	}
}

func (d *decoder) list(n *yaml.Node, v reflect.Value, at []string) {
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, v.Index(i), d.enter(item, at, strconv.Itoa(i)))
	}
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value, at []string) {
	if n.Kind != yaml.ScalarNode {
		d.fault(n, at, "expected a single value; put it in quotes if it starts with { or [, or holds a colon and a space")
		return
	}
	var err error
	switch target := v.Addr().Interface().(type) {
	case parser:
		err = target.parse(n.Value)
	case *bool:
		if n.Decode(target) != nil {
			err = fmt.Errorf("%q is not true or false", n.Value)
		}
	case *int:
		if *target, err = strconv.Atoi(n.Value); err != nil {
			err = fmt.Errorf("%q is not a whole number", n.Value)
		}
	case *float64:
		if *target, err = strconv.ParseFloat(n.Value, 64); err != nil || *target-*target != 0 {
			err = fmt.Errorf("%q is not a number such as 0.05", n.Value)
		}
	default:
		v.SetString(n.Value)
	}
	if err != nil {
		d.fault(n, at, "%v", err)
	}
}

// value reads a node as a run's config would be read, so that the two compare.
func (d *decoder) value(n *yaml.Node, at []string) any {
	switch n.Kind {
	case yaml.SequenceNode:
		var list []any
		d.list(n, reflect.ValueOf(&list).Elem(), at)
		return list
	case yaml.MappingNode:
		var m map[string]any
		d.mapping(n, reflect.ValueOf(&m).Elem(), at)
		return m
	}
	if n.Style != 0 {
		return n.Value
	}
	// A range stands for many of these, which need no parser.
	if whole, err := strconv.Atoi(n.Value); err == nil && strconv.Itoa(whole) == n.Value {
		return config.Int(n.Value)
	}
	value, err := config.ParseYAML([]byte("v: " + n.Value))
	if err != nil {
		return n.Value
	}
	value, _ = config.Get(value, "v")
	return value
}

func (d *decoder) enter(n *yaml.Node, at []string, key string) []string {
	below := append(slices.Clip(at), key)
	d.lines[keyPath(below)] = n.Line
	return below
}

// Fields returns the fields of a struct of the project file, by key.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = f
		}
	}
	return fields
}

// ShortField returns the key whose value may stand for the whole struct.
func ShortField(t reflect.Type) (string, bool) {
	for key, f := range Fields(t) {
		if _, ok := f.Tag.Lookup("short"); ok {
			return key, true
		}
	}
	return "", false
}

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries, with those of its merge keys.
func pairs(n *yaml.Node) []pair {
	var own, merged []pair
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := unalias(n.Content[i]), unalias(n.Content[i+1])
		switch {
		case key.ShortTag() != "!!merge":
			own = append(own, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, item := range slices.Backward(value.Content) {
				merged = append(merged, pairs(unalias(item))...)
			}
		default:
			merged = append(merged, pairs(value)...)
		}
	}
	return append(merged, own...)
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// under returns the mapping {key: n}.
func under(key string, n *yaml.Node) *yaml.Node {
	name := &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: n.Line}
	return &yaml.Node{Kind: yaml.MappingNode, Line: n.Line, Content: []*yaml.Node{name, n}}
}

// hasKey reports whether n is a mapping with one of the keys.
func hasKey(n *yaml.Node, keys ...string) bool {
	return n.Kind == yaml.MappingNode && slices.ContainsFunc(pairs(n), func(p pair) bool { return slices.Contains(keys, p.key.Value) })
}
