//go:build linux || darwin

package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// shell runs the helper processes, and scripts that have no #! line.
const shell = "/bin/sh"

// A Process is a running command.
type Process struct {
	child   *os.Process
	started time.Time
	log     *logQueue
	streams []*stream
	signals *forwarder
}

// Start launches a command. [NotStarted] gives the exit code for its errors.
//
// From now until Wait returns, signals belong to the command: the caller must
// not act on them.
func Start(c Command) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errNoCommand
	}
	if c.Env == nil {
		c.Env = os.Environ()
	}
	c.Env = (&exec.Cmd{Env: c.Env}).Environ() // the last value of a variable wins
	program, err := lookPath(c)
	if err != nil {
		return nil, err
	}
	p := &Process{}
	files := inheritedFiles()
	p.signals = newForwarder(c.Argv)
	if c.Log != nil {
		p.log = newLogQueue(c.Log)
		p.intercept(files)
	}
	p.started = time.Now()
	p.child, err = spawn(program, c, files)
	for _, s := range p.streams {
		s.start(p.log)
	}
	if err != nil {
		_ = p.release()
		return nil, err
	}
	p.signals.start(p.child, p.streams)
	return p, nil
}

// intercept puts streams in place of stdout and stderr. If it cannot, the
// command runs all the same.
func (p *Process) intercept(files []uintptr) {
	groups := [][]int{{1}, {2}}
	var out, errOut unix.Stat_t
	if unix.Fstat(1, &out) == nil && unix.Fstat(2, &errOut) == nil && out.Dev == errOut.Dev && out.Ino == errOut.Ino {
		groups = [][]int{{1, 2}}
	}
	for _, group := range groups {
		s, err := newStream(group[0])
		if err != nil {
			_ = p.log.fail(fmt.Errorf("the output could not be copied: %w", err))
			continue
		}
		p.streams = append(p.streams, s)
		for _, fd := range group {
			files[fd] = s.childEnd.Fd()
		}
	}
}

// lookPath finds the program as a shell would in the command's folder and environment.
func lookPath(c Command) (string, error) {
	name, search := c.Argv[0], "/usr/local/bin:/usr/bin:/bin"
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, v := range c.Env {
		if value, ok := strings.CutPrefix(v, "PATH="); ok {
			search = value
		}
	}
	cause := exec.ErrNotFound
	for dir := range strings.SplitSeq(search, ":") {
		program := cmp.Or(dir, ".") + "/" + name
		onDisk := program
		if !filepath.IsAbs(program) {
			onDisk = filepath.Join(c.Dir, program)
		}
		if info, err := os.Stat(onDisk); err == nil && !info.IsDir() {
			if cause = unix.Access(onDisk, unix.X_OK); cause == nil {
				return program, nil
			}
		}
	}
	return "", fmt.Errorf("cannot run %q: %w", name, cause)
}

// inheritedFiles returns the command's file table: each descriptor that this
// process was given keeps its number.
func inheritedFiles() []uintptr {
	const closed = ^uintptr(0)
	files := []uintptr{0, 1, 2}
	entries, _ := os.ReadDir("/dev/fd")
	for _, e := range entries {
		fd, _ := strconv.Atoi(e.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			for len(files) <= fd {
				files = append(files, closed)
			}
			files[fd] = uintptr(fd)
		}
	}
	return files
}

func spawn(program string, c Command, files []uintptr) (*os.Process, error) {
	attr := &syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Files: files}
	pid, err := syscall.ForkExec(program, c.Argv, attr)
	if errors.Is(err, syscall.ENOEXEC) && isText(c.Dir, program) {
		pid, err = syscall.ForkExec(shell, append([]string{"sh", program}, c.Argv[1:]...), attr)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run %q: %w", c.Argv[0], err)
	}
	return os.FindProcess(pid)
}

// isText tells a script with no #! line from a program for another machine.
func isText(dir, program string) bool {
	if !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	f, err := os.Open(program)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, 80)
	n, _ := f.Read(head)
	return !strings.Contains(string(head[:n]), "\x00")
}

// Wait waits for the command to end and for its output to be written. Call it once.
func (p *Process) Wait() Outcome {
	state, err := p.child.Wait()
	o := Outcome{Code: 1, Wall: time.Since(p.started)}
	if err == nil {
		o.Code = state.ExitCode()
		o.PeakMemory = state.SysUsage().(*syscall.Rusage).Maxrss * maxrssUnit
		if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
			o.Code = 128 + int(status.Signal())
			o.Signal = cmp.Or(unix.SignalName(status.Signal()), "SIG"+strconv.Itoa(int(status.Signal())))
		}
	}
	o.LogErr = errors.Join(err, p.release())
	return o
}

func (p *Process) release() error {
	// With the command gone, a signal must be able to end a wait for a blocked stdout.
	p.signals.stop()
	for _, s := range p.streams {
		s.commandEnded()
	}
	for _, s := range p.streams {
		<-s.done
	}
	if p.log == nil {
		return nil
	}
	return p.log.close(logPatience)
}

// Exit ends this process as the command ended. After SIGHUP, SIGINT, SIGTERM and
// SIGKILL it dies of the same signal, so that Ctrl-C also stops a shell's loop.
// After any other it exits with 128+n, and leaves no core dump of its own. So it does
// as a container's first process, which cannot die of its own signal.
func (o Outcome) Exit() {
	switch sig := unix.SignalNum(o.Signal); sig {
	case unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGKILL:
		signal.Reset(sig)
		if os.Getpid() != 1 && !signal.Ignored(sig) && unix.Kill(os.Getpid(), sig) == nil {
			time.Sleep(time.Second) // another thread may take the signal
		}
	}
	os.Exit(o.Code)
}
