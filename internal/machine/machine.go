// Package machine finds out what a command will run with: its interpreter and
// packages, its accelerators and its container. docs/environments.md has the rules.
//
// [Probe] starts the interpreter and the launcher that a command names, with no
// sandbox. Give it only a command that the user has asked to run, never one
// from a stranger's artifact.
package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/artifact/artifact/internal/manifest"
)

// A Snapshot is what was seen at launch.
type Snapshot struct {
	// Environment is empty, OS and all, where the job's cannot be seen from here.
	Environment manifest.Environment
	Host        manifest.Host
	// Interpreter is the path of the interpreter, or "" if there is none.
	Interpreter string
	Warnings    []string
}

func (s *Snapshot) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Probe describes what argv would run with, in dir and with the variables env.
// A nil env stands for this process's. After an error the snapshot has a Host
// and no Environment.
func Probe(ctx context.Context, argv []string, dir string, env []string) (Snapshot, error) {
	if len(argv) == 0 {
		return Snapshot{}, errors.New("no command to look at")
	}
	if env == nil {
		env = os.Environ()
	}
	c := &command{argv: argv, dir: dir, env: env}
	err := c.resolve()
	s := Snapshot{Host: c.host(), Warnings: c.warnings}
	if reason, ok := errors.AsType[unseen](err); ok {
		s.warn("%s, so the environment is unknown: put `artifact run --` inside, just before the interpreter", string(reason))
		return s, nil
	} else if err != nil {
		return s, err
	}

	gpus := make(chan Snapshot, 1)
	go func() { gpus <- c.accelerators(ctx) }()
	err = c.interrogate(ctx, &s)
	gpu := <-gpus
	if err != nil {
		return Snapshot{Host: s.Host, Warnings: s.Warnings}, err
	}
	c.complete(ctx, &s, gpu)
	return s, nil
}

// complete adds to what the interpreters said the system, its accelerators and its container.
func (c *command) complete(ctx context.Context, s *Snapshot, gpu Snapshot) {
	e := &s.Environment
	e.OS, e.Arch = runtime.GOOS, runtime.GOARCH
	e.Accelerators, e.Driver = gpu.Environment.Accelerators, gpu.Environment.Driver
	s.Warnings = append(s.Warnings, gpu.Warnings...)
	if len(e.Accelerators) > 0 {
		e.CUDA, e.CuDNN = c.cudaVersions(e.Packages)
	}
	c.container(ctx, s)
}

// allowed are the variables that bear on results or place a job, and hold
// neither secrets nor paths.
const allowed = `CUBLAS_WORKSPACE_CONFIG CUDA_DEVICE_ORDER CUDA_LAUNCH_BLOCKING CUDA_VISIBLE_DEVICES
JAX_ENABLE_X64 JAX_PLATFORMS JULIA_NUM_THREADS MKL_CBWR MKL_NUM_THREADS NCCL_ALGO NCCL_PROTO NVIDIA_TF32_OVERRIDE
OMP_NUM_THREADS OPENBLAS_NUM_THREADS PYTHONHASHSEED PYTHONOPTIMIZE PYTORCH_CUDA_ALLOC_CONF
SLURM_ARRAY_JOB_ID SLURM_ARRAY_TASK_ID SLURM_CPUS_PER_TASK SLURM_JOB_ID SLURM_JOB_NUM_NODES SLURM_NTASKS
SLURM_RESTART_COUNT TF_CUDNN_DETERMINISTIC TF_DETERMINISTIC_OPS TF_ENABLE_ONEDNN_OPTS
TORCH_ALLOW_TF32_CUBLAS_OVERRIDE WORLD_SIZE`

func (c *command) host() manifest.Host {
	h := manifest.Host{CPU: cpuid.CPU.BrandName, Job: cmp.Or(c.get("SLURM_JOB_ID"), c.get("PBS_JOBID"), c.get("LSB_JOBID"))}
	h.Name, _ = os.Hostname() // an unknown name is left empty
	if array := c.get("SLURM_ARRAY_JOB_ID"); array != "" {
		h.Job = array + "_" + c.get("SLURM_ARRAY_TASK_ID")
	} else if c.get("SGE_ROOT") != "" {
		h.Job = cmp.Or(h.Job, c.get("JOB_ID"))
	}
	for name := range strings.FieldsSeq(allowed) {
		if value, ok := c.lookup(name); ok {
			if h.Variables == nil {
				h.Variables = map[string]string{}
			}
			h.Variables[name] = value
		}
	}
	return h
}
