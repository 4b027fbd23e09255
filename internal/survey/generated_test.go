package survey

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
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

func TestManifestStopsAtItsLimit(t *testing.T) {
	long := &manifest.Run{Reason: strings.Repeat("x", 1<<20)}
	for runs, refused := range map[int]bool{255: false, 256: true, project.MaxRuns: true} {
		var err error
		took := testenv.Allocated(func() {
			err = encodeManifest(manifest.Manifest{Runs: slices.Repeat([]*manifest.Run{long}, runs)}, func([]byte) {})
		})
		if f, _ := errors.AsType[finding.Finding](err); (f.Code == "limit-exceeded") != refused || took > uint64(project.MaxRead+(4+runtime.GOMAXPROCS(0))*(8<<20)) {
			t.Errorf("%d runs gave %v, and took %d MiB", runs, err, took>>20)
		}
	}
}
