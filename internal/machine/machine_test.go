//go:build unix

package machine

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

func run(t testing.TB, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return strings.TrimSpace(string(out))
}

func scripts(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	testenv.Write(t, dir, files)
	for name := range files {
		if err := os.Chmod(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}

// project makes a folder with a virtual environment, .venv, that has packages.
func project(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "python3", "-m", "venv", "--without-pip", ".venv")
	site, _ := filepath.Glob(filepath.Join(dir, ".venv/lib/*/site-packages"))
	testenv.Write(t, site[0], map[string]string{
		"Some_Thing-1.2+cu118.dist-info/METADATA": "Name: Some_Thing\nVersion: 1.2+cu118\n",
		"~ome_thing-1.0.dist-info/METADATA":       "",
		"old-0.3-py3.9.egg-info":                  "Name: old\nVersion: 0.3\n",
		"develop.egg-info/PKG-INFO":               "Metadata-Version: 2.1\nName: develop\nVersion: 0.4\n",
		"fork-2.0.dist-info/direct_url.json":      `{"url": "https://example.org/f", "vcs_info": {"commit_id": "` + commit + `"}}`,
		"own-0.1.dist-info/direct_url.json":       `{"url": "file://` + dir + `", "dir_info": {"editable": true}}`,
	})
	return dir
}

func installed() map[string]string {
	return map[string]string{"some-thing": "1.2+cu118", "old": "0.3", "develop": "0.4", "fork": "2.0 commit " + commit, "own": "0.1"}
}

// probe looks at a command line with the project's programs first on PATH, and no
// variables but those given.
func probe(t testing.TB, dir, line string, env ...string) Snapshot {
	t.Helper()
	argv, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	base := []string{"HOME=" + dir, "PATH=" + dir + "/bin:" + dir + "/.venv/bin:/usr/bin:/bin", "CUDA_VISIBLE_DEVICES="}
	s, err := Probe(t.Context(), argv, dir, append(base, env...))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return s
}

func TestFindsTheInterpreter(t *testing.T) {
	dir := project(t)
	python := dir + "/.venv/bin/python"
	scripts(t, dir, map[string]string{
		"bin/torchrun": "#!" + python + "\n", "train.py": "#!/usr/bin/env -S python3 -u\n",
		"bin/long":     "#!/bin/sh\n'''exec' \"" + python + "\" \"$0\" \"$@\"\n' '''\n",
		"train.sh":     "#!/bin/bash\n# sbatch me\necho ssh\nfor s in 1 2; do X=1 python train.py; done\n",
		"shims/python": "#!/bin/sh\nexec " + python + " \"$@\"\n", "shims/accelerate": "#!/usr/bin/env bash\nexport PYENV_ROOT=x\n",
	})
	for line, warnings := range map[string]int{
		"python -u train.py -I": 0, ".venv/bin/python -m train": 0, "torchrun train.py": 0, "./train.py": 0, "long": 0,
		"env -u A X=1 nice -n 5 timeout 1h python train.py": 0, "sh -c 'X=1 python train.py'": 0, "shims/python": 0,
		"shims/accelerate launch": 0, "srun -n 2 --gres=gpu:1 python train.py": 0,
		"bash -e train.sh": 1, "./train.sh": 1, "sh -c 'true && python train.py'": 1,
	} {
		s := probe(t, dir, line, "SLURMD_NODENAME=node1")
		if !maps.Equal(s.Environment.Packages, installed()) || len(s.Warnings) != warnings || !strings.HasPrefix(s.Interpreter, python) {
			t.Errorf("%s: %+v", line, s)
		}
	}
	want := run(t, dir, nil, python, "-c", "import platform; print(platform.python_version())")
	if got := probe(t, dir, "python").Environment.Runtimes["python"]; got != want {
		t.Errorf("python %s, want %s", got, want)
	}
}

func TestPyenv(t *testing.T) {
	dir := t.TempDir()
	answer := func(version string) string {
		return "#!/bin/sh\nprintf '@artifact\\truntime\\t" + version + "\\n@artifact\\tend\\n'\n"
	}
	scripts(t, dir, map[string]string{
		"shims/python": answer("shim"), "versions/3.9.1/bin/python": answer("3.9.1"), "versions/3.12.2/bin/python": answer("3.12.2"),
		"version": "3.9.1\n", "local/.python-version": "3.12.2\n", "local/deep/file": "", "prefix/.python-version": "3.12\n",
	})
	for line, want := range map[string]string{
		"python": "3.9.1", "env -C local/deep python": "3.12.2", "env -C local PYENV_VERSION=3.9.1 python": "3.9.1", "env -C prefix python": "shim",
	} {
		if got := probe(t, dir, line, "PATH="+dir+"/shims").Environment.Runtimes["python"]; got != want {
			t.Errorf("%s: %s, want %s", line, got, want)
		}
	}
}

func TestSearchPath(t *testing.T) {
	dir := project(t)
	testenv.Write(t, dir, map[string]string{
		"extra/old-9.0.dist-info/METADATA":      "",
		"extra/far-1.dist-info/direct_url.json": `{"url": "file://` + t.TempDir() + `", "dir_info": {"editable": true}}`,
	})
	if s := probe(t, dir, "env PYTHONPATH=extra python"); s.Environment.Packages["old"] != "9.0" || len(s.Warnings) != 1 {
		t.Errorf("PYTHONPATH comes first, and holds an editable install from elsewhere: %+v", s)
	}
	if s := probe(t, dir, "python -I", "PYTHONPATH=extra"); s.Environment.Packages["old"] != "0.3" {
		t.Errorf("-I ignores PYTHONPATH: %+v", s)
	}
	run(t, dir, nil, "python3", "-m", "venv", "--without-pip", "--system-site-packages", "open")
	base := "PYTHONUSERBASE=" + dir + "/user"
	testenv.Write(t, run(t, dir, []string{base}, "open/bin/python", "-m", "site", "--user-site"), map[string]string{"mine-5.dist-info/METADATA": ""})
	for line, want := range map[string]string{"open/bin/python": "5", "open/bin/python -s": "", "python": ""} {
		if got := probe(t, dir, line, base).Environment.Packages["mine"]; got != want {
			t.Errorf("%s finds %q in the user's site, want %q", line, got, want)
		}
	}
}

func TestNeverLabelsThisMachineAsTheJobs(t *testing.T) {
	dir := t.TempDir()
	scripts(t, dir, map[string]string{
		"sweep.sh": "#!/bin/sh\nfor s in 1 2; do\n  id=$(sbatch job.sh $s)\ndone\n", "loop": "#!./loop\n",
		"conda.sh": "#!/bin/sh\nconda activate x\npython a.py\n", "venv.sh": "#!/bin/sh\n. env/bin/activate\npython a.py\n",
	})
	for _, line := range []string{
		"sbatch job.sh", "srun python a.py", "env X=1 ssh node python a.py", "docker run x", "qsub job.sh", "sh -c 'sbatch job.sh'",
		"./sweep.sh", "sh conda.sh", "sh venv.sh", "python a.py -m hydra/launcher=submitit_slurm", "mpirun -H a,b python a.py",
		"apptainer run x.sif", "./loop", "env", "uv run",
	} {
		s := probe(t, dir, line, "SLURM_JOB_ID=7")
		if !reflect.DeepEqual(s.Environment, manifest.Environment{}) || len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], "artifact run") {
			t.Errorf("%s: %+v", line, s)
		}
	}
}

