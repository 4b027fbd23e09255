package pack

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

const readmeText = `# %s

This is a research artifact: the code, configs, logs and tables behind a paper, with a digest for every file.
It holds %s and %s.

Check it and rebuild its tables, from this folder:

    artifact verify . --rebuild

` + "`artifact unpack . ../work`" + ` gives a working copy in the author's own layout.

Without that tool, ` + "`sh reproduce.sh`" + ` runs the tables' scripts, with no sandbox, and checks nothing about the runs.
` + "`sha256sum -c SHA256SUMS`" + ` checks the files, and
` + "`sha256sum SHA256SUMS`" + ` prints the artifact's ID. report.html shows the results as the author's own check saw them.

| Path | Holds |
|---|---|
| manifest.json | the runs with their inputs, the data, the reports and the claims |
| environment.lock | each environment in use |
| configs/ | each distinct config, named by its digest |
| src/, eval/ | the code, with the author's own README and artifact.yaml, and the evaluator |
| logs/ | the runs' raw files |
| reports/ | the tables and figures |
| data/, checkpoints/ | what is packed of them; checkpoints/INDEX.json lists all checkpoints |
| provenance/ | listings of data and source, and source files that have changed since a run |

Digests show that nothing changed after packing. They cannot show that the logs are genuine.
`

func readme(s *survey.Survey) []byte {
	// The name stays text in Markdown.
	name := regexp.MustCompile(`[^\pL\pN .,-]`).ReplaceAllStringFunc(text.Printable(s.Project.Name), func(c string) string {
		return fmt.Sprintf("&#%d;", []rune(c)[0])
	})
	return fmt.Appendf(nil, readmeText, cmp.Or(strings.TrimSpace(name), "Artifact"),
		text.Count(len(s.Ledger.Counted()), "counted run"), text.Count(len(s.Reports), "report"))
}
