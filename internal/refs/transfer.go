package refs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/remote"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/tree"
)

// An Outcome is what became of one reference.
type Outcome struct {
	Ref
	// Place is where it lies on this machine.
	Place string `json:"place"`
	// Moved says that it was transferred, and not there already.
	Moved bool `json:"transferred"`
	// Err is nil or, unless the context ended, a finding.
	Err error `json:"-"`
}

func (r Ref) String() string {
	size := "size unknown"
	if r.Size > 0 {
		size = humanize.IBytes(uint64(r.Size))
	}
	return fmt.Sprintf("%s %s (%s): %s", r.Kind, r.Name, size, r.URI)
}

// Show lists the URIs, which a person should see before any is used.
func Show(ctx context.Context, refs []Ref) {
	for _, r := range refs {
		progress.Say(ctx, "%s", r)
	}
}

// Fetch brings each reference to its place. It is gathered under staging, from
// where a later call goes on, and takes its place only when all of it is right.
func Fetch(ctx context.Context, refs []Ref, place func(Ref) string, staging string, o remote.Options) []Outcome {
	outcomes := make([]Outcome, len(refs))
	var wanted []*Outcome
	for i, r := range refs {
		out := &outcomes[i]
		*out = Outcome{Ref: r, Place: place(r)}
		if _, err := os.Lstat(out.Place); err == nil {
			out.Err = Check(ctx, r, out.Place)
		} else {
			wanted = append(wanted, out)
		}
	}
	staged := func(out *Outcome) string {
		return filepath.Join(staging, tree.Sum([]byte(out.Place + out.Digest.String())).Encoded()[:24])
	}
	transfer(ctx, "Fetching", wanted, staged, o, remote.Fetch)
	for _, out := range wanted {
		if out.Err == nil {
			out.Moved, out.Err = true, settle(staged(out), out)
		}
	}
	_ = os.Remove(staging) // it stays while it holds a part
	return outcomes
}

// settle moves a finished download to its place, which a link or a mount may put on another disk.
func settle(staged string, out *Outcome) error {
	err := os.MkdirAll(filepath.Dir(out.Place), 0o777)
	if err == nil {
		err = os.Rename(staged, out.Place)
	}
	if err == nil {
		return nil
	}
	f := finding.New("data-unreachable", out.Path, "was downloaded and is right, but cannot be moved to its place: %v", errors.Unwrap(err)).
		Remedied("Move %s to %s yourself.", staged, out.Place)
	f.Unchecked = true
	return f
}

// Push uploads those of a project's references that are on this machine and have an s3:// URI.
func Push(ctx context.Context, s *survey.Survey, refs []Ref) []Outcome {
	var outcomes []Outcome
	for _, r := range refs {
		if place, here := Local(s, r); here && strings.HasPrefix(r.URI, "s3://") {
			outcomes = append(outcomes, Outcome{Ref: r, Place: place})
		} else {
			progress.Say(ctx, "Skipping %s, which is not on this machine or has no s3:// URI", r.Name)
		}
	}
	all := make([]*Outcome, len(outcomes))
	for i := range outcomes {
		all[i] = &outcomes[i]
	}
	transfer(ctx, "Pushing", all, func(out *Outcome) string { return out.Place }, remote.Options{}, remote.Push)
	return outcomes
}

// transfer moves the files of all the references at once, and gives each reference its first fault.
func transfer(ctx context.Context, label string, outcomes []*Outcome, at func(*Outcome) string, o remote.Options,
	move func(context.Context, []remote.Item, remote.Options) ([]remote.Result, error)) {
	var items []remote.Item
	var owners []*Outcome
	var total int64
	for _, out := range outcomes {
		for _, item := range out.items(at(out)) {
			items, owners = append(items, item), append(owners, out)
		}
		total += out.Size
	}
	task := progress.Start(ctx, label, total)
	defer task.Done()
	var counted sync.Map
	o.Progress = func(item remote.Item, done int64) {
		before, _ := counted.Swap(item.Dest, done)
		n, _ := before.(int64)
		task.Add(done - n)
	}
	results, _ := move(ctx, items, o) // each result has its own error
	for i, r := range results {
		owners[i].Moved = owners[i].Moved || r.Err == nil && !r.Skipped
		if owners[i].Err == nil && r.Err != nil {
			owners[i].Err = rename(r.Err, owners[i].Path)
		}
	}
}

// rename makes a finding name the reference, and not the file that it was gathered in.
func rename(err error, name string) error {
	if f, ok := errors.AsType[finding.Finding](err); ok {
		f.Path = name
		return f
	}
	return err
}