func TestNoInterpreter(t *testing.T) {
	dir := t.TempDir()
	if s := probe(t, dir, "true"); s.Environment.OS == "" || s.Interpreter != "" || len(s.Warnings) != 1 {
		t.Errorf("%+v", s)
	}
	scripts(t, dir, map[string]string{"mute/python": "#!/bin/sh\n", "broken/python": "#!/bin/sh\nexit 3\n"})
	for _, program := range []string{"./absent", "mute/python", "broken/python"} {
		if s, err := Probe(t.Context(), []string{program}, dir, nil); err == nil || s.Environment.OS != "" {
			t.Errorf("%s: %+v, %v", program, s, err)
		}
	}
}

func TestHost(t *testing.T) {
	h := probe(t, t.TempDir(), "env OMP_NUM_THREADS=4 true", "HF_TOKEN=x", "SLURM_ARRAY_JOB_ID=8", "SLURM_ARRAY_TASK_ID=2").Host
	want := []string{"CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"}
	if h.Job != "8_2" || h.Name == "" || !slices.Equal(slices.Sorted(maps.Keys(h.Variables)), want) {
		t.Errorf("%+v", h)
	}
}

const smi = `#!/bin/sh
case "$*" in
"--query-gpu=uuid,name,driver_version --format=csv,noheader")
	printf '%s, 550.54.15\n' 'GPU-aa11, NVIDIA A100' 'GPU-bb22, NVIDIA A100' 'GPU-cc33, Tesla T4' ;;
-L) printf '%s\n' 'GPU 0: NVIDIA A100 (UUID: GPU-aa11)' '  MIG 1g.5gb      Device  0: (UUID: MIG-dd44)' ;;
*) exit 2 ;;
esac
`

