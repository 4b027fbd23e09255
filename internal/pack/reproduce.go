package pack

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rebuild"
	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

//go:embed reproduce.sh
var reproduceHead string

// A script is reproduce.sh in the making. Every word that comes from the project is quoted.
type script struct {
	strings.Builder
	*survey.Survey
}

// call writes a command with its words, over several lines if there are many.
func (s *script) call(command string, words ...string) {
	for some := range slices.Chunk(words, 100) {
		fmt.Fprintln(s, command, text.Shell(some...))
	}
}

// reproduce returns the script with which a reviewer checks and rebuilds an artifact without this tool.
func reproduce(survey *survey.Survey) []byte {
	s := &script{Survey: survey}
	s.WriteString(reproduceHead + "\nrestore() {\n\tfresh\n")
	layout := &s.Store.Facts.Layout
	for _, role := range manifest.Roles {
		s.call("\tcopy", string(role), map[bool]string{true: string(role), false: "."}[slices.Contains(layout.Undoubled, role)])
	}
	s.call("\tmkdir -p --", layout.EmptyDirs...)
	s.call("\tchmod +x --", layout.Executables...)
	for _, name := range slices.Sorted(maps.Keys(layout.Links)) {
		s.call("\tlink", name, layout.Links[name])
	}
	s.WriteString("}\n\nexport " + strings.Join(slices.DeleteFunc(sandbox.Steady(), func(v string) bool {
		return strings.HasPrefix(v, "USER=") || strings.HasPrefix(v, "LOGNAME=")
	}), " ") + "\n")
	for _, report := range s.Reports {
		s.report(report)
	}
	s.WriteString("\nrestore\nfinish\n")
	return []byte(s.String())
}

func (s *script) report(report *survey.Report) {
	if report.IsBuiltIn() {
		s.call("skip", report.Name, "it is a built-in report, which `artifact verify` recomputes")
	}
	if report.Run == "" {
		return
	}
	absent, split := rebuild.LeftOut(s.Survey, rebuild.LayoutOf(report).Runs)
	if len(split) > 0 {
		s.call("skip", report.Name, "only some runs of a shared file are counted, which takes `artifact verify --rebuild`")
		return
	}
	s.WriteString("\nrestore\n")
	s.call("rm -rf --", s.outermost(absent)...)
	s.WriteString("doubt=" + text.Shell(s.doubt(report)) + "\n")
	needs := rebuild.Needs(s.Survey, report)
	// What it needs is taken as packed, since that was compared in its own turn.
	for _, other := range s.Reports {
		if other.Run != "" && !slices.Contains(needs, other.Name) {
			s.call("rm -f --", paths(other)...)
		}
	}
	s.call("run", report.Name, cmp.Or(report.Cwd, "."), cmp.Or(report.Stdout, "/dev/null"), rebuild.CommandOf(report))
	for _, name := range paths(report) {
		s.call(map[bool]string{true: "figure", false: "table"}[compare.IsFigure(name)], name, s.Store.Facts.Layout.ArtifactPath(manifest.RoleReports, name))
	}
}

func paths(report *survey.Report) []string {
	names := make([]string, len(report.Files))
	for i, e := range report.Files {
		names[i] = e.Path
	}
	return names
}

// outermost returns the fewest paths that cover the absent files, and the folders that hold nothing else.
func (s *script) outermost(absent map[string]bool) (names []string) {
	kept := map[string]bool{".": true}
	for _, e := range s.Files.Listing {
		for name := e.Path; !absent[e.Path] && !kept[name]; name = path.Dir(name) {
			kept[name] = true
		}
	}
	for name, gone := range absent {
		for gone && !kept[path.Dir(name)] {
			name = path.Dir(name)
		}
		if gone {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// doubt says why an honest report may fail or differ in this script, or is "".
func (s *script) doubt(report *survey.Report) string {
	switch {
	case slices.ContainsFunc(s.Manifest.Data, func(d manifest.Data) bool { return !d.Packed }),
		slices.ContainsFunc(s.Index.Checkpoints, func(c *manifest.Checkpoint) bool { return c.State == manifest.Referenced }):
		return "what is held by reference is not here"
	case len(report.Tolerance) > 0 || report.Compare != project.Compare{}:
		return "it need not be the same byte for byte"
	}
	return ""
}
