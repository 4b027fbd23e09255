package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runs"
	"github.com/artifact/artifact/internal/tree"
)

// A team is the processes that srun or torchrun started together, each under
// `artifact run`. They meet in a folder named after the launch. Rank 0 writes
// the start record, every rank reports its end, and the last writes the end record.
type team struct {
	dir        string
	rank, size int
}

// A notice is rank 0's word to the others. With no attempt, nothing is recorded.
type notice struct {
	Attempt, Command string
	Segment          int
}

// A report is how one rank ended.
type report struct {
	manifest.End
	// Place is equal for ranks that see the same accelerators. It is empty for a rank that is a run of its own.
	Place string
}

const (
	teamsDir   = project.StateDir + "/ranks"
	noticeName = "notice"
	// How long a rank waits for rank 0 to appear, and then for it to hash the inputs.
	arrivalPatience, noticePatience = time.Minute, 10 * time.Minute
	// How long rank 0, having ended, waits for ranks that have not appeared.
	strayPatience = 10 * time.Second
	// The age at which another launch's folder is removed.
	teamLife = 30 * 24 * time.Hour
)

var errNoLeader = errors.New("rank 0 did not appear")

// launcher returns this process's place among those started with it, and a text that only they share.
func launcher() (rank, size int, key string) {
	number := func(name string) int { n, _ := strconv.Atoi(os.Getenv(name)); return n }
	for name := range strings.FieldsSeq("SLURM_CLUSTER_NAME SLURM_JOB_ID SLURM_STEP_ID " + restartVariable) {
		key += os.Getenv(name) + "\n"
	}
	switch {
	case number("WORLD_SIZE") > 1 && os.Getenv("RANK") != "":
		for name := range strings.FieldsSeq("TORCHELASTIC_RUN_ID TORCHELASTIC_RESTART_COUNT MASTER_ADDR MASTER_PORT") {
			key += os.Getenv(name) + "\n"
		}
		// On one machine, torchrun's log folder tells apart launches that use the same port.
		if number("LOCAL_WORLD_SIZE") == number("WORLD_SIZE") {
			key += filepath.Dir(filepath.Dir(os.Getenv("TORCHELASTIC_ERROR_FILE")))
		}
		return number("RANK"), number("WORLD_SIZE"), key
	case os.Getenv("SLURM_STEP_ID") != "" && !inSlurmShell():
		return number("SLURM_PROCID"), cmp.Or(number("SLURM_STEP_NUM_TASKS"), number("SLURM_NTASKS")), key
	}
	return 0, 0, ""
}

// inSlurmShell reports whether this is the one task that `srun --pty` gave a
// terminal. The tasks of an srun typed there inherit the variable, but no terminal.
func inSlurmShell() bool {
	if os.Getenv("SLURM_PTY_PORT") == "" {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err == nil {
		terminal.Close()
	}
	return err == nil
}

// joinTeam reports whether another rank has recorded the start for this one.
func (l *launch) joinTeam() (joined bool, err error) {
	rank, size, key := launcher()
	if size < 2 || rank < 0 || rank >= size || l.repeatOf != "" {
		return false, nil
	}
	t := &team{rank: rank, size: size}
	if err := t.sit(l.place(teamsDir + "/" + tree.Sum([]byte(key)).Encoded()[:16])); err != nil {
		return false, err
	}
	if rank == 0 {
		l.team, l.start.Ranks = t, size
		t.sweep()
		return false, nil
	}
	n, err := t.await()
	if errors.Is(err, errNoLeader) {
		l.warn("%v, so rank %d is a run of its own", err, rank)
	} else if err != nil {
		return false, err
	}
	if n.Command != l.command() {
		return false, writeJSON(t.reportPlace(rank), report{}) // a run of its own, which the team need not wait for
	}
	rec := runs.Peek(l.root, n.Attempt)
	if rec == nil {
		return false, errors.New("rank 0 could not record it")
	}
	if l.team, l.segment, l.start = t, n.Segment, lastStart(rec); n.Segment > 1 {
		l.earlier, l.named = rec, l.start.Out != ""
	}
	return true, os.Mkdir(filepath.Join(t.dir, fmt.Sprintf("joined-%d", rank)), 0o777)
}

// sweep removes the folders of launches long past. Those with this one's key stay, as all ranks count them.
func (t *team) sweep() {
	own := filepath.Dir(t.dir)
	entries, _ := os.ReadDir(filepath.Dir(own))
	for _, e := range entries {
		if info, err := e.Info(); err == nil && e.Name() != filepath.Base(own) && time.Since(info.ModTime()) > teamLife {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(own), e.Name())) // or the next launch will
		}
	}
}

