package source

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestSubmodulesNestOnlySoDeep(t *testing.T) {
	p := Proof{Format: "sha1", Commit: "tree " + objectID("sha1", "tree", nil) + "\n"}
	for depth := range maxNesting + 2 {
		id := objectID("sha1", "commit", []byte(p.Commit))
		_, err := NewVerifier(nil).Check(id, nil, p)
		if (err != nil) != (depth > maxNesting) || err != nil && !strings.Contains(err.Error(), "more than 16 deep") {
			t.Errorf("%d deep: %v", depth, err)
		}
		folder := objectID("sha1", "tree", testenv.Must(hex.AppendDecode([]byte(modeSubmodule+" s\x00"), []byte(id))))
		p = Proof{Format: "sha1", Commit: "tree " + folder + "\n", Submodules: map[string]Submodule{"s": {Commit: id, Proof: new(p)}}}
	}
}
