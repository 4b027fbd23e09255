package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock lets a command change the mode and the times of any file that its user
// owns and, before version 9, connect to any Unix socket. A filter cannot see
// paths. So where namespaces do not hide them, those calls are sent to the
// supervisor, which makes them itself if the file is one of the command's. It opens the
// file first, and judges and uses what it opened, so swapping a link meanwhile gains nothing.

// A request is the kernel's struct seccomp_notif.
type request struct {
	id      uint64
	pid, _  uint32
	call, _ uint32
	_       uint64
	args    [6]uint64
}

// A reply is the kernel's struct seccomp_notif_resp.
type reply struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

func broker(plan *plan, connections bool) error {
	var changes, connect []uint32
	if !plan.uses(layerNamespaces) {
		changes = []uint32{sysChmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT}
	}
	if connections {
		connect = []uint32{unix.SYS_CONNECT}
	}
	sent := append(among(unix.SECCOMP_RET_USER_NOTIF, append(changes, connect...)...), threadNames(plan)...)
	if sent == nil {
		return nil
	}
	listener, err := install(sent, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	if errors.Is(err, unix.EBUSY) { // a container runtime holds the one listener that there can be
		noUnix := among(refuse, connect...)
		if connections && plan.Network {
			noUnix = byArgument(unix.SYS_SOCKET, 0, ^uint32(0), among(refuse, unix.AF_UNIX), permit)
		}
		_, err = install(append(among(ignore, changes...), noUnix...), 0)
	} else if err == nil {
		go serve(listener, plan)
	}
	return err
}

// canTakeDescriptors reports whether the supervisor will be able to use the command's
// sockets. Docker's own filter forbids that, and so do Yama's strict settings.
func canTakeDescriptors() bool {
	fd, err := (&request{pid: uint32(os.Getpid())}).descriptor(2)
	if err != nil {
		return false
	}
	unix.Close(fd)
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return !bytes.ContainsAny(scope, "23")
}

func serve(listener int, plan *plan) {
	writable := plan.View.Write
	if plan.uses(layerNamespaces) {
		writable = slices.Concat(writable, privateFolders)
	}
	for {
		var r request
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&r)))
		switch {
		case errno == unix.EINTR || errno == unix.ENOENT: // the caller has gone
		case errno != 0:
			unix.Close(listener) // the calls fail from now on
			return
		case r.call == unix.SYS_CONNECT: // it may have to wait
			go func() { r.answer(listener, outcome(r.connect(writable))) }()
		case r.call == unix.SYS_OPENAT:
			r.answer(listener, r.open(listener))
		default:
			r.answer(listener, outcome(r.change(writable)))
		}
	}
}

func outcome(err error) reply {
	if err == nil {
		return reply{}
	}
	errno, _ := errors.AsType[unix.Errno](err)
	return reply{errno: -int32(cmp.Or(errno, unix.EPERM))}
}

func (r *request) answer(listener int, answer reply) {
	answer.id = r.id
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
}

// ifOwn calls f with a name for the file at path, if that is one of the command's.
func ifOwn(writable []string, path string, flags int, f func(opened string) error) error {
	fd, err := unix.Open(path, flags|unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	opened := fmt.Sprint("/proc/self/fd/", fd)
	if real, _ := os.Readlink(opened); !under(writable, real) {
		return unix.EPERM
	}
	return f(opened)
}

// connect connects the caller's socket to a Unix socket that has a path, or to an
// Internet address, if the filter let it make a socket for that.
func (r *request) connect(writable []string) error {
	const pathStart = 2 // after the address family
	address := r.read(r.args[1], make([]byte, min(r.args[2], unix.SizeofSockaddrUnix)))
	if len(address) <= pathStart {
		return unix.EINVAL
	}
	socket, err := r.descriptor(int32(r.args[0]))
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_UNIX:
	case unix.AF_INET, unix.AF_INET6, unix.AF_UNSPEC:
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
			return errno
		}
		return nil
	default: // netlink would take the supervisor's privileges for the caller's
		return unix.EPERM
	}
	name, _, _ := bytes.Cut(address[pathStart:], []byte{0})
	if len(name) == 0 {
		return unix.EPERM
	}
	return ifOwn(writable, r.path(unix.AT_FDCWD, string(name)), 0, func(opened string) error {
		return unix.Connect(socket, &unix.SockaddrUnix{Name: opened})
	})
}

// change sets a file's mode or times.
func (r *request) change(writable []string) error {
	dir, address, value, flags := int32(r.args[0]), r.args[1], r.args[2], 0
	switch r.call {
	case sysChmod:
		dir, address, value = unix.AT_FDCWD, r.args[0], r.args[1]
	case unix.SYS_FCHMOD:
		address, value = 0, r.args[1]
	case unix.SYS_UTIMENSAT:
		if address != 0 && r.args[3]&unix.AT_SYMLINK_NOFOLLOW != 0 {
			flags = unix.O_NOFOLLOW
		}
	}
	var name string
	if address != 0 {
		if name = r.name(address); name == "" {
			return unix.ENOENT
		}
	}
	return ifOwn(writable, r.path(dir, name), flags, func(opened string) error {
		if r.call == unix.SYS_UTIMENSAT {
			return r.setTimes(opened, value)
		}
		return unix.Chmod(opened, uint32(value)&^(unix.S_ISUID|unix.S_ISGID))
	})
}

func (r *request) setTimes(opened string, address uint64) error {
	if address == 0 {
		return unix.UtimesNanoAt(unix.AT_FDCWD, opened, nil, 0)
	}
	var times [2]unix.Timespec
	if buffer := unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times)); len(r.read(address, buffer)) < len(buffer) {
		return unix.EFAULT
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, opened, times[:], 0)
}

// path spells, for the supervisor, the file that the caller means by a descriptor
// and a name, which may be empty.
func (r *request) path(dir int32, name string) string {
	proc := fmt.Sprintf("/proc/%d/", r.pid)
	base := fmt.Sprint(proc, "fd/", dir)
	if dir == unix.AT_FDCWD {
		base = proc + "cwd"
	}
	switch rest, self := strings.CutPrefix(name, "/proc/self/"); {
	case self:
		return proc + rest
	case name == "":
		return base
	case name[0] == '/':
		return name
	}
	return base + "/" + name
}

// descriptor returns a copy of one of the caller's.
func (r *request) descriptor(fd int32) (int, error) {
	var pid int // r.pid is that of a thread
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.pid))
	_, rest, _ := strings.Cut(string(status), "\nTgid:")
	_, _ = fmt.Sscan(rest, &pid)
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, int(fd), 0)
}

// name returns the caller's path at an address, or "" if there is none.
func (r *request) name(address uint64) string {
	if name, _, whole := bytes.Cut(r.read(address, make([]byte, unix.PathMax)), []byte{0}); whole {
		return string(name)
	}
	return ""
}

// read returns as much of the caller's memory at an address as is there and fits.
func (r *request) read(address uint64, buffer []byte) []byte {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.pid))
	if err != nil {
		return nil
	}
	defer memory.Close()
	n, _ := memory.ReadAt(buffer, int64(address))
	return buffer[:n]
}
