package machine

import (
	"context"
	"os"
	"strings"

	"github.com/artifact/artifact/internal/manifest"
)

// Confined describes what commands run with inside a sandbox or an image, where
// a stranger's packages may be installed. It starts no interpreter itself: run
// does, and returns what it printed. One that does not answer is left out.
func Confined(ctx context.Context, interpreters []string, gpu bool, run func(argv []string) string) manifest.Environment {
	c := &command{dir: os.TempDir(), env: os.Environ()}
	var s Snapshot
	for _, name := range interpreters {
		// A Julia manifest is a path in there, which is not to be opened out here.
		out := strings.ReplaceAll(run(probeCommand([]string{name})), mark+"manifest", "")
		_ = c.record(&s, language(name), out) // only a manifest can fail
	}
	var gpus Snapshot
	if gpu {
		gpus = c.accelerators(ctx)
	}
	c.complete(ctx, &s, gpus)
	return s.Environment
}
