package manifest

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/schemas"
)

// Encode writes a value in the one way that the tool writes JSON.
func Encode(v any) ([]byte, error) {
	var b bytes.Buffer
	err := NewEncoder(&b, "").Encode(v)
	return b.Bytes(), err
}

// NewEncoder writes as [Encode] does, for values that stand at a margin inside another.
func NewEncoder(w io.Writer, margin string) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent(margin, "  ")
	return e
}

// Limits on a JSON file of the format. A run takes about 40 values in the manifest.
const (
	maxValues = 5_000_000
	maxDepth  = 200
)

// measure counts the values of a JSON text and their deepest nesting, and keeps nothing.
// An empty list or object counts twice.
func measure(data []byte) (values, deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == ',':
			values++
		case c == '[' || c == '{':
			values, depth = values+1, depth+1
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return values + 1, deepest
}

// Decode checks the file of that name against a schema, and reads it into v.
// Its error is a finding.
func Decode(name string, data []byte, schema string, v any) error {
	if values, depth := measure(data); values > maxValues || depth > maxDepth {
		return finding.New("limit-exceeded", name, "has %d values nested %d deep, and the limits are %d and %d", values, depth, maxValues, maxDepth)
	}
	fault := schemas.Validate(schema, data)
	if fault == nil {
		fault = json.Unmarshal(data, v)
	}
	if fault == nil {
		return nil
	}
	var version struct{ Format int }
	if json.Unmarshal(data, &version) == nil && version.Format > Format {
		return finding.New("format-newer", name, "has format version %d, and this release reads up to %d", version.Format, Format)
	}
	return finding.New("schema-invalid", name, "does not fit the %s schema: %v", schema, fault)
}