// sit takes this rank's first free seat, so that the nth command of each rank meets the nth of the others.
func (t *team) sit(base string) error {
	for generation := 1; ; generation++ {
		t.dir = filepath.Join(base, strconv.Itoa(generation))
		if err := os.MkdirAll(t.dir, 0o777); err != nil {
			return err
		}
		if err := os.Mkdir(filepath.Join(t.dir, strconv.Itoa(t.rank)), 0o777); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// names lists the team's folder, which also refreshes what a network file system has cached of it.
func (t *team) names() map[string]bool {
	entries, _ := os.ReadDir(t.dir)
	names := map[string]bool{}
	for _, e := range entries {
		names[e.Name()] = true
	}
	return names
}

func (t *team) await() (n notice, err error) {
	for began, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		names, waited := t.names(), time.Since(began)
		if names[noticeName] {
			err = readJSON(filepath.Join(t.dir, noticeName), &n)
			return n, err
		}
		if waited > arrivalPatience && !names["0"] {
			return n, errNoLeader
		}
		if waited > noticePatience {
			return n, errors.New("rank 0 did not answer")
		}
		time.Sleep(pause)
	}
}

func readJSON(place string, v any) error {
	data, err := os.ReadFile(place)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// leadTeam tells the other ranks which attempt they belong to.
func (l *launch) leadTeam() {
	if l.team == nil {
		return
	}
	n := notice{Command: l.command(), Segment: l.segment}
	if l.segment > 0 {
		n.Attempt = l.start.Attempt
	}
	l.try("the other ranks are not recorded", func() error { return writeJSON(filepath.Join(l.team.dir, noticeName), n) })
}

// command is equal for ranks of one run: their command lines differ only in options such as --node-rank.
func (l *launch) command() string {
	var words []string
	for i := 0; i < len(l.Argv); i++ {
		option, _, joined := strings.Cut(l.Argv[i], "=")
		switch strings.ReplaceAll(strings.TrimLeft(option, "-"), "_", "-") {
		case "rank", "local-rank", "node-rank", "machine-rank", "global-rank", "process-id":
			if !joined {
				i++
			}
		default:
			words = append(words, l.Argv[i])
		}
	}
	return tree.Sum([]byte(strings.Join(slices.Concat(words, l.Seeds, l.Config), "\x00"))).String()
}

func (t *team) reportPlace(rank int) string { return filepath.Join(t.dir, fmt.Sprintf("end-%d", rank)) }

// report hands in this rank's end. The last rank gets the end of the whole
// run, and how many sets of accelerators it had; any other gets 0.
func (t *team) report(end *manifest.End) (int, error) {
	host, _ := os.Hostname()
	if err := writeJSON(t.reportPlace(t.rank), report{*end, host + " " + os.Getenv("CUDA_VISIBLE_DEVICES")}); err != nil {
		return 0, err
	}
	places := map[string]bool{}
	for rank := range t.ended() {
		var r report
		if err := readJSON(t.reportPlace(rank), &r); err != nil {
			return 0, err
		}
		if r.Place != "" {
			places[r.Place] = true
		}
		if end.Seconds, end.PeakMemory = max(end.Seconds, r.Seconds), max(end.PeakMemory, r.PeakMemory); end.Code == 0 {
			end.Code, end.Signal = r.Code, r.Signal
		}
	}
	return len(places), nil
}

// ended returns how many ranks have ended, or 0 if some have not. Rank 0 first
// waits to hear whether each has joined. If none appears, it was launched alone.
func (t *team) ended() int {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		names := t.names()
		var seated, decided, reported int
		for rank := range t.size {
			if names[strconv.Itoa(rank)] {
				seated++
			}
			if names[filepath.Base(t.reportPlace(rank))] {
				reported++
			} else if names[fmt.Sprintf("joined-%d", rank)] {
				decided++
			}
		}
		switch late := time.Since(began) > strayPatience; {
		case reported == t.size:
			return t.size
		case late && seated == 1:
			return 1
		case late || t.rank > 0 || reported+decided == t.size:
			return 0
		}
	}
}