func TestAccelerators(t *testing.T) {
	dir := project(t)
	scripts(t, dir, map[string]string{"bin/nvidia-smi": smi})
	for devices, want := range map[string]map[string]int{
		"-u CUDA_VISIBLE_DEVICES": {"NVIDIA A100": 2, "Tesla T4": 1}, "CUDA_VISIBLE_DEVICES=": nil, "CUDA_VISIBLE_DEVICES=7": nil,
		"CUDA_VISIBLE_DEVICES=0,2,-1,1": {"NVIDIA A100": 1, "Tesla T4": 1}, "CUDA_VISIBLE_DEVICES=GPU-cc": {"Tesla T4": 1},
		"CUDA_VISIBLE_DEVICES=MIG-dd44": {"NVIDIA A100 MIG 1g.5gb": 1},
	} {
		e := probe(t, dir, "env "+devices+" true", "CUDA_VERSION=12.4.1").Environment
		if !maps.Equal(e.Accelerators, want) || (e.Driver == "550.54.15") != (want != nil) || (e.CUDA == "12.4.1") != (want != nil) {
			t.Errorf("%s: %+v", devices, e)
		}
	}
	testenv.Write(t, dir, map[string]string{"p/torch-2.7.1+cu118.dist-info/x": "", "p/nvidia_cudnn_cu11-9.1.0.70.dist-info/x": ""})
	s := probe(t, dir, "python", "PYTHONPATH=p", "CUDA_VISIBLE_DEVICES=0", "CUDA_VERSION=12.4.1")
	if s.Environment.CUDA != "11.8" || s.Environment.CuDNN != "9.1.0.70" || len(s.Warnings) != 1 {
		t.Errorf("packages outrank the system, and mixed models get a warning: %+v", s)
	}
	scripts(t, dir, map[string]string{"bin/nvidia-smi": "#!/bin/sh\necho no driver; exit 9\n"})
	if s = probe(t, dir, "python", "CUDA_VISIBLE_DEVICES=0"); s.Environment.OS == "" || !strings.Contains(strings.Join(s.Warnings, ""), "no driver") {
		t.Errorf("%+v", s)
	}
}

func TestOddAnswersOfNvidiaSmi(t *testing.T) {
	dir := project(t)
	for script, want := range map[string][2]int{ // GPUs, warnings
		"echo No devices were found; exit 6": {0, 0},
		"echo 'Unable to determine the device handle for GPU0000:07:00.0: Unknown Error'; echo 'GPU-a, A, 550'; exit 255": {1, 1},
		"echo '[N/A], A, 550'; echo '[N/A], A, 550'": {2, 0},
	} {
		scripts(t, dir, map[string]string{"bin/nvidia-smi": "#!/bin/sh\n" + script})
		if s := probe(t, dir, "python", "CUDA_VISIBLE_DEVICES=0,1"); [2]int{s.Environment.Accelerators["A"], len(s.Warnings)} != want {
			t.Errorf("%s: %+v", script, s)
		}
	}
}

func TestGivesUpOnAProgramThatHangs(t *testing.T) {
	c := &command{env: os.Environ()}
	if _, err := c.output(context.Background(), time.Millisecond, "sleep", "600"); err == nil {
		t.Error("no error")
	}
}

func TestContainer(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := testenv.Write(t, t.TempDir(), map[string]string{"x.sif": "image"})
	sum := tree.Sum([]byte("image")).String()
	for variable, want := range map[string]string{
		digestVariable + "=name@" + sum: sum, digestVariable + "=latest": "",
		"APPTAINER_CONTAINER=" + dir + "/x.sif": sum, "APPTAINER_CONTAINER=" + dir + "/gone.sif": "",
	} {
		if s := probe(t, dir, "true", variable); s.Environment.Container != want || (len(s.Warnings) == 2) != (want == "") {
			t.Errorf("%s: %+v", variable, s)
		}
	}
	if got := labelDigest(`{"org.label-schema.usage.singularity.deffile.from": "python@` + sum + `"}`); got != sum {
		t.Errorf("labels give %q", got)
	}
}

func TestAsksInsideTheImage(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	dir := project(t)
	scripts(t, dir, map[string]string{
		"x.sif": "image", "inside/only-3.dist-info/METADATA": "", "bin/nvidia-smi": smi,
		"bin/apptainer": "#!/bin/sh\nwhile [ $1 != x.sif ]; do shift; done; shift\nPYTHONPATH=inside exec \"$@\"\n",
	})
	for flag, gpus := range map[string]int{"--nv": 1, "--cleanenv": 0} {
		e := probe(t, dir, "apptainer exec "+flag+" -B /data x.sif python train.py", "CUDA_VISIBLE_DEVICES=0").Environment
		if e.Container != tree.Sum([]byte("image")).String() || e.Packages["only"] != "3" || len(e.Accelerators) != gpus {
			t.Errorf("%s: %+v", flag, e)
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, line := range []string{"env -u A B=1 uv run -m a", "sh -c 'a; python b'", "julia +1 --project a", "apptainer exec -B a b.sif c"} {
		f.Add(line)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, line string) {
		if argv, err := shellquote.Split(line); err == nil && !strings.ContainsAny(line, "/") && !strings.Contains(line, "..") {
			c := &command{argv: argv, dir: dir}
			if err := c.resolve(); err == nil && c.interpreters == nil && c.warnings == nil { // it starts nothing
				t.Error("no interpreter, and no word of why")
			}
		}
		migDevices(line)
		if chosen := choose([]gpu{{"GPU-a", "A"}}, line); len(chosen) > 1 {
			t.Errorf("one GPU counts as %v", chosen)
		}
	})
}

func BenchmarkProbe(b *testing.B) {
	dir := project(b)
	for b.Loop() {
		probe(b, dir, "python train.py")
	}
}
