package sandbox

import (
	"fmt"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock's interface that first control each thing.
const (
	abiRefer      = 2
	abiTruncate   = 3
	abiIoctl      = 5
	abiScopes     = 6
	abiUnixSocket = 9
)

const (
	accessRead   = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	accessDevice = accessRead | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	accessFile   = accessDevice&^ll.AccessFSReadDir | ll.AccessFSResolveUnix
	accessWrite  = ^uint64(ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	// Enough to make and use shared memory, but not to list other programs'.
	accessShared = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSMakeReg | ll.AccessFSRemoveFile
)

// restrictFiles confines this thread to the view, and returns Landlock's version.
func restrictFiles(plan *plan) (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0, fmt.Errorf("this kernel does not offer it: %w", err)
	}
	if plan.LandlockCeiling > 0 {
		abi = min(abi, plan.LandlockCeiling)
	}
	attr := ll.RulesetAttr{HandledAccessFS: handledAccess(abi)}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	ruleset, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return 0, fmt.Errorf("making Landlock rules: %w", err)
	}
	defer unix.Close(ruleset)
	for _, rule := range fileRules(plan) {
		for _, path := range rule.paths {
			if err := allow(ruleset, path, rule.access&attr.HandledAccessFS); err != nil {
				return 0, fmt.Errorf("granting %s: %w", path, err)
			}
		}
	}
	return abi, ll.LandlockRestrictSelf(ruleset, 0)
}

func handledAccess(abi int) uint64 {
	access := uint64(ll.AccessFSRefer - 1)
	for since, right := range map[int]uint64{
		abiRefer: ll.AccessFSRefer, abiTruncate: ll.AccessFSTruncate,
		abiIoctl: ll.AccessFSIoctlDev, abiUnixSocket: ll.AccessFSResolveUnix,
	} {
		if abi >= since {
			access |= right
		}
	}
	return access
}

type fileRule struct {
	access uint64
	paths  []string
}

func fileRules(plan *plan) []fileRule {
	rules := []fileRule{{accessRead, plan.View.Read}, {accessWrite, plan.View.Write}, {accessDevice, devices(plan)}}
	if plan.uses(layerNamespaces) {
		return append(rules, fileRule{accessWrite, privateFolders}, fileRule{accessDevice, []string{"/proc"}},
			fileRule{ll.AccessFSReadDir, []string{"/"}})
	}
	// This /proc shows everyone's processes, so only its machine-wide files are granted.
	facts := matching("/proc", "cpuinfo meminfo stat loadavg uptime version filesystems devices modules sys/vm "+
		"sys/kernel/osrelease sys/kernel/pid_max sys/crypto")
	if plan.GPU { // CUDA reads /proc/self, which is another folder for each process
		facts = []string{"/proc"}
	}
	return append(rules, fileRule{accessRead, facts}, fileRule{accessShared, []string{"/dev/shm"}})
}

func allow(ruleset int, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // What has gone, or needs a privilege, stays out of reach.
	}
	defer unix.Close(fd)
	if !isDir(path) {
		access &= accessFile
	}
	return ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0)
}
