package install

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/text"
)

// A Runner runs commands in one image.
type Runner struct {
	Engine string // apptainer, docker or podman

	program  string
	image    image
	policy   sandbox.Policy
	rootless bool // a Docker daemon in which root is this user
}

// Container returns a runner that uses the first engine that can start the image,
// which it pulls if need be. The image is NAME@sha256:HEX, or FILE.sif@sha256:HEX
// for a local file. Of the policy, Network, GPU and Read apply; a container always
// has a loopback interface of its own.
func Container(ctx context.Context, image string, p sandbox.Policy) (*Runner, error) {
	img, err := parseImage(image)
	if err == nil {
		err = img.check()
	}
	if err != nil {
		return nil, err
	}
	engines := []string{"apptainer", "docker", "podman"}
	if img.local {
		engines = engines[:1]
	}
	var failures []string
	for _, engine := range engines {
		program, err := exec.LookPath(engine)
		if err != nil {
			failures = append(failures, engine+" is not on PATH")
			continue
		}
		r := &Runner{Engine: engine, program: program, image: img, policy: p}
		if err = r.try(ctx); err == nil {
			return r, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures = append(failures, engine+": "+err.Error())
	}
	return nil, fmt.Errorf("cannot start the image (%s): set an engine up, or leave out --container", strings.Join(failures, "; "))
}

// try runs a command that cannot fail, so that an engine's fault is not later
// taken for the author's.
func (r *Runner) try(ctx context.Context) error {
	if r.Engine == "docker" {
		options, _ := exec.CommandContext(ctx, r.program, "info", "--format={{.SecurityOptions}}").Output()
		r.rootless = strings.Contains(string(options), "name=rootless")
	}
	root, remove, err := safefile.Scratch("container")
	if err != nil {
		return err
	}
	defer remove()
	log := &toolLog{}
	outcome, err := r.Run(ctx, sandbox.Command{Script: ": >written", Root: root, Stdout: log, Stderr: log})
	if err == nil && outcome.Code != 0 {
		return errors.New(log.ending())
	}
	return err
}

// Run is [sandbox.Run] in the image. The outcome's one layer is the engine.
func (r *Runner) Run(ctx context.Context, c sandbox.Command) (sandbox.Outcome, error) {
	root, dir, err := c.Folders()
	if err != nil {
		return sandbox.Outcome{}, err
	}
	// The environment is set inside, where no engine parses it and the image's own cannot override it.
	shell := []string{"-c", "export " + text.Shell(slices.Concat(sandbox.Steady(), []string{"HOME=/tmp/home", "TMPDIR=/tmp"}, c.Env)...) +
		" && mkdir -p /tmp/home && cd " + text.Shell(dir) + " && exec /bin/sh -c -- " + text.Shell(c.Script)}
	var args []string
	name := "artifact-" + rand.Text()
	if r.Engine == "apptainer" {
		tmp, remove, err := safefile.Scratch("container")
		if err != nil {
			return sandbox.Outcome{}, err
		}
		defer remove()
		args = r.apptainerArgs(root, tmp)
	} else {
		args = r.dockerArgs(root, name)
	}
	// The engine runs unconfined, as the user, under the sandbox's supervisor.
	c.Script = "exec " + text.Shell(slices.Concat([]string{r.program}, args, shell)...)
	c.Env = engineEnvironment()
	outcome, err := sandbox.Run(ctx, sandbox.Policy{Off: true}, c)
	if r.Engine != "apptainer" && (outcome.TimedOut || ctx.Err() != nil) {
		// Killing the client leaves its container running.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		_ = exec.CommandContext(ctx, r.program, "kill", name).Run() // it may have ended, or never begun
	}
	outcome.Layers = []string{r.Engine}
	return outcome, err
}

// engineEnvironment is the user's, less what would add mounts, variables or
// privileges to an apptainer container.
func engineEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"APPTAINER", "SINGULARITY"} {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				return !slices.Contains([]string{"_CACHEDIR", "_TMPDIR", "_CONFIGDIR", "_DOCKER_USERNAME", "_DOCKER_PASSWORD"}, rest)
			}
		}
		return false
	})
}

// Reading returns a runner like r whose commands can read more paths.
func (r *Runner) Reading(paths []string) *Runner {
	more := *r
	more.policy.Read = slices.Concat(r.policy.Read, paths)
	return &more
}
