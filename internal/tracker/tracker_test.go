package tracker

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/metrics"
	"github.com/artifact/artifact/internal/testenv"
)

const someCommit = "0123456789abcdef0123456789abcdef01234567"

type folder map[string]string

func (f folder) files() Files {
	return Files{Names: slices.Sorted(maps.Keys(f)), Read: func(name string) ([]byte, error) { return []byte(f[name]), nil }}
}

func onDisk(t *testing.T, dir string) Files {
	t.Helper()
	f := Files{Read: func(name string) ([]byte, error) { return fs.ReadFile(os.DirFS(dir), name) }}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			f.Names = append(f.Names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(f.Names)
	return f
}

// fieldTexts maps paths in a Run to their text.
type fieldTexts map[string]string

func expect(t *testing.T, f Files, want fieldTexts) *Run {
	t.Helper()
	run, err := Read(f)
	if run == nil || err != nil {
		t.Fatalf("Read: %v, %v", run, err)
	}
	bare := *run
	bare.Config.Value = nil // encoding/json would respell its floats
	v, _ := config.ParseJSON(config.Canonical(bare))
	v = config.Set(v, "Config.Value", run.Config.Value)
	for path, text := range want {
		if got, ok := config.Get(v, path); !ok || config.Text(got) != text {
			t.Errorf("%s is %s, want %s", path, config.Text(got), text)
		}
	}
	return run
}

func found(paths []string) string {
	var runs []string
	for _, m := range Find(slices.Sorted(slices.Values(paths))) {
		runs = append(runs, m.Dir+"="+m.Kind)
	}
	return strings.Join(runs, " ")
}

func TestFind(t *testing.T) {
	const events = "/events.out.tfevents.1.h"
	for paths, want := range map[string]string{
		"src/a.py conf/config.yaml conf/hparams.yaml docs/meta.yaml docs/tags/a x/run.json x/config.json": "",

		"m/multirun.yaml m/0/.hydra/config.yaml m/1/.hydra/config.yaml":                                                    "m/0=hydra m/1=hydra",
		"o/.hydra/config.yaml o/tb/version_0/hparams.yaml o/csv/version_0/metrics.csv o/wandb/run-1-a/run-a.wandb":         "o=hydra",
		".hydra/config.yaml o/1/.hydra/config.yaml":                                                                        "o/1=hydra",
		"o/h/config.yaml o/h/hydra.yaml o/h/overrides.yaml":                                                                "o=hydra",
		"r/1/meta.yaml r/1/tags/mlflow.note.content r/1/a/meta.yaml r/1/a/tags/mlflow.user r/1/a/artifacts" + events:       "r/1/a=mlflow",
		"r/.trash/1/a/meta.yaml r/.trash/1/a/tags/mlflow.user r/1/models/m-0a/meta.yaml r/1/models/m-0a/tags/mlflow.user":  "",
		"w/latest-run/run-a.wandb w/offline-run-1-a/run-a.wandb w/run-2-b/files/wandb-metadata.json":                       "w/offline-run-1-a=wandb w/run-2-b=wandb",
		"s/1/run.json s/1/config.json s/_sources/a.py":                                                                     "s/1=sacred",
		"o/checkpoint-5/trainer_state.json o/checkpoint-10/trainer_state.json o/best/trainer_state.json o/runs/a" + events: "o=hf-trainer",
		"trainer_state.json checkpoint-5/trainer_state.json":                                                               ".=hf-trainer",
		"l/a/train" + events + " l/a/validation" + events + " l/a-b" + events + " l/a-b/1.5" + events:                      "l/a=tensorboard l/a-b=tensorboard",
		"l" + events + " l/version_0/hparams.yaml l/version_1/hparams.yaml":                                                "l/version_0=lightning l/version_1=lightning",
	} {
		if got := found(strings.Fields(paths)); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func TestOtherFoldersAreNoRuns(t *testing.T) {
	if run, err := Read(Files{Names: []string{"config.json", "metrics.csv"}}); run != nil || err != nil {
		t.Errorf("by names: %v, %v", run, err)
	}
	homeMade := folder{"run.json": `{"status": "ok"}`, "config.json": "{}", "meta.yaml": "a: 1", "metrics/a": ""}
	if run, err := Read(homeMade.files()); run != nil || err != nil {
		t.Errorf("by content: %v, %v", run, err)
	}
}

func TestABrokenFileIsNamed(t *testing.T) {
	_, err := Read(folder{".hydra/config.yaml": "a: 1\na: 2"}.files())
	if f, ok := errors.AsType[finding.Finding](err); !ok || f.Code != "config-invalid" || f.Path != ".hydra/config.yaml" || f.Line != 2 {
		t.Errorf("got %#v", err)
	}
	expect(t, folder{".hydra/config.yaml": "a: 1", "version_0/hparams.yaml": "a: &a [*a]"}.files(), fieldTexts{"Config.Value": `{"a":1}`})
}

func TestABrokenConfigIsPassedOverIfTheRunHasAnother(t *testing.T) {
	files := folder{"hparams.yaml": "a: &a [*a]", "metrics.csv": ""}.files()
	if _, err := Read(files); err == nil {
		t.Error("no error with no other config")
	}
	files.HasConfig = true
	expect(t, files, fieldTexts{"Config.File": "", "Metrics": `["metrics.csv"]`})
}

func TestALesserSeedDoesNotStandInForOneThatIsNotSet(t *testing.T) {
	for source, want := range map[string]string{
		"{seed: null, data: {split_seed: 42}}": "", "{seed: -1, data: {seed: 42}}": "", "{seed: '${oc.env:SEED}', data_seed: 42}": "",
		"{seed: 1, data: {seed: null}}": "seed", "{seed: null, random_seed: 1}": "random_seed", "{seed: true, seed_value: 1}": "seed_value",
		"{train_seed: 1, env/seed: null}": "train_seed", "{seed: null, trial_seed: 1}": "trial_seed",
	} {
		cfg, _ := config.ParseYAML([]byte(source))
		if got := strings.Join(SeedKeys(cfg), " "); got != want {
			t.Errorf("%s: seeds %q, want %q", source, got, want)
		}
	}
}

func TestSeedOnTheCommandLine(t *testing.T) {
	expect(t, folder{"wandb-metadata.json": `{"args": ["--seed", "1", "--seed=2"]}`}.files(), fieldTexts{"Seed.Value": "2"})
}

func TestAPreemptedTrainerHasNotFinished(t *testing.T) {
	const card = "### Training hyperparameters\n- enable_jit_checkpoint: True\n"
	const stopped = `{"max_steps": 100, "log_history": [{"train_runtime": 1.5}], `
	for state, want := range map[string]string{
		`"global_step": 40}`: Incomplete, `"global_step": 100}`: Finished,
		`"global_step": 40, "stateful_callbacks": {"EarlyStoppingCallback":
			{"args": {"early_stopping_patience": 2}, "attributes": {"early_stopping_patience_counter": 2}}}}`: Finished,
	} {
		expect(t, folder{"README.md": card, "trainer_state.json": stopped + state, "adapter_config.json": `{"exclude_modules": ["b", "a"]}`}.files(),
			fieldTexts{"Status.Value": want, "Config.Value.adapter_config.exclude_modules": `["a","b"]`})
	}
}

func TestNestedTrackersAreMerged(t *testing.T) {
	expect(t, folder{
		".hydra/config.yaml":          "seed: ${oc.env:SEED}\nckpt_path: a/last.ckpt\nlogger: {wandb: {entity: lab, id: x}}",
		"csv/version_9/hparams.yaml":  "seed: 9",
		"csv/version_9/metrics.csv":   "",
		"csv/version_10/hparams.yaml": "seed: 10",
		"csv/version_10/metrics.csv":  "",
		"wandb/run-1-a/files/wandb-metadata.json": `{"git": {"commit": "` + someCommit + `"}, "python": "CPython 3.12.1", "os": "macOS-14.1-arm64-arm-64bit",
			"program": "-m pkg.train", "args": ["a b"], "state": "running"}`,
		"wandb/run-1-a/files/diff.patch": "diff --git a/a b/a",
	}.files(), fieldTexts{
		"Kinds": `["hydra","wandb","lightning"]`, "Config.File": ".hydra/config.yaml", "SeedKeys": "null", "Seed.Value": "10",
		"Commit.Value": someCommit, "Dirty": "dirty", "Patch": "wandb/run-1-a/files/diff.patch", "Status.File": "", "Complete": "false",
		"Environment.Value": `{"arch":"arm64","os":"darwin","runtimes":{"python":"3.12.1"}}`,
		"Metrics":           `["csv/version_10/metrics.csv","csv/version_9/metrics.csv"]`, "Parent.Value": "a/last.ckpt",
		"Volatile": `["logger.wandb.entity","logger.wandb.id"]`, "Identities": `["lab"]`,
	})
}

func TestSacred(t *testing.T) {
	read := func(status, repositories string, want fieldTexts) {
		t.Helper()
		expect(t, folder{"config.json": `{"seed": 1}`, "run.json": `{"status": "` + status + `", "experiment": {"repositories": [` + repositories + `]},
			"host": {"os": ["Linux", "Linux-6-x86_64"], "gpus": {"driver_version": "5.1", "gpus": [{"model": "G"}, {"model": "G"}]}}}`}.files(), want)
	}
	clean := `{"commit": "` + someCommit + `", "dirty": false}`
	read("FAILED", clean, fieldTexts{"Status.Value": Failed, "Commit.Value": someCommit, "Dirty": "unknown",
		"Environment.Value": `{"accelerators":{"G":2},"arch":"amd64","driver":"5.1","os":"linux"}`})
	read("RUNNING", strings.Replace(clean, "false", "true", 1), fieldTexts{"Status.Value": Incomplete, "Dirty": "dirty"})
	read("COMPLETED", clean+","+strings.Replace(clean, "0", "f", 1), fieldTexts{"Status.Value": Finished, "Commit.File": ""})
}

func TestMLflow(t *testing.T) {
	for status, want := range map[string]string{"1": Incomplete, "3": Finished, "4": Failed, "5": Incomplete} {
		expect(t, folder{
			"meta.yaml": "run_id: a\nlifecycle_stage: deleted\nend_time: null\nstart_time: 1000\nstatus: " + status, "tags/seed": "4",
			"params/opt/lr": "1e-05", "params/" + "id ": "007", "metrics/val/acc": "", "metrics/system/cpu": "",
		}.files(), fieldTexts{
			"Status.Value": want, "Config.Value": `{"id ":"007","opt/lr":1e-05}`, "Metrics": `["metrics/val/acc"]`, "Seed.Value": "4", "Deleted": "true", "Seconds": "0",
		})
	}
}

func TestMLflowPatch(t *testing.T) {
	const git = "tags/mlflow.source.git."
	expect(t, folder{"meta.yaml": "run_id: a", "params/a": "1", git + "commit": someCommit, git + "dirty": "true", git + "diff": "+a"}.files(),
		fieldTexts{"Dirty": "dirty", "Patch": git + "diff"})
}

func TestTheHostInAnEventFilesName(t *testing.T) {
	for rest, host := range map[string]string{
		"gpu1": "gpu1", "gpu1.example.org.v2": "gpu1.example.org", "gpu1.12.0.v2": "gpu1", "gpu1.12.0.metrics": "gpu1", "gpu1.12.0_eval": "gpu1",
		"gpu1.profile-empty": "gpu1", "pc-192.0.2.7.example.org.12.0": "pc-192.0.2.7.example.org",
	} {
		expect(t, folder{"events.out.tfevents.1700000000." + rest: ""}.files(), fieldTexts{"Identities": `["` + host + `"]`})
	}
}

func TestLightning(t *testing.T) {
	expect(t, folder{"config.yaml": "# lightning.pytorch==2.4.0\nckpt_path: hpc\n", "hparams.yaml": ""}.files(), fieldTexts{"Parent.File": ""})
	expect(t, folder{"config.yaml": "# lightning.pytorch==2.4.0\r\nseed_everything: 3\r\n", "hparams.yaml": "lr: 1"}.files(),
		fieldTexts{"Config.File": "config.yaml", "SeedKeys": `["seed_everything"]`, "Environment.Value.packages.lightning": "2.4.0"})
	expect(t, folder{"hparams.yaml": "{}\n", "events.out.tfevents.1700000000.node.example.org.12.0": ""}.files(),
		fieldTexts{"Config.File": "", "Identities": `["node.example.org"]`, "Started": "2023-11-14T22:13:20Z"})
}

func TestTrainerStatus(t *testing.T) {
	state := func(step, history string) string {
		return "{\n  \"global_step\": " + step + ",\n  \"log_history\": [\n    " + history + "\n  ],\n  \"max_steps\": 100\n}"
	}
	long := strings.Repeat(`{"loss": NaN},`, config.MaxBytes/14) + "{}"
	for _, c := range []struct {
		folder
		want string
	}{
		{folder{"checkpoint-90/trainer_state.json": state("90", "{}"), "checkpoint-100/trainer_state.json": state("100", long)}, Finished},
		{folder{"trainer_state.json": state("40", `{"train_runtime": 1.5}`)}, Finished},
		{folder{"checkpoint-90/trainer_state.json": state("90", "{}")}, Incomplete},
		{folder{"checkpoint-90/trainer_state.json": state("90", "{}"), "config.json": `{"width": 1}`}, ""},
	} {
		expect(t, c.files(), fieldTexts{"Status.Value": c.want, "Config.File": ""})
	}
}

func TestKeys(t *testing.T) {
	cfg, _ := config.ParseYAML([]byte(`{args: {seed: 5, trial_seed: 0, hparams_seed: 1, output_dir: a, data_dir: b}, env/randomSeed: "2", copy_seed: "${args.seed}",
  n_seed: 3, seeds: [1], use_seed: 1, fix_seed: true, data_seed: ~, split_seed: -1, exp_name: c, checkpoint_dir: d, out: 10, logDir: e, layer: {id: 1}}`))
	if got := strings.Join(SeedKeys(cfg), " "); got != "args.trial_seed env/randomSeed args.seed copy_seed args.hparams_seed" {
		t.Errorf("seeds: %s", got)
	}
	if got := strings.Join(VolatileKeys(cfg), " "); got != "args.output_dir logDir" {
		t.Errorf("volatile: %s", got)
	}
	for source, want := range map[string]string{
		"{m: {model_name_or_path: org/name, model_revision: abc1}}":         "hf://org/name@abc1",
		"{model_name_or_path: gpt2, model_revision: main}":                  "hf://gpt2",
		"{model_name_or_path: outputs/sft}":                                 "outputs/sft",
		"{model_name_or_path: gpt2, resume_from_checkpoint: a/b}":           "a/b",
		"{resume_from_checkpoint: None, checkpoint_path: where/to/save.pt}": "",
	} {
		cfg, _ := config.ParseYAML([]byte(source))
		if got := parentOf(config.Flatten(cfg), nil); got != want {
			t.Errorf("%s: parent %q", source, got)
		}
	}
}

func TestRealHydra(t *testing.T) {
	python := testenv.Python(t)
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"conf.yaml": "lr: 1e-4\nseed: 7\nopt: {lr: '${lr}'}\n",
		"app.py":    "import hydra\nhydra.main('.', 'conf', '1.3')(lambda cfg: None)()\n",
	})
	for _, args := range []string{"hydra.run.dir=single hydra.output_subdir=saved", "-m lr=0.1,0.2 seed=${hydra:job.num} hydra.sweep.dir=sweep"} {
		cmd := exec.Command(python, append([]string{"app.py"}, strings.Fields(args)...)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	if got := found(onDisk(t, dir).Names); got != "single=hydra sweep/0=hydra sweep/1=hydra" {
		t.Errorf("found %s", got)
	}
	expect(t, onDisk(t, filepath.Join(dir, "single")), fieldTexts{"Config.Value": `{"lr":0.0001,"opt":{"lr":"${lr}"},"seed":7}`, "Environment.File": "saved/hydra.yaml"})
	expect(t, onDisk(t, filepath.Join(dir, "sweep", "1")), fieldTexts{"Config.Value.lr": "0.2", "Config.Value.seed": "1", "SeedKeys": `["seed"]`, "Status.File": ""})
}

func TestSamples(t *testing.T) {
	want := map[string]fieldTexts{
		"hydra-a": {"Kinds": `["hydra"]`, "Config.Value.seed": "12345", "SeedKeys": `["seed"]`, "Config.Value.logger.wandb.tags": "${tags}",
			"Commit.File": "", "Status.File": "", "Parent.File": "", "Identities": `["example-team"]`, "Environment.Value.packages.hydra-core": "1.3.2"},
		"lightning-a/version_0": {"Kinds": `["lightning","tensorboard"]`, "SeedKeys": `["random_seed"]`, "Commit.File": "", "Environment.File": "",
			"Identities": `["LAPTOP0001"]`, "Metrics.0": "events.out.tfevents.1718264292.LAPTOP0001"},
		"mlflow-b/mlruns/16/7eaabb63f5944a9c8c38205ffa55a9bf": {"Config.Value.stock_fast_sma": "10", "Config.Value.stock": "AMZN", "SeedKeys": "null",
			"Commit.Value": "3fbc4a046f43c7c2f977f23e0c3ab88e560766d8", "Dirty": "unknown", "Status.Value": Finished, "Seconds": "9.993", "Identities": `["jdoe"]`},
		"sacred-a/1": {"SeedKeys": `["seed"]`, "Commit.File": "", "Status.Value": Finished, "Complete": "false", "Seconds": "6.042848",
			"Parent.Value": "results/models/policy_gradient__2020-11-24_12-58-20", "Environment.Value.os": "darwin", "Environment.Value.packages.torch": "1.6.0"},
		"wandb-b/run-20231126_161726-mb9ygop1": {"Config.File": "", "Status.File": "", "Commit.Value": "8b2c2d0c66da8763daaae9bbcb60370783fea0a9", "Dirty": "unknown",
			"Complete": "true", "Locks.0": "files/requirements.txt", "Seconds": "104", "Identities.1": "jd0001",
			"Environment.Value": `{"accelerators":{"Quadro RTX 6000":8},"arch":"amd64","os":"linux","runtimes":{"python":"3.11.5"}}`},
		"hf-trainer-a": {"Config.File": "", "Seed.File": "", "Status.Value": Finished, "Seconds": "1273.9239", "Metrics.0": "trainer_state.json"},
		"hf-trainer-b": {"Config.File": "README.md", "Config.Value.seed": "42", "SeedKeys": `["seed"]`, "Config.Value.adapter_config.target_modules.1": "gate_proj",
			"Parent.Value": "hf://mistralai/Mistral-7B-Instruct-v0.2", "Environment.Value.packages.torch": "2.3.0+cu121", "Complete": "false", "Status.Value": Finished},
	}
	matches := Find(onDisk(t, testenv.Samples(t, "runs")).Names)
	if len(matches) != len(want) {
		t.Fatalf("found %v", matches)
	}
	for _, m := range matches {
		t.Run(m.Dir, func(t *testing.T) {
			if want[m.Dir] == nil {
				t.Fatal("not a run")
			}
			dir := testenv.Samples(t, "runs", m.Dir)
			for _, file := range expect(t, onDisk(t, dir), want[m.Dir]).Metrics {
				open := func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(dir, name)) }
				if _, err := metrics.NewLoader(open).Last([]metrics.Source{{Path: file}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wrapped, _ := os.ReadFile(testenv.Samples(t, "configs", "wandb", "ivlabs.config.yaml"))
	run := expect(t, folder{"files/config.yaml": string(wrapped), "files/wandb-summary.json": "{}"}.files(),
		fieldTexts{"Config.Value.betas": "[0.9,0.98]", "Environment.Value.runtimes.python": "3.7.11"})
	if strings.Contains(config.Text(run.Config.Value), "wandb") {
		t.Error("W&B's own block is in the config")
	}
}

func FuzzRead(f *testing.F) {
	names := []string{"run.json", "meta.yaml", "params/a", "files/wandb-metadata.json", "files/config.yaml", "trainer_state.json", "README.md", "config.json", ".hydra/config.yaml"}
	f.Add(uint8(6), "base_model: a/b\n### Training hyperparameters\n- seed: 1\n### Framework versions\n- Pytorch 2.0\n")
	f.Add(uint8(0), `{"status": "FAILED", "experiment": {"dependencies": ["a==1"], "mainfile": "a"}, "start_time": "2020-01-01T00:00:00"}`)
	f.Add(uint8(8), "a: [{seed: '${hydra:job.num}'}]")
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		files := folder{}
		for _, name := range names {
			files[name] = ""
		}
		files[names[int(which)%len(names)]] = content
		run, err := Read(files.files())
		if _, named := errors.AsType[finding.Finding](err); named == (run != nil) {
			t.Fatalf("got %v, %v", run, err)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	var paths []string
	for i := range 10_000 {
		for _, name := range []string{".hydra/config.yaml", "csv/version_0/hparams.yaml", "csv/version_0/metrics.csv", "train.log"} {
			paths = append(paths, fmt.Sprintf("sweep/%d/%s", i, name))
		}
	}
	slices.Sort(paths)
	for b.Loop() {
		Find(paths)
	}
}
