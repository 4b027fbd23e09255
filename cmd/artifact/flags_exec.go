package main

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/rebuild"
	"github.com/artifact/artifact/internal/slurm"
	"github.com/artifact/artifact/internal/verify"
)

// sandboxFlags adds what a person may grant to the commands that are run, and where they run.
func sandboxFlags(cmd *cobra.Command, o *verify.ExecOptions) {
	f := cmd.Flags()
	f.BoolVar(&o.Policy.Off, "no-sandbox", false, "run the commands with all your own rights")
	f.BoolVar(&o.Policy.Loopback, "allow-loopback", false, "let the commands use loopback, as notebook kernels do")
	f.BoolVar(&o.Policy.Network, "allow-network", false, "let the commands use the network")
	f.BoolVar(&o.Policy.GPU, "allow-gpu", false, "let the commands use GPUs")
	f.BoolVar(&o.Install, "install", false, "build the locked environment with uv, micromamba or pixi, and run the commands in it")
	f.StringVar(&o.Container, "container", "", "run the commands in the locked image, or in `IMAGE`, given as NAME@sha256:DIGEST")
	f.Lookup("container").NoOptDefVal = rebuild.LockedImage
	cmd.MarkFlagsMutuallyExclusive("install", "container")

	// A flag whose value may be left out takes none after a space, so the image comes as an argument.
	isImage := func(arg string) bool { return o.Container != "" && strings.Contains(arg, "@sha256:") }
	validate, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return validate(cmd, slices.DeleteFunc(slices.Clone(args), isImage))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if i := slices.IndexFunc(args, isImage); i >= 0 {
			o.Container = args[i]
		}
		// A node starts in another folder.
		if file, sum, local := strings.Cut(o.Container, ".sif@"); local && !strings.Contains(file, "://") {
			abs, err := filepath.Abs(file + ".sif")
			if err != nil {
				return err
			}
			o.Container = abs + "@" + sum
		}
		return run(cmd, slices.DeleteFunc(args, isImage))
	}
}

// A howMany is a flag that takes a number above zero, or all.
type howMany struct{ n *int }

func (h howMany) String() string { return strings.TrimPrefix(strconv.Itoa(*h.n), "0") }
func (h howMany) Type() string   { return "string" }

func (h howMany) Set(s string) (err error) {
	if strings.EqualFold(s, "all") {
		*h.n = math.MaxInt
	} else if *h.n, err = strconv.Atoi(s); err != nil || *h.n < 1 {
		return errors.New("give a number from 1, or all")
	}
	return nil
}

// clusterFlags are those that send reruns out to Slurm.
type clusterFlags struct {
	executor, dir string
	sbatch        []string
	// task is the batch's folder, where this process is one of its tasks.
	task string
}

// execFlags adds the flags that say which of the author's code to run, for check, verify and attest.
func execFlags(cmd *cobra.Command, o *verify.ExecOptions) {
	f, c := cmd.Flags(), &clusterFlags{executor: "local"}
	f.BoolVar(&o.Rebuild, "rebuild", false, "make the tables and figures again from the logs, and compare them")
	f.BoolVar(&o.Probe, "probe", false, "rebuild, and make the tables from changed logs too, to show that they depend on the logs")
	f.BoolVar(&o.Smoke, "smoke", false, "rebuild, and run the smoke commands and the evaluator's tests")
	f.Var(howMany{&o.Rerun}, "rerun", "do all that --smoke does, rerun `N` runs picked at random (or all), and compare their metrics")
	f.StringVar(&o.Pick, "pick", "", "rerun the same runs as the check that printed this `WORD`")
	f.Var(howMany{&o.Jobs}, "jobs", "rerun `N` runs at a time (default 1, and all on Slurm)")
	f.Var(choice[string]{&c.executor, []string{"local", "slurm"}}, "executor", "`WHERE` to rerun: local, slurm")
	f.StringArrayVar(&c.sbatch, "sbatch", nil, "pass this `OPTION` to sbatch, as in --sbatch=--partition=gpu")
	f.StringVar(&c.dir, "work-dir", "", "keep the Slurm job in this new `DIR`, which the nodes must share (default ./reruns-PICK)")
	f.BoolVar(&o.Detach, "detach", false, "do not wait for the Slurm job")
	f.StringVar(&o.Collect, "collect", "", "take the reruns from the Slurm job in `DIR`")
	f.StringVar(&c.task, "rerun-task", "", "")
	f.Lookup("rerun-task").Hidden = true

	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.task != "" && len(args) == 1 {
			return c.runTask(cmd, args[0])
		}
		if err := cmp.Or(c.check(cmd, o), c.prepare(args, o)); err != nil {
			return err
		}
		err := run(cmd, args)
		if wrong, ok := errors.AsType[verify.WrongBatch](err); ok {
			return usageError{wrong}
		}
		return err
	}
	sandboxFlags(cmd, o)
}

// check refuses a flag that would do nothing.
func (c *clusterFlags) check(cmd *cobra.Command, o *verify.ExecOptions) error {
	for _, rule := range []struct {
		flags, complaint string
		holds            bool
	}{
		{"rerun pick jobs executor sbatch work-dir detach", "does not go with --collect, which takes the runs that were sent out", o.Collect == ""},
		{"pick jobs executor", "needs --rerun N", o.Rerun > 0},
		{"sbatch work-dir detach", "needs --executor slurm", c.executor == "slurm"},
	} {
		for name := range strings.FieldsSeq(rule.flags) {
			if cmd.Flags().Changed(name) && !rule.holds {
				return usagef("--%s %s", name, rule.complaint)
			}
		}
	}
	// An environment is wanted for something.
	o.Rebuild = o.Rebuild || o.Install || o.Container != ""
	return nil
}

// prepare describes the Slurm job, whose tasks each run this program on the artifact.
func (c *clusterFlags) prepare(args []string, o *verify.ExecOptions) error {
	if c.executor != "slurm" && o.Collect == "" {
		return nil
	}
	if len(args) == 0 {
		return usagef("reruns on Slurm need files that cannot change meanwhile: run `artifact pack`, and verify the artifact")
	}
	if o.Collect != "" {
		return nil
	}
	if err := slurm.CheckOptions(c.sbatch); err != nil {
		return usageError{err}
	}
	o.Pick = cmp.Or(o.Pick, rebuild.NewPick())
	self, err1 := os.Executable()
	name, err2 := filepath.Abs(args[0])
	dir, err3 := filepath.Abs(cmp.Or(c.dir, "reruns-"+o.Pick))
	o.Slurm = &slurm.Job{Dir: dir, Argv: []string{self, "verify", name, "--rerun-task", dir}, Options: c.sbatch, Parallel: o.Jobs % math.MaxInt}
	return cmp.Or(err1, err2, err3, bundle.CheckFree(dir))
}

func (c *clusterFlags) runTask(cmd *cobra.Command, name string) error {
	task, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil {
		return usagef("--rerun-task is for the tasks of a Slurm job")
	}
	s, err := open(cmd.Context(), name)
	if err != nil {
		return err
	}
	defer s.Close()
	return rebuild.RunTask(cmd.Context(), s, c.task, task)
}
