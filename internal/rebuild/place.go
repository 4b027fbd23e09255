package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/artifact/artifact/internal/install"
	"github.com/artifact/artifact/internal/lock"
	"github.com/artifact/artifact/internal/machine"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/text"
)

// A place is where the commands of one locked environment run: on this machine
// as it is, in an environment that was installed for them, or in an image.
type place struct {
	policy sandbox.Policy
	vars   []string
	image  *install.Runner
	// digest is that of the image.
	digest string
	// failure says why nothing can run there.
	failure *Failure
	// seen holds a function that asks each set of interpreters once.
	seen sync.Map
}

// once returns what make gave the first time that it was called for a key.
func once[T any](m *sync.Map, key any, make func() T) T {
	f, _ := m.LoadOrStore(key, sync.OnceValue(make))
	return f.(func() T)()
}

// lockedFor returns the environment that a command should have: its own, else the project's, else that of its runs.
func (r *Runner) lockedFor(own *runs.Environment, of []*runs.Run) *runs.Environment {
	locked := cmp.Or(own, r.Survey.Environment)
	for _, run := range of {
		locked = cmp.Or(locked, run.Environment)
	}
	return locked
}

func (r *Runner) place(ctx context.Context, locked *runs.Environment) *place {
	switch today := r.Survey.Environment; {
	case r.Container == LockedImage:
		image := r.lockedImage(locked)
		return once(&r.places, image, func() *place { return r.enter(ctx, image) })
	case r.Container != "":
		return once(&r.places, r.Container, func() *place { return r.enter(ctx, r.Container) })
	case !r.Install:
		return once(&r.places, nil, func() *place { return &place{policy: r.Policy} })
	case locked == nil:
		return &place{failure: &Failure{Here: true, Why: "was not run: there is no lock to install", Remedy: "Leave out --install."}}
	// A lock says where packages come from, which a captured list does not.
	case locked.Locks == nil && today != nil && today.Grade.Exact() && lock.Compare(software(today.Environment), locked.Environment) == nil:
		locked = today
	}
	return once(&r.places, locked.Digest, func() *place { return r.install(ctx, locked) })
}

// lockedImage returns the name that a lock gives to an environment's image, or "".
func (r *Runner) lockedImage(locked *runs.Environment) string {
	today := cmp.Or(r.Survey.Environment, &runs.Environment{})
	locked = cmp.Or(locked, today)
	digest := cmp.Or(locked.Container, today.Container)
	for _, l := range slices.Concat(locked.Locks, today.Locks) {
		if data, err := r.Survey.Files.Read(l.Path); err == nil && digest != "" {
			if name := regexp.MustCompile(`[\w./:-]+@` + regexp.QuoteMeta(digest)).Find(data); name != nil {
				return string(name)
			}
		}
	}
	return ""
}

func (r *Runner) enter(ctx context.Context, image string) *place {
	p := &place{policy: r.Policy}
	if image == "" {
		p.failure = &Failure{Here: true, Why: "was not run: no lock names an image by its digest",
			Remedy: "Name one, as in --container NAME@sha256:DIGEST, or use --install."}
		return p
	}
	defer progress.Start(ctx, "Starting "+image, 0).Done()
	_, p.digest, _ = strings.Cut(image, "@")
	var err error
	if p.image, err = install.Container(ctx, image, r.Policy); err != nil {
		p.failure = &Failure{Here: true, Why: fmt.Sprintf("was not run: %v", err), Remedy: "Make the image available here, or leave out --container."}
	}
	return p
}

func (r *Runner) install(ctx context.Context, locked *runs.Environment) *place {
	defer progress.Start(ctx, "Installing the locked environment", 0).Done()
	p := &place{policy: r.Policy}
	env, err := r.build(ctx, locked)
	switch {
	case errors.Is(err, sandbox.ErrUnavailable):
		p.failure = unavailable(err)
	case err != nil:
		p.failure = &Failure{Here: true, Why: fmt.Sprintf("was not run: %v", err), Remedy: "Mend the installation, or try --container."}
	default:
		p.policy.Path, p.policy.Read, p.vars = env.Path, slices.Concat(p.policy.Read, env.Read), env.Vars
	}
	return p
}

