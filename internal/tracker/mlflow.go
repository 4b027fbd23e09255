package tracker

import (
	"path"
	"strings"
	"time"

	"github.com/artifact/artifact/internal/config"
)

func (r *reader) mlflow() bool {
	file := r.file("meta.yaml")
	meta := r.parse(file)
	if get(meta, "run_id") == nil && get(meta, "run_uuid") == nil {
		return false
	}
	// A key is a file's name exactly, slashes and trailing spaces included.
	params := map[string]any{}
	for _, name := range r.under("params/") {
		if base := path.Base(name); base != ".DS_Store" && !strings.HasPrefix(base, "._") {
			params[strings.TrimPrefix(name, r.prefix("params/"))] = config.Literal(r.text(name))
		}
	}
	r.config(params, r.prefix("params"))
	for _, name := range r.under("metrics/") {
		if !strings.HasPrefix(name, r.prefix("metrics/system/")) && !strings.HasPrefix(path.Base(name), ".") {
			r.run.Metrics = append(r.run.Metrics, name)
		}
	}
	for _, name := range r.under("artifacts/") {
		if path.Base(name) == "requirements.txt" && has(r.files.Names, path.Join(path.Dir(name), "MLmodel")) {
			r.run.Locks = append(r.run.Locks, name)
		}
	}
	r.mlflowTags()
	r.commit(stringAt(meta, "source_version"), file)
	r.run.Status.fill(mlflowStatus(config.Text(get(meta, "status"))), file)
	r.run.Deleted = r.run.Deleted || r.dir == "." && stringAt(meta, "lifecycle_stage") == "deleted"
	if started := numberAt(meta, "start_time"); started > 0 && started < 1e15 {
		r.timing(time.UnixMilli(int64(started)), (numberAt(meta, "end_time")-started)/1000)
	}
	r.identify(stringAt(meta, "user_id"))
	return true
}

func (r *reader) mlflowTags() {
	tag := func(name string) (value, file string) {
		file = r.file("tags/" + name)
		return strings.TrimSpace(r.text(file)), file
	}
	if dirty, _ := tag("mlflow.source.git.dirty"); r.commit(tag("mlflow.source.git.commit")) && config.Same(dirty, true) {
		r.run.Dirty, r.run.Patch = Dirty, r.file("tags/mlflow.source.git.diff")
	}
	seed, file := tag("seed")
	r.seed(config.Literal(seed), file)
	for _, name := range []string{"mlflow.user", "mlflow.source.git.repoURL", "mlflow.gitRepoURL"} {
		value, _ := tag(name)
		r.identify(value)
	}
}

func mlflowStatus(status string) string {
	switch status {
	case "3", "FINISHED":
		return Finished
	case "4", "FAILED":
		return Failed
	}
	return Incomplete // running, scheduled or killed
}
