// Package install gives a stranger's commands the environment that they were
// locked to.
//
// [Environment] builds it with uv, micromamba or pixi. Installing runs the
// packages' build scripts, so it happens in the sandbox, with the network.
// [Container] runs commands in a locked image instead.
package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/text"
)

// A Lock is a lock file, by its slash-separated path in the project and the
// format that package lock gives it.
type Lock struct{ Path, Format string }

// Options say what to install, and where.
type Options struct {
	// Dir holds the locks and the files that they bring in, at their project
	// paths, and any pyproject.toml or pixi.toml beside them. It is copied.
	Dir    string
	Locks  []Lock
	Python string // the version wanted, if known
	// Packages are installed when no lock is one that a tool here can read.
	Packages map[string]string
	Prefix   string // where to build: an empty folder, or none yet
	Off      bool   // install without the sandbox
}

// Env is a built environment. Path and Read go into a [sandbox.Policy], and Vars
// into each [sandbox.Command].
type Env struct {
	Path, Read, Vars []string
}

// A builder is one installation in progress.
type builder struct {
	Options
	project string // the copy of Dir
	env     string // the environment's own folder
	tools   []string
}

// Environment builds the environment that the options describe.
func Environment(ctx context.Context, o Options) (*Env, error) {
	b, err := newBuilder(o)
	if err != nil {
		return nil, fmt.Errorf("preparing to install: %w", err)
	}
	if err := b.conda(ctx); err != nil {
		return nil, err
	}
	vars := []string{"PYTHONNOUSERSITE=1", "PYTHONPATH=", "VIRTUAL_ENV=" + b.env, "CONDA_PREFIX="}
	if len(b.tools) > 0 {
		vars = append(vars[:2], "VIRTUAL_ENV=", "CONDA_PREFIX="+b.env)
	}
	if err := b.python(ctx); err != nil {
		return nil, err
	}
	if len(b.tools) == 0 {
		return nil, errors.New("there is no Python or conda lock to install: install the packages yourself, and leave out --install")
	}
	if _, err := os.Stat(b.env); err != nil {
		return nil, fmt.Errorf("%s made no environment: %w", b.tools[0], err)
	}
	path := []string{filepath.Join(b.env, "bin"), filepath.Join(b.env, "Scripts")} // the second is Windows's
	path = slices.DeleteFunc(path, func(dir string) bool { return !exists(dir) })
	return &Env{Path: path, Read: []string{b.Prefix}, Vars: vars}, nil
}

func newBuilder(o Options) (b *builder, err error) {
	if o.Prefix, err = filepath.Abs(o.Prefix); err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(o.Prefix); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty", o.Prefix)
	}
	b = &builder{Options: o, project: filepath.Join(o.Prefix, "project"), env: filepath.Join(o.Prefix, "env")}
	if err := os.MkdirAll(b.project, 0o755); err != nil {
		return nil, err
	}
	if o.Dir != "" {
		if err := os.CopyFS(b.project, os.DirFS(o.Dir)); err != nil {
			return nil, err
		}
	}
	return b, b.stage()
}

// locks returns the locks that have one of the formats.
func (b *builder) locks(formats ...string) []Lock {
	return slices.DeleteFunc(slices.Clone(b.Locks), func(l Lock) bool { return !slices.Contains(formats, l.Format) })
}

// beside returns the copy of the named file in a lock's folder.
func (b *builder) beside(l Lock, name string) string {
	return filepath.Join(b.project, filepath.Dir(filepath.FromSlash(l.Path)), name)
}

// run runs one tool in the sandbox. What names the thing being installed.
func (b *builder) run(ctx context.Context, what, tool string, args ...string) error {
	program, err := exec.LookPath(tool)
	if err != nil {
		return fmt.Errorf("installing %s needs %s, which is not on PATH: install %[2]s, or install the packages yourself and leave out --install",
			text.Printable(what), tool)
	}
	if !slices.Contains(b.tools, tool) {
		b.tools = append(b.tools, tool)
	}
	settings := userSettings()
	log := &toolLog{}
	outcome, err := sandbox.Run(ctx,
		sandbox.Policy{Off: b.Off, Network: true, Read: settings.read, Path: installedPythons(b.Python)},
		sandbox.Command{
			Script: settings.script + "exec " + text.Shell(program) + " " + text.Shell(args...),
			Root:   b.Prefix, Env: slices.Concat(settings.vars, b.ownSettings()), Stdout: log, Stderr: log,
		})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if outcome.Code != 0 {
		return fmt.Errorf("%s could not install %s: %s. Check the network and %[1]s's index settings, or install the packages yourself and leave out --install",
			tool, text.Printable(what), log.ending())
	}
	return nil
}

// ownSettings keep all that the tools write inside the prefix.
func (b *builder) ownSettings() []string {
	in := func(name string) string { return filepath.Join(b.Prefix, name) }
	return []string{
		"VIRTUAL_ENV=", "CONDA_PREFIX=", "PYTHONPATH=", "NO_COLOR=1",
		"UV_CACHE_DIR=" + in("cache/uv"), "UV_PYTHON_INSTALL_DIR=" + in("python"), "UV_PROJECT_ENVIRONMENT=" + b.env,
		"UV_COMPILE_BYTECODE=1", // commands cannot write it later
		"MAMBA_ROOT_PREFIX=" + in("cache/mamba"), "CONDA_PKGS_DIRS=" + in("cache/mamba/pkgs"), "PIXI_CACHE_DIR=" + in("cache/pixi"),
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
