package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/secrets"
	"github.com/artifact/artifact/internal/survey"
)

// defaultTimeout is the time that a report or a smoke command gets, unless it names its own.
const defaultTimeout = 10 * time.Minute

// LockedImage, as [Settings.Container], stands for the image that the locks name.
const LockedImage = "locked"

// Settings are what the person who runs the commands chose.
type Settings struct {
	Policy sandbox.Policy
	// Install builds each locked environment, and runs the commands in it.
	Install bool
	// Container is the image to run the commands in, if any.
	Container string
}

// A Runner runs the commands of one artifact. It is safe for concurrent use. Call Close.
type Runner struct {
	Survey *survey.Survey
	Settings
	Mounts Mounts

	mu     sync.Mutex
	layers []string
	// places holds a function that makes each place once, and removals what they leave.
	places   sync.Map
	removals []func()
}

// Layers returns the layers of confinement that were in force. It is nil until something ran.
func (r *Runner) Layers() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.layers
}

// ranUnder keeps the layers that every command so far had.
func (r *Runner) ranUnder(layers []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.layers == nil {
		r.layers = append([]string{}, layers...)
	}
	r.layers = slices.DeleteFunc(slices.Clone(r.layers), func(layer string) bool { return !slices.Contains(layers, layer) })
}

// Close removes the environments that were installed.
func (r *Runner) Close() {
	for _, remove := range r.removals {
		remove()
	}
}

// A Failure says why a command did not succeed.
type Failure struct {
	// Here means that the fault lies with this machine, and says nothing about the artifact.
	Here bool
	// Why completes "the command …".
	Why string
	// Remedy is empty where there is no more exact one than the usual.
	Remedy string
	// Unreachable means that it needs something that is held by reference and is not here.
	Unreachable bool

	// said is the end of the command's output.
	said string
	// lasting says that more files in the copy would not help.
	lasting bool
}

// A job is one command, and all that it takes to run it and to tell why it failed.
type job struct {
	project.Step
	// locked is the environment that it should have, or nil.
	locked *runs.Environment
	// untimed says that it has no time limit unless the step names one.
	untimed bool
	env     []string
	// stdout takes its output, and log its output and its messages. Either may be nil.
	stdout, log io.Writer
}

// run runs one command in a workspace. It returns nil if the command succeeded.
func (r *Runner) run(ctx context.Context, w *workspace, j job) (*Failure, error) {
	if failure := r.unreachable(j.Inputs, ""); failure != nil {
		return failure, nil
	}
	p := r.place(ctx, j.locked)
	if p.failure != nil {
		failure := *p.failure
		failure.lasting = true
		return &failure, ctx.Err()
	}
	if err := w.mkdir(cmp.Or(j.Cwd, ".")); err != nil {
		return &Failure{Why: fmt.Sprintf("has no folder %s to run in", j.Cwd)}, nil //nolint:nilerr // the artifact's fault
	}
	var said tail
	c := sandbox.Command{Script: j.Run, Root: w.dir, Dir: j.Cwd, Env: slices.Concat(w.env, j.env), Stderr: &said, Timeout: j.Timeout.Or(defaultTimeout)}
	if j.untimed {
		c.Timeout = j.Timeout.Or(0)
	}
	if j.log != nil {
		c.Stderr = io.MultiWriter(&said, j.log)
	}
	c.Stdout = cmp.Or(j.stdout, c.Stderr)
	label := "Running " + j.Run
	secrets.MaskIn(&label)
	task := progress.Start(ctx, label, 0)
	outcome, err := p.run(ctx, w.read, c)
	task.Done()
	if errors.Is(err, sandbox.ErrUnavailable) {
		return unavailable(err), nil
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	r.ranUnder(outcome.Layers)
	switch {
	case outcome.TimedOut:
		return &Failure{Here: j.untimed, lasting: true, Why: fmt.Sprintf("was stopped after %s", c.Timeout),
			Remedy: "Use a faster machine, or give it a longer timeout in artifact.yaml."}, nil
	case outcome.Code == 0:
		return nil, nil
	}
	crash := &crash{Runner: r, job: j, place: p, code: outcome.Code, said: w.relative(withoutLauncher(said.String()))}
	return crash.diagnose(ctx), ctx.Err()
}

func unavailable(err error) *Failure {
	return &Failure{Here: true, lasting: true, Why: fmt.Sprintf("was not run: %v", err),
		Remedy: "Use a machine that has a sandbox. If you trust the code with all your rights, add --no-sandbox."}
}
