package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/artifact/artifact/internal/text"
)

// attempts returns a script that prints the names of the statements that succeed.
func attempts(statements ...string) string {
	// A shim would take longer than the attempts.
	return "PATH=/usr/bin:$PATH python3 -S -c " + text.Shell(`
import os, sys
from socket import *
for statement in sys.argv[1:]:
    name, code = statement.split(": ", 1)
    try:
        exec(code)
        print(name, end=" ")
    except OSError as error:
        print(name, error, file=sys.stderr)
`) + " " + text.Shell(statements...)
}

func listen(t *testing.T, network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener.Addr()
}

func TestSockets(t *testing.T) {
	dir := t.TempDir()
	abstract := fmt.Sprint("artifact-test-", os.Getpid())
	listen(t, "unix", "@"+abstract)
	listen(t, "unix", dir+"/stream")
	datagrams, err := net.ListenPacket("unixgram", dir+"/datagram")
	if err != nil {
		t.Fatal(err)
	}
	defer datagrams.Close()
	script := attempts(
		fmt.Sprintf("tcp: socket().connect(('127.0.0.1', %d))", listen(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port),
		fmt.Sprintf("path: socket(AF_UNIX).connect(%q)", dir+"/stream"),
		fmt.Sprintf("datagram: socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', %q)", dir+"/datagram"),
		fmt.Sprintf(`abstract: socket(AF_UNIX).connect("\0%s")`, abstract),
		"own: s = create_server(('127.0.0.1', 0)); socket().connect(s.getsockname())",
		fmt.Sprintf("linked: os.symlink(%q, 'l'); socket(AF_UNIX).connect('l')", dir+"/stream"),
		"pair: socketpair()")
	expect(t, sh(t, Policy{Off: true}, script), "tcp path datagram abstract own linked pair ")
	eachSetup(t, func(t *testing.T) {
		expect(t, sh(t, Policy{}, script), "pair ")
		pool := attempts("pool: s = socket(AF_UNIX); s.bind('s'); s.listen(); socket(AF_UNIX).connect('s'); s.accept()")
		expect(t, sh(t, Policy{}, pool), "pool ")
		if canTakeDescriptors() {
			expect(t, sh(t, Policy{Network: true}, pool), "pool ")
		}
		if Probe().has(layerNamespaces) {
			expect(t, sh(t, Policy{Loopback: true}, script), "own pair ")
		}
		if Probe().has(layerSeccomp) { // else the host's abstract sockets may come with its network
			expect(t, sh(t, Policy{Network: true}, script), "tcp own pair ")
		}
	})
}

func TestOtherProcessesTerminalsAndDescriptors(t *testing.T) {
	other := exec.Command("sleep", "100")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = other.Process.Kill(); _ = other.Wait() }()
	master, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer terminal.Close()
	data := labelled(t, "file")
	leaked, err := syscall.Open(data+"/file", syscall.O_RDONLY, 0) // as a shell might leave one open
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(leaked)
	script := attempts(
		fmt.Sprintf("cmdline: open('/proc/%d/cmdline').read()", other.Process.Pid),
		fmt.Sprintf("terminal: os.open(%q, os.O_RDWR | os.O_NOCTTY)", terminal.Name()),
		fmt.Sprintf("truncate: os.open(%q, os.O_RDONLY | os.O_TRUNC)", data+"/file"),
		fmt.Sprintf("descriptor: os.fstat(%d)", leaked),
		"tty: os.ttyname(2)", "controlling: open('/dev/tty')", "cpus: open('/proc/cpuinfo')")
	run := func(t *testing.T, p Policy) string {
		var out strings.Builder
		if _, err := Run(t.Context(), p, Command{Script: script, Root: t.TempDir(), Stdout: &out, Stderr: terminal}); err != nil {
			t.Fatal(err)
		}
		_, _ = master.Read(make([]byte, 4096))
		return out.String()
	}
	expect(t, run(t, Policy{Off: true}), "cmdline terminal truncate cpus ")
	eachSetup(t, func(t *testing.T) { expect(t, run(t, Policy{Read: []string{data}}), "cpus ") })
}

func TestCUDACanNameItsThreadsAndGainsNothingElse(t *testing.T) {
	data := labelled(t, "file")
	script := attempts(
		"name: open(f'/proc/self/task/{os.getpid()}/comm', 'w').write('cuda')",
		"own: open('f', 'w').write('x'); assert open('f').read() == 'x'",
		fmt.Sprintf("data: open(%q, 'w')", data+"/file"),
		fmt.Sprintf("environ: open('/proc/%d/environ').read()", os.Getpid()),
		"kernel: open('/proc/sys/kernel/hostname', 'w')")
	eachSetup(t, func(t *testing.T) {
		if Probe().has(layerSeccomp) {
			expect(t, sh(t, Policy{GPU: true, Read: []string{data}}, script), "name own ")
		}
	})
}

func TestNoCapabilities(t *testing.T) {
	needSandbox(t)
	if !Probe().has(layerNamespaces) {
		t.Skip("the command cannot read its own status: ", Probe().Why)
	}
	expect(t, sh(t, Policy{}, "grep -E 'CapPrm|NoNewPrivs' /proc/self/status; test -w /proc/sys/kernel/hostname && echo writable"),
		"CapPrm:\t0000000000000000\nNoNewPrivs:\t1\n")
}

// Root runs the tests again as a user who owns nothing. Anyone else is one already.
func TestAsAPlainUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("not root")
	}
	const nobody = 65534
	dir, err := os.MkdirTemp("", "plain")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, _ := os.ReadFile("/proc/self/exe")
	if err := os.WriteFile(filepath.Join(dir, "test"), self, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Chown(dir, nobody, nobody); err != nil {
		t.Skipf("cannot become another user: %v", err)
	}
	cmd := exec.Command(filepath.Join(dir, "test"), "-test.v", "-test.skip=Plain|Scientific|Virtual")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	} else if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("a plain user has fewer layers here:\n%s", out)
	}
}
