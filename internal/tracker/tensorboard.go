package tracker

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/artifact/artifact/internal/metrics"
)

const eventsPrefix = "events.out.tfevents."

// eventsName holds the time and the host, and then perhaps the process, a counter and a suffix of the program's choice.
var eventsName = pattern(`^events\.out\.tfevents\.(\d+)\.(?:(.+)\.\d+\.\d+(?:\D.*)?|(.+?)(?:\.v2|\.profile-empty)?)$`)

func (r *reader) tensorBoard() {
	var earliest int64
	for _, name := range r.eventFiles() {
		r.run.Metrics = append(r.run.Metrics, name)
		if m := eventsName().FindStringSubmatch(path.Base(name)); m != nil {
			if seconds, err := strconv.ParseInt(m[1], 10, 40); err == nil && (earliest == 0 || seconds < earliest) {
				earliest = seconds
			}
			r.identify(m[2], m[3])
		}
	}
	r.timing(time.Unix(earliest, 0), 0)
	for _, name := range slices.Backward(r.eventFiles()) {
		if r.run.Config.Found() {
			break
		}
		// A damaged file is reported when its metrics are read.
		if hparams, err := metrics.HParams(bytes.NewReader(r.bytes(name))); err == nil {
			r.config(hparams, name)
		}
	}
}

func (r *reader) eventFiles() []string {
	if r.events == nil {
		r.events = map[string][]string{}
		for _, name := range r.files.Names {
			if strings.HasPrefix(path.Base(name), eventsPrefix) {
				dir := siteOf(name, r.files.Names, false).Dir
				r.events[dir] = append(r.events[dir], name)
			}
		}
	}
	return r.events[r.dir]
}
