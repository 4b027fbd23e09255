package wrap

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestExitAsAContainersFirstProcess(t *testing.T) {
	attr := &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID}
	probe := exec.Command("true")
	if probe.SysProcAttr = attr; probe.Run() != nil {
		t.Skipf("user %d cannot make a process namespace here", os.Getuid())
	}
	j := newJob(t, `exec wrap sh -c 'kill -TERM $$'`)
	j.cmd.SysProcAttr = attr
	j.equal("the end", j.start().end(), "exit status 143")
}
