// Package sandbox runs a stranger's shell command.
//
// The command reads the system and the installations of the interpreters on
// PATH, writes only its scratch copy, has no network, sees a steady environment,
// and dies with all its children. docs/sandbox.md lists what each layer stops.
//
// [Run] starts this same program again as a supervisor, so [Init] must be the
// first call in main and in TestMain. [Probe] says what this machine can do.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/artifact/artifact/internal/safefile"
)

// ErrUnavailable means that this machine cannot enforce the policy.
var ErrUnavailable = errors.New("no sandbox on this machine")

// Policy is what the person who runs the command grants it.
type Policy struct {
	Off      bool // confine nothing; the environment, the timeout and the killing remain
	Loopback bool // a loopback interface, which on Linux is the command's own
	Network  bool
	GPU      bool
	Read     []string // more paths to read
	Path     []string // folders to put first on PATH
	// Hide lists folders that stay unreadable even under a readable one.
	// Interpreter installations and Read paths inside them remain readable.
	Hide []string
}

// Command is one script to run. Its standard input is empty.
type Command struct {
	Script         string   // run by sh -c
	Root           string   // the only folder that it may write
	Dir            string   // inside Root: absolute, or relative to it
	Env            []string // added to [Environ]
	Stdout, Stderr io.Writer
	Timeout        time.Duration // zero for none
}

// Outcome is how a command ended.
type Outcome struct {
	Code     int // 128+N if signal N ended it, as at a timeout or on cancelling
	TimedOut bool
	Layers   []string // those in force
}

// killed is the Code of a command that was stopped.
const killed = 128 + 9

// A plan is a policy and a command worked out for this machine. It is all that
// the supervisor is told.
type plan struct {
	Script, Dir            string
	Env                    []string
	Layers                 []string
	Loopback, Network, GPU bool
	LandlockCeiling        int
	Scratch                string // holds HOME and TMPDIR
	View                   view
}

// landlockCeiling, unless zero, lets tests stand in for a kernel with an older Landlock.
var landlockCeiling int

func (p *plan) uses(layer string) bool { return slices.Contains(p.Layers, layer) }

// Run runs a command and returns once all its processes are gone. The error is
// only for a command that could not start: check ctx to learn of cancelling.
func Run(ctx context.Context, p Policy, c Command) (Outcome, error) {
	var layers []string
	if !p.Off {
		support := Probe()
		if err := support.enforces(p); err != nil {
			return Outcome{}, err
		}
		layers = support.Layers
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	scratch, remove, err := newScratch()
	if err != nil {
		return Outcome{}, err
	}
	defer remove()
	plan, err := newPlan(p, c, layers, scratch)
	if err != nil {
		return Outcome{}, err
	}
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	code, err := launch(limited, plan, piped(c.Stdout), piped(c.Stderr))
	timedOut := code == killed && limited.Err() != nil && ctx.Err() == nil
	return Outcome{Code: code, TimedOut: timedOut, Layers: layers}, err
}

func newPlan(p Policy, c Command, layers []string, scratch string) (*plan, error) {
	root, dir, err := c.Folders()
	if err != nil {
		return nil, err
	}
	own, err := furnish(scratch)
	if err != nil {
		return nil, fmt.Errorf("making a home folder for the command: %w", err)
	}
	plan := &plan{
		Script: c.Script, Dir: dir, Layers: layers, Scratch: scratch, LandlockCeiling: landlockCeiling,
		Env:      lastOfEach(slices.Concat(Environ(p), own, c.Env)),
		Loopback: p.Loopback, Network: p.Network, GPU: p.GPU,
	}
	if !p.Off {
		plan.View = newView(p, absolute(c.Root), root, filepath.Join(scratch, "home"), filepath.Join(scratch, "tmp"))
	}
	return plan, nil
}

// Folders returns Root and Dir as absolute paths without links, or an error if
// Dir is not a folder inside Root.
func (c Command) Folders() (root, dir string, err error) {
	if c.Root == "" {
		return "", "", errors.New("the command has no folder to run in")
	}
	if root, err = filepath.EvalSymlinks(absolute(c.Root)); err != nil {
		return "", "", err
	}
	if dir = c.Dir; !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", "", fmt.Errorf("the command's working folder: %w", err)
	}
	if !within(root, dir) || !isDir(dir) {
		return "", "", fmt.Errorf("the working folder %q is not a folder inside %s", c.Dir, c.Root)
	}
	return root, dir, nil
}

// piped hides that w is a file, so that the command gets a pipe and never a
// descriptor for the terminal or for a file outside.
func piped(w io.Writer) io.Writer {
	if w == nil {
		return nil
	}
	return struct{ io.Writer }{w}
}

// newScratch makes the folder that holds a command's HOME and TMPDIR. Its path
// has no links, and is short enough for the name of a socket in it.
func newScratch() (dir string, remove func(), err error) {
	if dir, remove, err = safefile.Scratch("sh"); err != nil {
		return "", nil, fmt.Errorf("making a home folder for the command: %w", err)
	}
	if dir, err = filepath.EvalSymlinks(absolute(dir)); err != nil {
		remove()
	}
	return dir, remove, err
}
