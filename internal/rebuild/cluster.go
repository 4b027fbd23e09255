package rebuild

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/slurm"
	"github.com/artifact/artifact/internal/survey"
)

// batchFile is the name of a batch in its folder.
const batchFile = "batch.json"

// A Batch is the reruns of one artifact that go out to Slurm, one task each.
// It lives in a folder that the nodes share, where each task leaves its result.
type Batch struct {
	ID       digest.Digest
	Pick     string
	Attempts []string
	Settings Settings
	Mounts   Mounts
	// Job is Slurm's id.
	Job string

	dir string
}

// A taskResult is bound to its batch by the ID, the pick and the attempt.
type taskResult struct {
	ID     digest.Digest
	Pick   string
	Layers []string
	Repeat
}

// Submit sends the runs out as the tasks of a job, whose folder must be new or
// empty. Each task's command must call [RunTask].
func (r *Runner) Submit(ctx context.Context, pick string, picked []*runs.Run, job slurm.Job) (*Batch, error) {
	b := &Batch{ID: r.Survey.ID, Pick: pick, Attempts: runs.Attempts(picked), Settings: r.Settings, Mounts: r.Mounts, dir: job.Dir}
	if err := bundle.CheckFree(b.dir); err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(b.dir, 0o777), save(b.path(batchFile), b)); err != nil {
		return nil, err
	}
	job.Name, job.Tasks = "artifact-rerun", len(picked)
	var err error
	if b.Job, err = slurm.Submit(ctx, job); err != nil {
		_, _ = os.Remove(b.path(batchFile)), os.Remove(b.path("job.sh")) // so that the folder can be used again
		return nil, err
	}
	if err := save(b.path(batchFile), b); err != nil {
		return nil, errors.Join(err, slurm.Cancel(ctx, b.Job))
	}
	return b, nil
}

// OpenBatch reads the batch in a folder.
func OpenBatch(dir string) (*Batch, error) {
	b := &Batch{dir: dir}
	if err := load(b.path(batchFile), b); err != nil || len(b.Attempts) == 0 {
		return nil, fmt.Errorf("%s holds no reruns; name the folder that --executor slurm wrote", dir)
	}
	return b, nil
}

// Runs returns the batch's runs, if they are those that its pick gives in this artifact.
func (b *Batch) Runs(s *survey.Survey) ([]*runs.Run, error) {
	if b.ID != s.ID {
		return nil, fmt.Errorf("%s holds the reruns of the artifact %s, and this is %s", b.dir, b.ID, s.ID)
	}
	picked := Pick(s, b.Pick, len(b.Attempts))
	if !slices.Equal(runs.Attempts(picked), b.Attempts) {
		return nil, fmt.Errorf("%s was edited: its runs are not those of --pick %s", b.path(batchFile), b.Pick)
	}
	return picked, nil
}

// Wait returns when the job has ended. An interrupt cancels the job.
func (b *Batch) Wait(ctx context.Context) error {
	err := slurm.Wait(ctx, b.Job, func(left int) { progress.Say(ctx, "Slurm job %s: %d of %d reruns to go", b.Job, left, len(b.Attempts)) })
	if ctx.Err() != nil {
		if err := slurm.Cancel(ctx, b.Job); err != nil {
			progress.Say(ctx, "Slurm job %s could not be cancelled: %v", b.Job, err)
		}
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w; the job runs on, and --collect %s reads its results", err, b.dir)
	}
	return nil
}

// RunTask makes the run of one task again, and writes down what came of it.
func RunTask(ctx context.Context, s *survey.Survey, dir string, task int) error {
	b, err := OpenBatch(dir)
	if err != nil {
		return err
	}
	picked, err := b.Runs(s)
	if err != nil {
		return err
	}
	if task < 0 || task >= len(picked) {
		return fmt.Errorf("%s has no task %d", dir, task)
	}
	r := &Runner{Survey: s, Settings: b.Settings, Mounts: b.Mounts}
	defer r.Close()
	again, err := r.repeat(ctx, picked[task])
	if err != nil {
		return err
	}
	return save(b.resultPath(task), taskResult{b.ID, b.Pick, r.Layers(), *again})
}

// Collect returns what came of each task. One with no result could not run.
func (r *Runner) Collect(ctx context.Context, b *Batch) []*Repeat {
	// Asked first, so that a task that ends meanwhile is not taken for lost.
	left, unknown := slurm.Pending(ctx, b.Job)
	repeats := make([]*Repeat, len(b.Attempts))
	for task, attempt := range b.Attempts {
		var got taskResult
		failure := &Failure{Here: true, Remedy: "Read its log in " + b.dir + ", and send it out again with --pick " + b.Pick + "."}
		switch err := load(b.resultPath(task), &got); {
		case err == nil && got.ID == b.ID && got.Pick == b.Pick && got.Attempt == attempt:
			if repeats[task] = &got.Repeat; got.Layers != nil {
				r.ranUnder(got.Layers)
			}
			continue
		case !errors.Is(err, fs.ErrNotExist):
			failure.Why = "has a result that is damaged, or is of another artifact, pick or run"
		case left > 0 || unknown != nil:
			failure.Why, failure.Remedy = "has no result yet from Slurm job "+b.Job, "When the job has ended, verify again with --collect "+b.dir+"."
		default:
			log, _ := os.ReadFile(b.path(fmt.Sprintf("task-%d.log", task))) // a task that never started has none
			failure.Why = fmt.Sprintf("left no result in Slurm job %s: %.240s", b.Job,
				cmp.Or(strings.Join(lastLines(string(log), 1), ""), "it was cancelled, or the nodes do not share the folder"))
		}
		repeats[task] = &Repeat{Attempt: attempt, Failure: failure}
	}
	return repeats
}

func (b *Batch) path(name string) string { return filepath.Join(b.dir, name) }

func (b *Batch) resultPath(task int) string { return b.path(fmt.Sprintf("result-%d.json", task)) }

func save(name string, v any) error {
	data, err := manifest.Encode(v)
	if err != nil {
		return err
	}
	return safefile.Write(name, data, 0o644)
}

func load(name string, v any) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}
