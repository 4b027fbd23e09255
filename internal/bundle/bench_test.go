package bundle

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

// BenchmarkZip is for profiling. Set TMPDIR to a tmpfs to leave the disk out.
func BenchmarkZip(b *testing.B) {
	for _, corpus := range []struct {
		name, content string
		count         int
	}{{"weights", weights(16 << 20), 4}, {"logs", logText(16 << 20), 4}, {"small", logText(8 << 10), 5000}} {
		files := map[string]string{manifestName: "{}"}
		for i := range corpus.count {
			files[fmt.Sprint(i/100, "/", i)] = corpus.content
		}
		dir, out := testenv.Write(b, b.TempDir(), files), filepath.Join(b.TempDir(), "a.zip")
		id := testenv.Must(packDir(b, dir, out, tree.Options{}))
		measure := func(job string, do func()) {
			b.Run(corpus.name+"/"+job, func(b *testing.B) {
				b.SetBytes(int64(corpus.count * len(corpus.content)))
				for b.Loop() {
					do()
				}
			})
		}
		measure("pack", func() { testenv.Must(packDir(b, dir, out, tree.Options{})) })
		measure("verify", func() { wantIntact(b, out, id, nil) })
	}
}
