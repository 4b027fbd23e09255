package pack

import (
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/survey"
)

// writePages returns the generated files that are for people.
func writePages(s *survey.Survey, r *result.Result) map[string][]byte {
	return map[string][]byte{manifest.ReadmeFile: readme(s), manifest.ReproduceFile: reproduce(s), manifest.ReportPageFile: render.AuthorsPage(r)}
}
