package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/schemas"
)

// withoutWords removes from a schema what only people read.
func withoutWords(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, member := range v {
			// A property of this name is a map.
			if _, words := member.(string); words && (key == "description" || key == "title") {
				delete(v, key)
			}
			withoutWords(member)
		}
	case []any:
		for _, item := range v {
			withoutWords(item)
		}
	}
	return v
}

// The schemas come from the Go types, so a renamed field would change the format unseen.
func TestSchemasOfVersion1AreFrozen(t *testing.T) {
	frozen := read(t, "../../testdata/vectors/schemas.txt")
	for _, name := range schemas.Names() {
		if name == "project" || name == "result" {
			continue // these may gain keys
		}
		var schema any
		testenv.OK(json.Unmarshal(testenv.Must(schemas.Text(name)), &schema))
		line := fmt.Sprintf("%x  %s\n", sha256.Sum256(testenv.Must(json.Marshal(withoutWords(schema)))), name)
		if !strings.Contains(frozen, line) {
			t.Errorf("a changed schema needs a new format version; this one is now %s", line)
		}
	}
}
