package jsonscan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseKeepsSpellingAndPlace(t *testing.T) {
	const source = ` {"a": [1.50, -Infinity], "\u00e9": "x\n", "a": NaN}`
	v, err := Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	first := v.Items[0].Items[0]
	if first.Text != "1.50" || source[first.Start:first.End] != "1.50" || v.Get("a").Text != "NaN" || v.Get("é").Text != "x\n" || v.Get("b") != nil {
		t.Errorf("got %+v", v)
	}
}

// records lists the records of a file by line, and checks that no byte is lost.
func records(t *testing.T, data string) (string, error) {
	var listed []string
	var copied strings.Builder
	for s := NewStream(strings.NewReader(data)); ; {
		var rec Record
		err := s.Next(&rec)
		copied.WriteString(rec.Before + rec.Source)
		if errors.Is(err, io.EOF) {
			if copied.String() != data {
				t.Errorf("%q came back as %q", data, copied.String())
			}
			return strings.Join(listed, " "), nil
		} else if err != nil {
			return "", fmt.Errorf("line %d: %w", s.Line, err)
		}
		listed = append(listed, fmt.Sprintf("%d:%.8s", rec.Line, rec.Source))
	}
}

func TestStream(t *testing.T) {
	for data, want := range map[string]string{
		"":                                  "",
		"[]":                                "",
		"{}\r\n\r\n{\n}\n12":                "1:{} 3:{\n} 5:12",
		"[1,\n [2] ,{}]\n":                  "1:1 2:[2] 2:{}",
		strings.Repeat(" ", 32766) + "1234": "1:1234",
		`["` + strings.Repeat("x", 200_000) + "\",\n1]": `1:"xxxxxxx 2:1`,
		"[1 2]":                     `line 1: expected a comma or ], found "2]"`,
		"[1,":                       "line 1: " + ErrCut.Error(),
		"{}\n{\"a\": tr":            "line 2: " + ErrCut.Error(),
		"{\"a\": \"b\n{}":           "line 1: the line ends in the middle of a string",
		"{'a': 1}":                  `line 1: expected a key in double quotes, found "'a': 1}"`,
		`{"a": 1,}`:                 `line 1: expected a key in double quotes, found "}"`,
		strings.Repeat(`{"":`, 300): "line 1: one record may hold at most 5,000,000 values, nested 200 deep",
	} {
		got, err := records(t, data)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.30q: got %q, want %q", data, got, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(`[{"a": [1e-5, null, "\u00e9"]}, NaN]`)
	f.Fuzz(func(t *testing.T, data string) {
		if _, err := records(t, data); err != nil && len(data) < maxDepth && utf8.ValidString(data) && json.Valid([]byte(data)) {
			t.Fatal(err)
		}
	})
}
