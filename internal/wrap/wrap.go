// Package wrap runs a command as if nothing stood between it and its caller,
// and copies its output to a log.
//
// [Start] launches it, [Process.Wait] says how it ended, and [Outcome.Exit]
// ends this process in the same way. The rule is that wrapping never costs a job:
//
//   - The command keeps this process's stdin, process group, controlling
//     terminal and inherited files, so Ctrl-C, Ctrl-Z and prompts need no help.
//   - Its stdout and stderr are pipes, or pseudo-terminals where ours are
//     terminals. They share one where ours do, which keeps their order.
//   - A signal sent to this process alone is passed on. One that the command got
//     too, from the terminal or a scheduler, is not passed on again.
//   - A log that fails or blocks loses output. It never holds the command up.
//   - If this process is killed, or ends while the command's background
//     children still write, they go on and their output still arrives, unlogged.
//
// Two things differ from running the command bare. Of the signals that were
// ignored at start-up, only SIGHUP, SIGINT and those of job control stay ignored,
// since Go's runtime hides the others. And a program that reads keys from its
// stderr, as some pagers do, gets none. On Windows the output always goes through pipes.
package wrap

import (
	"errors"
	"io"
	"io/fs"
	"os/exec"
	"time"
)

// A Command says what to run.
type Command struct {
	Argv []string
	Dir  string    // "" for the current folder
	Env  []string  // nil for this process's; its PATH finds Argv[0]
	Log  io.Writer // gets stdout and stderr; nil hands them to the command untouched
}

// An Outcome says how a command ended.
type Outcome struct {
	Code       int    // as a shell gives it: 128+n after signal n
	Signal     string // such as "SIGTERM", if a signal ended it
	Wall       time.Duration
	PeakMemory int64 // resident bytes of the largest process that was waited for, and on Linux at least our own at the launch; 0 on Windows
	LogErr     error // why the log is incomplete
}

// NotStarted returns the outcome that a shell gives for an error from [Start]:
// 127 if the program was not found, and else 126.
func NotStarted(err error) Outcome {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Outcome{Code: 127}
	}
	return Outcome{Code: 126}
}

var errNoCommand = errors.New("no command to run")

// lingering is how long after the command's end its children's output is still logged.
const lingering = 200 * time.Millisecond
