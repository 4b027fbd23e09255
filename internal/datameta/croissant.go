package datameta

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// values returns what a JSON-LD or YAML object holds under the first of some
// keys that it has, in any letter case and with any prefix, as a list.
func values(node any, keys ...string) []any {
	object, _ := node.(map[string]any)
	for _, want := range keys {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if strings.EqualFold(unprefixed(key), want) {
				return asList(object[key])
			}
		}
	}
	return nil
}

func unprefixed(term string) string { return term[strings.LastIndexAny(term, ":/")+1:] }

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// field returns the first of those values, as text.
func field(node any, keys ...string) string {
	if found := values(node, keys...); len(found) > 0 {
		return plain(found[0])
	}
	return ""
}

// plain reads a value that may be wrapped in an object, as a licence often is.
func plain(value any) string {
	switch value.(type) {
	case nil, []any:
		return ""
	case map[string]any:
		return field(value, "@value", "url", "@id", "name", "en")
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

func croissant(file string, data []byte) ([]Entry, error) {
	var doc any
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(&doc); err != nil {
		f := invalid(file, "is not valid JSON: %v", err)
		if at, ok := errors.AsType[*json.SyntaxError](err); ok {
			f = f.At(1 + bytes.Count(data[:min(int(at.Offset), len(data))], []byte("\n")))
		}
		return nil, f
	}
	var entries []Entry
	for _, node := range slices.Concat(asList(doc), values(doc, "@graph")) {
		if slices.ContainsFunc(values(node, "@type"), func(t any) bool { return unprefixed(plain(t)) == "Dataset" }) {
			entries = append(entries, dataset(file, node)...)
		}
	}
	return entries, nil
}

// licenseOf reads a licence by its address or, if that is no known one, by its name.
func licenseOf(value any) string {
	if named := license(field(value, "name")); ValidLicense(named) && !ValidLicense(license(plain(value))) {
		return named
	}
	return license(plain(value))
}

// dataset returns an entry for each file that is not inside another, and one for
// the whole. A lone file is the whole.
func dataset(file string, node any) []Entry {
	whole := Entry{Name: field(node, "name"), Source: source(field(node, "url")), File: file}
	var licenses []string
	for _, l := range values(node, "license") {
		licenses = append(licenses, licenseOf(l))
	}
	// Nothing says that a user may choose among several, so all of them bind.
	whole.License = strings.Join(slices.DeleteFunc(licenses, func(l string) bool { return l == "" }), " AND ")

	var entries []Entry
	for _, object := range values(node, "distribution") {
		location := field(object, "contentUrl")
		if location == "" || values(object, "containedIn") != nil {
			continue
		}
		e := whole
		e.Name = stem(cmp.Or(field(object, "name", "@id"), location))
		e.Path, e.Source = local(file, location), cmp.Or(source(location), whole.Source)
		entries = append(entries, e)
	}
	if len(entries) == 1 {
		entries[0].Name = cmp.Or(whole.Name, entries[0].Name)
		return entries
	}
	return append(entries, whole)
}
