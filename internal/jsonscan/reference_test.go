package jsonscan

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// plain gives a value as encoding/json does with UseNumber.
func plain(v *Value) any {
	switch v.Kind {
	case Null:
		return nil
	case Bool:
		return v.Text == "true"
	case Number:
		return json.Number(v.Text)
	case String:
		return v.Text
	case List:
		list := []any{}
		for i := range v.Items {
			list = append(list, plain(&v.Items[i]))
		}
		return list
	}
	object := map[string]any{}
	for i := range v.Items {
		object[v.Items[i].Key] = plain(&v.Items[i])
	}
	return object
}

func reference(data string) (v any, valid bool) {
	d := json.NewDecoder(strings.NewReader(data))
	d.UseNumber()
	err := d.Decode(&v)
	return v, err == nil && json.Valid([]byte(data))
}

// FuzzParse holds the parser to encoding/json, but for what it allows on purpose:
// NaN, the infinities, leading zeros, and control characters in a string.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1e-5, -0.5E+3, null, "\u00e9 \"!"], "b": {"c": [[], {}, [true, false]]}}`,
		"1.", "-", "1e", "1e+", ".5", "+1", "1.e5", "1.5.2", "1x", "[1,]", `{"a" 1}`, `"\x"`, `"\`, "nul",
	} {
		f.Add(seed)
	}
	lenient := regexp.MustCompile(`NaN|Infinity|(^|[^\d.])0\d|[\x00-\x09\x0b-\x1f]`)
	f.Fuzz(func(t *testing.T, data string) {
		got, err := Parse(data)
		whole := err == nil && strings.Trim(data[got.End:], " \t\r\n") == ""
		switch want, valid := reference(data); {
		case !utf8.ValidString(data) || strings.Count(data, "[")+strings.Count(data, "{") > maxDepth:
		case valid && (!whole || !reflect.DeepEqual(plain(&got), want)):
			t.Fatalf("got %v, %v; want %v", plain(&got), err, want)
		case !valid && whole && !lenient.MatchString(data):
			t.Fatalf("accepted as %v", plain(&got))
		}
	})
}

func anyValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind == 0:
		return rapid.String().Draw(t, "string")
	case kind == 1:
		return rapid.SampledFrom([]any{nil, true, false}).Draw(t, "word")
	case kind == 2 || depth == 0:
		return rapid.Float64().Draw(t, "number")
	case kind == 3:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 0, 30).Draw(t, "list")
	}
	return rapid.MapOfN(rapid.StringN(0, 3, -1), rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 0, 12).Draw(t, "object")
}

// Records share memory, and lie across the ends of buffers. Neither may show.
func TestStreamAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []string
		for range rapid.IntRange(1, 8).Draw(t, "records") {
			line, _ := json.Marshal(map[string]any{"v": anyValue(t, 3)})
			lines = append(lines, string(line))
		}
		text := strings.Join(lines, "\n")
		padding := strings.Repeat(" ", max(0, 64<<10-rapid.IntRange(0, len(text)).Draw(t, "split")))
		s, rec := NewStream(strings.NewReader(padding+text)), new(Record)
		for i, line := range lines {
			want, _ := reference(line)
			if err := s.Next(rec); err != nil || rec.Line != i+1 || rec.Source != line || !reflect.DeepEqual(plain(&rec.Value), want) {
				t.Fatalf("%s came back as %v on line %d, %v", line, plain(&rec.Value), rec.Line, err)
			}
		}
		if err := s.Next(rec); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}
