// Package slurm sends one command out as the tasks of an array job.
//
// [Submit] returns an id that [Wait], [Pending] and [Cancel] accept, in this
// process or a later one. Only sbatch, scontrol, squeue and scancel are used, so
// no accounting database is needed. Whether a task succeeded is for the task
// itself to write down.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/text"
)

// Job is an array job.
type Job struct {
	Dir  string // a folder that the nodes share; gets job.sh, and task-N.log for each task
	Name string
	// Argv is run in Dir by each task, with SLURM_ARRAY_TASK_ID from 0 to Tasks-1.
	Argv     []string
	Tasks    int
	Parallel int      // the most tasks to run at once, or 0 for no limit
	Options  []string // words for sbatch
}

// Submit queues the job and returns its id. If the cluster's arrays are smaller
// than the job, it queues several, which share Parallel between them.
func Submit(ctx context.Context, j Job) (id string, err error) {
	if j.Tasks < 1 || len(j.Argv) == 0 {
		return "", errors.New("the Slurm job has nothing to run")
	}
	if err := CheckOptions(j.Options); err != nil {
		return "", err
	}
	if j.Dir, err = filepath.Abs(j.Dir); err != nil {
		return "", err
	}
	if err := safefile.Write(filepath.Join(j.Dir, "job.sh"), []byte(script(j)), 0o755); err != nil {
		return "", err
	}
	size := largestArray(ctx)
	var ids []string
	for first := 0; first < j.Tasks; first += size {
		next, err := submitArray(ctx, j, first, size)
		if err == nil {
			ids = append(ids, next)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			if len(ids) > 0 {
				err = errors.Join(err, Cancel(ctx, strings.Join(ids, ",")))
			}
			return "", err
		}
	}
	return strings.Join(ids, ","), nil
}

// script takes the number of its array's first task as its argument.
func script(j Job) string {
	return "#!/bin/sh\n" +
		"export SLURM_ARRAY_TASK_ID=$((SLURM_ARRAY_TASK_ID + $1))\n" +
		"cd " + text.Shell(j.Dir) + " || exit\n" +
		"exec " + text.Shell(j.Argv...) + " >>\"task-$SLURM_ARRAY_TASK_ID.log\" 2>&1\n"
}

func submitArray(ctx context.Context, j Job, first, size int) (string, error) {
	array := fmt.Sprintf("--array=0-%d", min(size, j.Tasks-first)-1)
	if j.Parallel > 0 {
		arrays := (j.Tasks + size - 1) / size
		array += fmt.Sprint("%", max(1, j.Parallel/arrays))
	}
	// sbatch reads % in the output's name as a pattern, and has no way to write \.
	output := filepath.Join(strings.ReplaceAll(j.Dir, "%", "%%"), "slurm-%A_%a.out")
	if strings.Contains(output, `\`) {
		output = os.DevNull
	}
	args := []string{"--parsable", array, "--job-name=" + j.Name, "--chdir=" + j.Dir, "--output=" + output}
	args = append(append(args, j.Options...), filepath.Join(j.Dir, "job.sh"), strconv.Itoa(first))
	// An interrupted sbatch could leave a job whose id nobody knows.
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	out, err := call(ctx, "sbatch", args...)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) { // a site's wrapper may print a banner too
		if _, err := parseID(strings.TrimSpace(line)); err == nil {
			return strings.TrimSpace(line), nil
		}
	}
	return "", fmt.Errorf("sbatch printed no job id, but %q: see squeue for whether a job was queued", out)
}

// CheckOptions refuses what would replace the script or the array, or hold sbatch up.
func CheckOptions(options []string) error {
	for i, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if !strings.HasPrefix(name, "--") && len(name) > 2 && name[0] == '-' {
			name = name[:2]
		}
		switch name {
		case "--array", "-a", "--wrap", "--wait", "-W", "--test-only", "--quiet", "-Q", "--":
			return fmt.Errorf("the sbatch option %q cannot be passed through, since artifact lays out and follows the job: leave it out", option)
		}
		if !strings.HasPrefix(option, "-") && (i == 0 || !strings.HasPrefix(options[i-1], "-") || strings.Contains(options[i-1], "=")) {
			return fmt.Errorf("%q is not an sbatch option: write options as --name=value", option)
		}
	}
	return nil
}

// largestArray returns the most tasks that one array may have here.
func largestArray(ctx context.Context) int {
	size := 1001 // Slurm's default; if the controller is down, sbatch will say so
	config, _ := call(ctx, "scontrol", "show", "config")
	tasks := 0
	for line := range strings.Lines(config) {
		if _, rest, ok := strings.Cut(line, "max_array_tasks="); ok {
			_, _ = fmt.Sscanf(rest, "%d", &tasks)
		}
		var n int
		if _, err := fmt.Sscanf(line, "MaxArraySize = %d", &n); err == nil && n > 0 {
			size = n
		}
	}
	if tasks > 0 {
		return min(size, tasks)
	}
	return size
}

func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
}

// call runs one of Slurm's programs and returns what it printed.
func call(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	// A user's default filters would hide our job, and so make it seem finished.
	for _, entry := range cmd.Environ() {
		if !strings.HasPrefix(entry, "SQUEUE_") && !strings.HasPrefix(entry, "SCANCEL_") && !strings.HasPrefix(entry, "SBATCH_WAIT=") {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	var complaint bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &complaint, time.Second
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%w: run this on a login node of a Slurm cluster, or use the local executor", err)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %s (%w)", program, text.Printable(strings.Join(strings.Fields(complaint.String()), " ")), err)
	}
	return string(out), nil
}
