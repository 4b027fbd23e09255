package tracker

import (
	"strings"
	"time"

	"github.com/artifact/artifact/internal/manifest"
)

func (r *reader) sacred() bool {
	file := r.file("run.json")
	run := r.parse(file)
	if mapping(get(run, "experiment")) == nil || stringAt(run, "status") == "" {
		return false
	}
	cfg := r.file("config.json")
	r.config(r.parseConfig(cfg), cfg, "checkpoint_path")
	r.run.Status.fill(sacredStatus(stringAt(run, "status")), file)
	r.sacredCommit(listAt(run, "experiment.repositories"), file)
	r.environment(sacredEnvironment(run), file)
	started, stopped := timeAt(run, "start_time"), timeAt(run, "stop_time")
	if stopped.IsZero() {
		stopped = timeAt(run, "heartbeat")
	}
	if !started.IsZero() {
		r.timing(started, stopped.Sub(started).Round(time.Microsecond).Seconds())
	}
	r.identify(stringAt(run, "host.hostname"))
	r.metrics("metrics.json")
	return true
}

func sacredStatus(status string) string {
	switch status {
	case "COMPLETED":
		return Finished
	case "FAILED":
		return Failed
	}
	return Incomplete // queued, running, interrupted or timed out
}

// sacredCommit reads the repository of each source file. If they differ,
// nothing says which is the project's.
func (r *reader) sacredCommit(repositories []any, file string) {
	id, agreed, dirty := stringAt(repositories, "0.commit"), true, false
	for _, repository := range repositories {
		agreed = agreed && stringAt(repository, "commit") == id
		dirty = dirty || get(repository, "dirty") == true
		r.identify(stringAt(repository, "url"))
	}
	if agreed && r.commit(id, file) && dirty {
		r.run.Dirty = Dirty
	}
}

// sacredEnvironment has only the packages that the experiment imported itself.
func sacredEnvironment(run any) manifest.Environment {
	env := machine(stringAt(run, "host.os.1"), stringAt(run, "host.python_version"))
	env.Driver = stringAt(run, "host.gpus.driver_version")
	for _, gpu := range listAt(run, "host.gpus.gpus") {
		addAccelerator(&env, stringAt(gpu, "model"), 1)
	}
	for _, dependency := range stringsAt(run, "experiment.dependencies") {
		if name, version, _ := strings.Cut(dependency, "=="); version != "" && version != "<unknown>" {
			addPackage(&env, name, version)
		}
	}
	return env
}