func (r *Runner) build(ctx context.Context, locked *runs.Environment) (*install.Env, error) {
	dir, remove, err := safefile.Scratch("env")
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.removals = append(r.removals, remove)
	r.mu.Unlock()
	o := install.Options{
		Dir: filepath.Join(dir, "locks"), Prefix: filepath.Join(dir, "prefix"),
		Python: locked.Runtimes["python"], Packages: locked.Packages, Off: r.Policy.Off,
	}
	wanted := map[string]bool{}
	for _, l := range locked.Locks {
		o.Locks = append(o.Locks, install.Lock{Path: l.Path, Format: l.Format})
		for _, name := range append([]string{path.Join(l.Path, "../pyproject.toml"), path.Join(l.Path, "../pixi.toml"), l.Path}, l.Files...) {
			wanted[name] = true
		}
	}
	if err := os.Mkdir(o.Dir, 0o777); err != nil {
		return nil, err
	}
	// A lock may name wheels that are packed.
	if err := r.Survey.Restore(ctx, o.Dir, func(name string) bool {
		return r.Survey.Files.Has(name) && (wanted[name] || path.Ext(name) == ".whl")
	}); err != nil {
		return nil, err
	}
	return install.Environment(ctx, o)
}

// run runs a command there, with more paths to read.
func (p *place) run(ctx context.Context, read []string, c sandbox.Command) (sandbox.Outcome, error) {
	c.Env = slices.Concat(p.vars, c.Env)
	if p.image != nil {
		return p.image.Reading(read).Run(ctx, c)
	}
	policy := p.policy
	policy.Read = slices.Concat(policy.Read, read)
	return sandbox.Run(ctx, policy, c)
}

// software is an environment less the machine that it was on.
func software(e manifest.Environment) manifest.Environment {
	return manifest.Environment{Runtimes: e.Runtimes, Packages: e.Packages}
}

// mismatches lists where the place differs from an environment, for a command.
func (p *place) mismatches(ctx context.Context, want manifest.Environment, command string) []lock.Mismatch {
	names := interpreters(want, command)
	have := once(&p.seen, fmt.Sprint(names), func() manifest.Environment {
		return machine.Confined(ctx, names, p.policy.GPU || p.policy.Off, func(argv []string) string { return p.ask(ctx, argv) })
	})
	if p.image != nil {
		have.OS, have.Container = "linux", p.digest
	}
	return lock.Compare(want, have)
}

// ask returns what a program of our own choosing prints there, in an empty folder.
func (p *place) ask(ctx context.Context, argv []string) string {
	dir, remove, err := safefile.Scratch("ask")
	if err != nil {
		return ""
	}
	defer remove()
	printed := &capped{room: 4 << 20}
	_, _ = p.run(ctx, nil, sandbox.Command{Script: text.Shell(argv...), Root: dir, Stdout: printed, Timeout: time.Minute}) // what does not answer is missing
	return string(printed.bytes())
}

// interpreters names the programs that can say whether an environment is there.
func interpreters(want manifest.Environment, command string) (names []string) {
	python := "python3"
	if m := regexp.MustCompile(`(?:^|[\s;&|(])(python(?:[23](?:\.\d+)?)?)\s`).FindStringSubmatch(command); m != nil {
		python = m[1]
	}
	for _, language := range languages(want) {
		if name := map[string]string{"python": python, "r": "Rscript", "julia": "julia"}[language]; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// languages lists those that an environment speaks for.
func languages(e manifest.Environment) []string {
	all := slices.Collect(maps.Keys(e.Runtimes))
	for name := range e.Packages {
		language, _, prefixed := strings.Cut(name, ":")
		if !prefixed {
			language = "python"
		}
		all = append(all, language)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
