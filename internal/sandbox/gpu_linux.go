package sandbox

import (
	"os"
	"path"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CUDA names its threads by writing to /proc/self/task/N/comm, and does not start if
// it cannot. No rule can grant those files alone, and with all of /proc a command
// could tamper with other processes or, as root, with the kernel. So the supervisor
// sees each opening that would empty a file, and gives /dev/null for a thread's name.

// threadNames sends those openings to the supervisor, where that is needed.
func threadNames(plan *plan) filter {
	if !plan.GPU || plan.uses(layerNamespaces) && plan.writable("/proc") {
		return nil
	}
	return byArgument(unix.SYS_OPENAT, 2, unix.O_TRUNC, among(unix.SECCOMP_RET_USER_NOTIF, unix.O_TRUNC), permit)
}

// open answers one. Any other file is left to the kernel, and so to the other layers.
func (r *request) open(listener int) reply {
	unchanged := reply{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if isName, _ := path.Match("/proc/self/task/*/comm", r.name(r.args[1])); !isName {
		return unchanged
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return unchanged
	}
	defer null.Close()
	gift := struct { // the kernel's struct seccomp_notif_addfd
		id                 uint64
		_, from, _, toFlag uint32
	}{id: r.id, from: uint32(null.Fd()), toFlag: unix.O_CLOEXEC}
	fd, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&gift)))
	if errno != 0 {
		return unchanged
	}
	return reply{value: int64(fd)}
}
