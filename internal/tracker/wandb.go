package tracker

import (
	"cmp"
	"path"
	"strings"

	"github.com/artifact/artifact/internal/config"
)

func isWandBLog(base string) bool {
	return strings.HasPrefix(base, "run-") && strings.HasSuffix(base, ".wandb")
}

// wandbFile finds a file in files/, or beside it, where early versions and
// downloads put it.
func (r *reader) wandbFile(name string) string { return r.file("files/"+name, name) }

func (r *reader) wandb() {
	var log wandbLog
	logFile := ""
	for _, name := range r.under("run-") {
		if parent(name) == r.dir && isWandBLog(path.Base(name)) {
			log, logFile = readWandBLog(r.bytes(name)), name
			break
		}
	}
	file := r.wandbFile("config.yaml")
	saved := r.parseConfig(file)
	if cfg := unwrap(saved); len(cfg) > 0 {
		r.config(cfg, file)
	} else {
		r.config(log.config, logFile)
	}
	if status := log.status(); status != "" {
		r.run.Status.fill(status, logFile)
	}
	r.timing(log.started, log.seconds)
	r.identify(log.identities...)

	metadata := r.wandbFile("wandb-metadata.json")
	r.wandbMetadata(r.parse(metadata), metadata)
	r.wandbMetadata(log.metadata, logFile)
	r.environment(machine("", stringAt(saved, "_wandb.value.python_version")), file)
	r.wandbResults()
}

// unwrap takes the settings out of their {desc, value} wrappers and drops W&B's own.
func unwrap(saved any) map[string]any {
	cfg := map[string]any{}
	for key, v := range mapping(saved) {
		if key == "_wandb" || key == "wandb_version" {
			continue
		}
		if value, wrapped := mapping(v)["value"]; wrapped {
			v = value
		}
		cfg[key] = v
	}
	return cfg
}

var imageDigest = pattern(`sha256:[0-9a-f]{64}$`)

func (r *reader) wandbMetadata(meta any, file string) {
	if r.commit(stringAt(meta, "git.commit"), file) {
		// A patch is saved only on request, so its absence shows nothing.
		if patch := r.wandbFile("diff.patch"); len(r.bytes(patch)) > 0 {
			r.run.Dirty, r.run.Patch = Dirty, patch
		}
	}
	// "state" is written once, as running. Only early versions added how the run ended.
	if code, ok := get(meta, "exitcode").(config.Int); ok {
		r.run.Status.fill(exitStatus(code == "0"), file)
	}
	env := machine(stringAt(meta, "os"), stringAt(meta, "python"))
	env.CUDA = cmp.Or(stringAt(meta, "cuda"), stringAt(meta, "cudaVersion"))
	env.Container = imageDigest().FindString(stringAt(meta, "docker"))
	addAccelerator(&env, stringAt(meta, "gpu"), int(min(numberAt(meta, "gpu_count"), 1<<20)))
	r.environment(env, file)
	r.arguments(stringsAt(meta, "args"), file)
	r.timing(timeAt(meta, "startedAt"), 0)
	r.identify(stringAt(meta, "username"), stringAt(meta, "host"), stringAt(meta, "email"), stringAt(meta, "git.remote"))
}

func exitStatus(ok bool) string {
	if ok {
		return Finished
	}
	return Failed
}

func (r *reader) wandbResults() {
	if freeze := r.wandbFile("requirements.txt"); !r.run.Complete && strings.Contains(r.text(freeze), "==") {
		r.run.Locks, r.run.Complete = append([]string{freeze}, r.run.Locks...), true
	}
	if conda := r.wandbFile("conda-environment.yaml"); conda != "" {
		r.run.Locks = append(r.run.Locks, conda)
	}
	r.metrics("files/wandb-history.jsonl", "wandb-history.jsonl", "files/wandb-summary.json", "wandb-summary.json")
	// The summary may be too large, or cut short; it is a file of metrics, and judged as one.
	spare := *r
	summary := spare.parse(r.wandbFile("wandb-summary.json"))
	r.timing(r.run.Started, cmp.Or(numberAt(summary, "_wandb.runtime"), numberAt(summary, "_runtime")))
}
