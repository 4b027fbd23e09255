package sandbox

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// What the filter answers.
const (
	permit  = unix.SECCOMP_RET_ALLOW
	refuse  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS) // programs then take an older way
	ignore  = unix.SECCOMP_RET_ERRNO                       // succeeds and does nothing
)

type filter []unix.SockFilter

// restrictCalls closes, for this thread, what the other layers leave open.
func restrictCalls(plan *plan, abi int, canConnect bool) error {
	hidden := hostSocketsHidden(plan, abi)
	brokered := !hidden && (!plan.Network || canConnect)
	f := slices.Concat(alwaysClosed(), sockets(plan, hidden, brokered))
	if !plan.uses(layerNamespaces) {
		f = append(f, sharedHost(abi)...)
	}
	if _, err := install(f, 0); err != nil {
		return err
	}
	return broker(plan, brokered)
}

// install adds a filter to this thread. What it does not answer is permitted.
func install(f filter, flags uintptr) (listener int, err error) {
	f = slices.Concat(nativeOnly(), f, filter{answer(permit)})
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, fmt.Errorf("installing the system call filter: %w", errno)
	}
	return int(fd), nil
}

// nativeOnly turns away 32-bit and x32 calls, which are numbered differently,
// and leaves the call's number loaded.
func nativeOnly() filter {
	const number, arch, x32 = 0, 4, 0x40000000
	return filter{
		load(arch), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: auditArch, Jt: 1}, answer(unknown),
		load(number), {Code: unix.BPF_JMP | unix.BPF_JGE, K: x32, Jf: 1}, answer(unknown),
	}
}

func alwaysClosed() filter {
	const setFileAttributes = 0x401c5820 // FS_IOC_FSSETXATTR
	return slices.Concat(
		among(unknown, unix.SYS_IO_URING_SETUP), // it opens sockets behind the filter's back
		among(refuse, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD,
			unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
			unix.SYS_USERFAULTFD, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_SYSLOG),
		byArgument(unix.SYS_IOCTL, 1, ^uint32(0), among(refuse, unix.TIOCSTI, unix.TIOCLINUX, unix.FS_IOC_SETFLAGS, setFileAttributes), permit))
}

// hostSocketsHidden reports whether the other layers keep the host's Unix sockets,
// named by a path or abstractly, out of reach.
func hostSocketsHidden(plan *plan, abi int) bool {
	ns := plan.uses(layerNamespaces)
	return (ns || abi >= abiUnixSocket) && (ns && !plan.Network || abi >= abiScopes)
}

// sockets decides which kinds the command may make. Process pools and CUDA need Unix
// ones, which it gets if the host's are hidden, or the supervisor makes its connections.
func sockets(plan *plan, hidden, brokered bool) filter {
	var families []uint32
	if plan.Network || plan.Loopback {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	}
	if hidden {
		return byArgument(unix.SYS_SOCKET, 0, ^uint32(0), among(permit, append(families, unix.AF_UNIX)...), refuse)
	}
	// A datagram socket, even one of a pair, can send to any address without connecting.
	const typeMask = 0xf
	connected := among(permit, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)
	cases := among(permit, families...)
	if brokered {
		cases = slices.Concat(cases, filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.AF_UNIX, Jt: 1}, answer(refuse)}, argument(1, typeMask), connected)
	}
	return append(byArgument(unix.SYS_SOCKETPAIR, 1, typeMask, connected, refuse), byArgument(unix.SYS_SOCKET, 0, ^uint32(0), cases, refuse)...)
}

// sharedHost closes what Landlock does not see and only namespaces would hide.
func sharedHost(abi int) filter {
	const setxattrat, removexattrat, fileSetattr = 463, 466, 469
	f := slices.Concat(
		among(unknown, unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV,
			unix.SYS_MSGCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			setxattrat, removexattrat, fileSetattr, unix.SYS_FCHMODAT2),
		among(ignore, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR),
		byArgument(unix.SYS_PRLIMIT64, 0, ^uint32(0), among(permit, 0), refuse), // its own limits only
		legacyCalls(abi))
	if abi < abiTruncate {
		f = slices.Concat(f, among(refuse, unix.SYS_TRUNCATE), among(unknown, unix.SYS_OPENAT2), noTruncatingRead(unix.SYS_OPENAT, 2))
	}
	return f
}

// noTruncatingRead refuses to empty a file by opening it for reading.
func noTruncatingRead(call, flags uint32) filter {
	return byArgument(call, flags, unix.O_ACCMODE|unix.O_TRUNC, among(refuse, unix.O_TRUNC, unix.O_ACCMODE|unix.O_TRUNC), permit)
}

// among answers with action if the loaded word is one of the values.
func among(action uint32, values ...uint32) filter {
	var f filter
	for _, value := range values {
		f = append(f, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: 1}, answer(action))
	}
	return f
}

// byArgument decides one call by the masked low word of an argument.
func byArgument(call, index, mask uint32, cases filter, otherwise uint32) filter {
	body := slices.Concat(argument(index, mask), cases, filter{answer(otherwise)})
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: uint8(len(body))}}, body...)
}

func argument(index, mask uint32) filter {
	const first = 16
	return filter{load(first + 8*index), {Code: unix.BPF_ALU | unix.BPF_AND, K: mask}}
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func answer(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }
