package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/compare"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/secrets"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/verify"
)

// Write judges the project at dir and, if all holds, writes its snapshot.
func Write(ctx context.Context, dir string, o verify.Options) (*result.Result, error) {
	name := filepath.Join(dir, project.SnapshotName)
	// A damaged snapshot still has its format near the top, and is replaced.
	if old, err := os.ReadFile(name); err == nil && len(old) > 0 && !bytes.Contains(old, []byte(`"format"`)) {
		return nil, fmt.Errorf("%s %w, and is not a snapshot; remove it first", project.SnapshotName, bundle.ErrExists)
	}
	s, err := look(ctx, dir)
	if err != nil {
		return verify.Refusal(err, true)
	}
	defer s.Close()
	r, err := judge(ctx, s, o)
	if err != nil || !r.OK {
		return r, err
	}
	f, err := take(ctx, s, r)
	if err != nil {
		return nil, err
	}
	data, err := f.encode()
	if err != nil {
		return nil, err
	}
	if _, err := parse(data); err != nil {
		return nil, fmt.Errorf("nothing was written, since the snapshot could not be read again: %v", err) //nolint:errorlint // it is no finding about the project
	}
	return r, safefile.Write(name, data, 0o666)
}

// look surveys a project. No artifact is sealed, so the files counted are the author's own.
func look(ctx context.Context, dir string) (*survey.Survey, error) {
	s, err := pack.Look(ctx, dir)
	if err == nil {
		s.Listing = s.Files.Listing
	}
	return s, err
}

// judge gives a result in which no secret is printed.
func judge(ctx context.Context, s *survey.Survey, o verify.Options) (*result.Result, error) {
	r, err := verify.Judge(ctx, s, o)
	secrets.MaskIn(r)
	return r, err
}

func take(ctx context.Context, s *survey.Survey, r *result.Result) (*File, error) {
	f := &File{Format: manifest.Format, Reports: []Report{}, Runs: ledger(s), Claims: r.Claims, Findings: verify.Lasting(r)}
	for _, report := range r.Reports {
		f.Reports = append(f.Reports, Report{report.Name, report.Rebuild})
	}
	var err error
	if f.Project, err = projectSums(s); err != nil {
		return nil, err
	}
	return f, f.listFiles(ctx, s)
}

func ledger(s *survey.Survey) []Run {
	picked := map[string][]string{}
	for _, report := range s.Reports {
		for _, r := range report.Selected {
			if report.Runs != nil {
				picked[r.Attempt] = append(picked[r.Attempt], report.Name)
			}
		}
	}
	all := []Run{}
	for _, e := range s.Ledger.Entries(s.Project) {
		all = append(all, Run{e, picked[e.Attempt]})
	}
	return all
}

// maxText is the size up to which a table is kept.
const maxText = 16 << 10

func (f *File) listFiles(ctx context.Context, s *survey.Survey) error {
	files, err := readFiles(ctx, s)
	if err != nil {
		return err
	}
	tracked, ignored, err := gitStatus(ctx, s.Dir)
	if err != nil {
		return err
	}
	all, main := allPlaces(s), mainPlaces(s)
	for _, file := range files {
		if all.owner(file.Path) == nil && file.Path != project.FileName && ignored(file.Path) {
			all[file.Path] = &Place{Path: file.Path, Kind: kindData}
		}
	}
	d := all.divide(s, files)
	f.Source, f.Exact, f.Files = d.source, d.exact, append([]*Place{}, all.sorted()...)
	for _, p := range f.Files {
		// A table or a lock that is yet to be added to git must be there too. Runs and data are often neither added nor ignored.
		meantForGit := p.Kind == kindOutput || p.Kind == kindLogs && main[p.Path] == nil
		p.fill(d.held[p], func(file file) class {
			switch {
			case tracked[file.Path] || meantForGit && !ignored(file.Path):
				return required
			case tracked != nil && !ignored(file.Path):
				return addable
			}
			return optional
		})
		if err := p.keepText(s); err != nil {
			return err
		}
	}
	return nil
}

// keepText keeps a table that is small, and in git anyway.
func (p *Place) keepText(s *survey.Survey) error {
	if e, _ := s.Files.Listing.Find(p.Path); p.Kind != kindOutput || len(p.Required) == 0 || e.Size > maxText || compare.IsFigure(p.Path) {
		return nil
	}
	table, err := s.Files.Read(p.Path)
	if utf8.Valid(table) {
		p.Text = string(withLF(table))
	}
	return err
}

// gitStatus says which files git tracks, and which it would not add. Outside git it is neither.
func gitStatus(ctx context.Context, dir string) (tracked map[string]bool, ignored func(string) bool, err error) {
	repo, err := source.Open(dir)
	if err != nil || repo == nil {
		return nil, func(string) bool { return false }, err
	}
	defer repo.Close()
	names, err := repo.Tracked(ctx)
	if err != nil {
		return nil, nil, err
	}
	tracked = make(map[string]bool, len(names))
	for _, name := range names {
		tracked[name] = true
	}
	addable, err := repo.Addable(ctx)
	slices.Sort(addable)
	return tracked, func(name string) bool {
		_, ok := slices.BinarySearch(addable, name)
		return !ok && !tracked[name]
	}, err
}
