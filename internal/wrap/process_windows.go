package wrap

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"time"
)

// A Process is a running command.
type Process struct {
	cmd        *exec.Cmd
	started    time.Time
	log        *logQueue
	interrupts chan os.Signal
}

// Start launches a command. [NotStarted] gives the exit code for its errors.
func Start(c Command) (*Process, error) {
	if len(c.Argv) == 0 {
		return nil, errNoCommand
	}
	p := &Process{cmd: exec.Command(c.Argv[0], c.Argv[1:]...), started: time.Now(), interrupts: make(chan os.Signal, 1)}
	p.cmd.Dir, p.cmd.Env, p.cmd.WaitDelay = c.Dir, c.Env, lingering
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if c.Log != nil {
		p.log = newLogQueue(c.Log)
		p.cmd.Stdout, p.cmd.Stderr = io.MultiWriter(p.log, os.Stdout), io.MultiWriter(p.log, os.Stderr)
	}
	// The console gives Ctrl-C to the command as well.
	signal.Notify(p.interrupts, os.Interrupt)
	if err := p.cmd.Start(); err != nil {
		return nil, errors.Join(err, p.release())
	}
	return p, nil
}

// Wait waits for the command to end and for its output to be written. Call it once.
func (p *Process) Wait() Outcome {
	_ = p.cmd.Wait()
	o := Outcome{Code: 1, Wall: time.Since(p.started)}
	if state := p.cmd.ProcessState; state != nil {
		o.Code = state.ExitCode()
	}
	o.LogErr = p.release()
	return o
}

func (p *Process) release() error {
	signal.Stop(p.interrupts)
	if p.log == nil {
		return nil
	}
	return p.log.close(logPatience)
}

// Exit ends this process with the command's exit code.
func (o Outcome) Exit() { os.Exit(o.Code) }
