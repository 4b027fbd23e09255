package survey

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/testenv"
)

func TestManifestInPiecesIsTheManifest(t *testing.T) {
	for _, n := range []int{0, 1, 2, runsAtOnce, runsAtOnce + 1, runsAtOnce + 2, 5*runsAtOnce + 1} {
		m := manifest.Manifest{Name: runsStart, Runs: []*manifest.Run{}, Claims: map[string]any{"runs": []int{1}}}
		for i := range n {
			m.Runs = append(m.Runs, &manifest.Run{Path: fmt.Sprint(i, "<", runsEnd), Seeds: []string{"1"}})
		}
		var got bytes.Buffer
		if err := encodeManifest(m, func(piece []byte) { got.Write(piece) }); err != nil || !bytes.Equal(got.Bytes(), testenv.Must(manifest.Encode(m))) {
			t.Errorf("%d runs are written otherwise: %v", n, err)
		}
	}
}
