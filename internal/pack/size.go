package pack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// How many files, and how many ways to shed them, a refusal lists.
const (
	maxLargest = 5
	maxMoves   = 5
)

// refuseEarly returns a finding if the planned files are sure to pass the limit.
func (d *draft) refuseEarly(ctx context.Context, files []tree.File) error {
	if d.options.MaxSize == 0 || size(files) <= d.options.MaxSize {
		return nil
	}
	least, err := d.writer.Least(ctx, files)
	if err == nil && least > d.options.MaxSize {
		return d.tooLarge("at least ", least)
	}
	return err
}

// tooLarge words the refusal of an artifact that would have so many bytes.
func (d *draft) tooLarge(about string, bytes int64) finding.Finding {
	files := slices.SortedFunc(maps.Values(d.files), func(a, b *planned) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Path, b.Path))
	})
	have, limit := sizeText(bytes), sizeText(d.options.MaxSize)
	if have == limit {
		have, limit = humanize.Comma(bytes)+" bytes", humanize.Comma(d.options.MaxSize)
	}
	lines := []string{fmt.Sprintf("the artifact would be %s%s, and the limit is %s. The largest files:", about, have, limit)}
	for _, f := range files[:min(len(files), maxLargest)] {
		lines = append(lines, fmt.Sprintf("  %8s  %s", sizeText(f.Size), f.Path))
	}
	if moves := d.moves(files, bytes-d.options.MaxSize); moves != nil {
		lines = append(append(lines, "To hold them by reference, merge this into artifact.yaml, with the addresses that you upload to:"), moves...)
	}
	return finding.New("size-exceeded", "", "%s", strings.Join(lines, "\n"))
}

func sizeText(bytes int64) string { return humanize.SIWithDigits(float64(bytes), 1, "B") }

// A move is an entry of the project file that takes some files out of the artifact.
type move struct{ key, entry string }

// moves returns the lines that shed the heaviest groups of files, until the excess is covered.
func (p *plan) moves(files []*planned, excess int64) (lines []string) {
	bytes, count := map[move]int64{}, map[move]int{}
	for _, f := range files {
		if m := p.moveFor(f); m.key != "" {
			bytes[m], count[m] = bytes[m]+f.Size, count[m]+1
		}
	}
	chosen := map[string][]string{}
	heaviest := slices.SortedFunc(maps.Keys(bytes), func(a, b move) int {
		return cmp.Or(cmp.Compare(bytes[b], bytes[a]), strings.Compare(a.entry, b.entry))
	})
	for _, m := range heaviest[:min(len(heaviest), maxMoves)] {
		if excess > 0 {
			chosen[m.key] = append(chosen[m.key], fmt.Sprintf("    %s  # %s, %s", m.entry, text.Count(count[m], "file"), sizeText(bytes[m])))
		}
		excess -= bytes[m]
	}
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		lines = append(append(lines, "  "+key+":"), chosen[key]...)
	}
	return lines
}

// minMoved is the size below which a file of no declared kind is not worth a reference.
const minMoved = 64 << 10

func (p *plan) moveFor(f *planned) move {
	checkpoints := func(pattern string) move {
		return move{"checkpoints", fmt.Sprintf(`- {glob: %q, uri: "s3://BUCKET/{path}"}`, pattern)}
	}
	for _, c := range p.project.Checkpoints {
		if f.role == manifest.RoleCheckpoints && glob.New(c.Glob).Covers(f.Path, false) {
			return checkpoints(c.Glob)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.project.Data)) {
		if d := p.project.Data[name]; d.Packed() && glob.Within(f.Path, d.Path) {
			return dataMove(name, d.Path, d.License)
		}
	}
	switch {
	case f.Size < minMoved || f.role == manifest.RoleReports:
		return move{}
	case (&runs.World{Project: p.project}).Disposable(f.Path):
		top, _, nested := strings.Cut(f.Path, "/")
		if !nested {
			return checkpoints(f.Path)
		}
		return checkpoints(top + "/**/*" + path.Ext(f.Path))
	case f.role == manifest.RoleLogs: // a table may rest on it
		return move{}
	}
	return dataMove(strings.NewReplacer("/", "-", ".", "-", " ", "-").Replace(f.Path), f.Path, "")
}

func dataMove(name, place, license string) move {
	return move{"data", fmt.Sprintf("%s: {path: %q, uri: %q, license: %s}", yamlKey(name), place, "s3://BUCKET/"+place, yamlKey(cmp.Or(license, "LICENSE")))}
}

func yamlKey(s string) string {
	if strings.ContainsAny(s, ":#{}[],&*!|>'\"%@`") {
		return strconv.Quote(s)
	}
	return s
}
