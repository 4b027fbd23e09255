package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// prepare says how to start the supervisor.
func prepare(cmd *exec.Cmd, plan *plan) error {
	cmd.Path = "/proc/self/exe"
	if !plan.uses(layerNamespaces) {
		return nil
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	if !plan.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	return nil
}

// start confines one thread of the supervisor and starts the command from it.
// That saves starting a third process, and leaves the supervisor itself out of
// the command's reach.
func start(plan *plan) (pid int, err error) {
	err = errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	if err == nil && plan.uses(layerNamespaces) {
		err = enterNamespaces(plan)
	}
	if err != nil {
		return 0, err
	}
	onDoomedThread(func() {
		if err = confineThread(plan); err == nil {
			pid, err = spawn(plan, "/bin/sh", "-c", "--", plan.Script)
		}
	})
	return pid, err
}

// onDoomedThread runs f on a thread that ends with it. It is never the main
// thread, which cannot end, and by which the kernel judges signals to us.
func onDoomedThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		onDoomedThread(f)
		runtime.UnlockOSThread()
	}()
	<-done
}

func confineThread(plan *plan) error {
	if len(plan.Layers) == 0 {
		return nil
	}
	// With no new privileges, not even root gets its capabilities back at exec.
	var none [2]unix.CapUserData
	err := errors.Join(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
	if err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	abi, canConnect := 0, canTakeDescriptors()
	if plan.uses(layerLandlock) {
		if abi, err = restrictFiles(plan); err != nil {
			return err
		}
	}
	if plan.uses(layerSeccomp) {
		return restrictCalls(plan, abi, canConnect)
	}
	return nil
}

// killAll ends every descendant. Orphans become our children, so killing our
// children until none is left reaches them all.
func killAll(plan *plan, _ int) {
	if plan.uses(layerNamespaces) {
		return // we are process 1, and the kernel does it as we exit
	}
	for {
		got, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if got <= 0 {
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren() {
	entries, _ := os.ReadDir("/proc")
	self := strconv.Itoa(os.Getpid())
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		data, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		stat := string(data) // PID (NAME) STATE PARENT …
		if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && fields[1] == self {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // its group too, if it leads one
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// devices lists the device files that the command may read and write.
func devices(plan *plan) []string {
	names := "null zero full random urandom"
	if plan.GPU {
		names += " nvidia* kfd dri/renderD* dxg"
	}
	return matching("/dev", names)
}
