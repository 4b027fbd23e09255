package attest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func fixedKey() ssh.Signer {
	return testenv.Must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))
}

func signed(key ssh.Signer) []byte {
	return testenv.Must(Sign(tree.Sum(nil), Predicate{Confirmed: rlevel.R2, Reports: map[string]result.Rebuild{"täble <1>": result.Identical}}, key))
}

func publicLine(key ssh.Signer) string { return string(ssh.MarshalAuthorizedKey(key.PublicKey())) }

// keygenAccepts asks ssh-keygen whether a receipt is from an allowed signer.
func keygenAccepts(t *testing.T, receipt []byte, allowed string) bool {
	var f File
	if err := json.Unmarshal(receipt, &f); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testenv.Program(t, "ssh-keygen"), "-Y", "verify", "-f", "allowed", "-I", "ada", "-n", Namespace, "-s", "sig")
	cmd.Dir, cmd.Stdin = testenv.Write(t, t.TempDir(), map[string]string{"allowed": allowed, "sig": f.Signature}), strings.NewReader(f.Statement)
	return cmd.Run() == nil
}

// signerLines says, of each start of a line, whether it trusts the key, does not, or is refused.
var signerLines = map[string]string{
	"ada": "trusted", "# A comment.\n\n\tbob,ada\t": "trusted", `"ada,Ada L"`: "trusted", "*": "trusted", "!ada": "no", "#": "no",
	`ada namespaces="git,artifact-*"`: "trusted", `ada NAMESPACES="git"`: "no", `ada namespaces="*,!artifact-receip?"`: "no", `ada namespaces=""`: "no",
	`ada valid-after="20200101",valid-before="209901011200Z"`: "trusted", `ada valid-before="20200101000000"`: "no", `ada valid-after="20990101Z"`: "no",
	`ada cert-authority,namespaces="git"`: "no", "ada cert-authority": "refused", "ada namespaces=git": "refused", "ada no-pty": "refused",
	`ada valid-before="2099-01-01"`: "refused", `ada namespaces="git",namespaces="*"`: "refused", "": "refused", "ada, bob": "refused",
	"@revoked": "refused", "@cert-authority": "refused", "cert-authority": "refused", `valid-before="20200101"`: "refused", `namespaces="git,file"`: "refused",
}

func TestSigners(t *testing.T) {
	for start, want := range signerLines {
		got := "refused"
		if all, err := parseSigners("allowed", []byte("\ufeff"+strings.ReplaceAll(start+" "+publicLine(fixedKey()), "\n", "\r\n"))); err == nil {
			_, err = all.Find(fixedKey().PublicKey(), time.Now())
			got = map[bool]string{true: "trusted", false: "no"}[err == nil]
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", start, got, want)
		}
	}
}

func TestSignersAgreeWithOpenSSH(t *testing.T) {
	for start, want := range signerLines {
		if keygenAccepts(t, signed(fixedKey()), start+" "+publicLine(fixedKey())) != (want == "trusted") {
			t.Errorf("%q: ssh-keygen does not say %s", start, want)
		}
	}
}

func TestRead(t *testing.T) {
	good := signed(fixedKey())
	if r, err := Read(bytes.NewReader(bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")))); err != nil || r.ID != tree.Sum(nil) || r.Confirmed != rlevel.R2 {
		t.Fatal(r, err)
	}
	var f File
	if err := json.Unmarshal(good, &f); err != nil {
		t.Fatal(err)
	}
	resigned := func(statement, namespace string) string {
		signature := testenv.Must(sshsig.Sign(strings.NewReader(statement), fixedKey(), sshsig.HashSHA256, namespace))
		return string(testenv.Must(json.Marshal(File{f.Format, statement, string(sshsig.Armor(signature))})))
	}
	for want, text := range map[string]string{
		"changed after":    strings.Replace(string(good), "R2", "R3", 1),
		"namespace":        resigned(f.Statement, "git"),
		"statement schema": resigned(strings.Replace(f.Statement, "R2", "R5", 1), Namespace),
		"no SSH signature": strings.Replace(string(good), "BEGIN", "", 1),
		"larger":           strings.Repeat(" ", maxSize) + string(good),
		"format version 2": strings.Replace(string(good), `"format": 1`, `"format": 2`, 1),
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSignsOnlyWhatCanBeRead(t *testing.T) {
	run := result.Repeated{Outcome: result.Passed, Metrics: make([]result.RepeatedMetric, 100)}
	for n, kept := range map[int]int{3: 3, 100: 0} {
		rerun := &result.Rerun{Repeated: n, Agreed: n, Runs: slices.Repeat([]result.Repeated{run}, n)}
		p := Predicate{Confirmed: rlevel.R3, Reports: map[string]result.Rebuild{}, Execution: result.Execution{Rerun: rerun}}
		got := testenv.Must(Read(bytes.NewReader(testenv.Must(Sign(tree.Sum(nil), p, fixedKey()))))).Execution.Rerun
		if got.Agreed != n || len(got.Runs) != kept || len(rerun.Runs) != n {
			t.Errorf("of %d reruns, %d agreed and %d are listed", n, got.Agreed, len(got.Runs))
		}
	}
	p := Predicate{Confirmed: rlevel.R0, Reports: map[string]result.Rebuild{strings.Repeat("a", maxSize): result.Identical}}
	if _, err := Sign(tree.Sum(nil), p, fixedKey()); err == nil || !strings.Contains(err.Error(), "larger") {
		t.Errorf("got %v", err)
	}
}

// startAgent runs a real ssh-agent for the length of the test.
func startAgent(t *testing.T, dir string) {
	socket := filepath.Join(dir, "agent")
	agent := exec.CommandContext(t.Context(), testenv.Program(t, "ssh-agent"), "-D", "-a", socket)
	out := testenv.Must(agent.StdoutPipe())
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Wait() })
	testenv.Must(out.Read(make([]byte, 1))) // it speaks once it listens
	t.Setenv("SSH_AUTH_SOCK", socket)
}

func TestKeys(t *testing.T) {
	keygen, add := testenv.Program(t, "ssh-keygen"), testenv.Program(t, "ssh-add")
	dir := testenv.Write(t, t.TempDir(), map[string]string{"ask": "#!/bin/sh\necho \"$ANSWER\"\n"})
	if err := os.Chmod(filepath.Join(dir, "ask"), 0o700); err != nil {
		t.Fatal(err)
	}
	startAgent(t, dir)
	t.Setenv("SSH_ASKPASS", filepath.Join(dir, "ask"))
	t.Setenv("SSH_ASKPASS_REQUIRE", "force")
	try := func(name, answer, fault string) {
		t.Helper()
		t.Setenv("ANSWER", answer)
		key, err := OpenKey(t.Context(), name)
		if (err != nil) != (fault != "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%s: got %v, want %q", name, err, fault)
		} else if err == nil && (!keygenAccepts(t, signed(key), "ada "+publicLine(key)) || testenv.Must(Read(bytes.NewReader(signed(key)))).Confirmed != rlevel.R2) {
			t.Errorf("%s: the signature does not hold", name)
		}
	}
	for kind, bits := range map[string]string{"ed25519": "256", "ecdsa": "384", "rsa": "2048"} {
		name := filepath.Join(dir, kind)
		testenv.Must(exec.Command(keygen, "-q", "-t", kind, "-b", bits, "-N", "", "-f", name).Output())
		try(name, "", "")
		try(name+".pub", "", "no ssh-agent holds it")
		testenv.Must(exec.Command(keygen, "-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", name).Output())
		try(name, "barley", "passphrase is wrong")
		try(name, "open sesame", "")
		testenv.Must(exec.Command(add, name).Output())
		try(name, "barley", "")
		try(name+".pub", "", "")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(signed(fixedKey()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Read(bytes.NewReader(data)); err == nil && r.Fingerprint() == ssh.FingerprintSHA256(fixedKey().PublicKey()) && r.Confirmed != rlevel.R2 {
			t.Error("a changed statement was accepted")
		}
	})
}

func FuzzSigners(f *testing.F) {
	for start := range signerLines {
		f.Add(start + " " + publicLine(fixedKey()))
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := parseSigners("allowed", []byte(text))
		if who, err := all.Find(fixedKey().PublicKey(), time.Now()); err == nil && who == "" {
			t.Error("a key is trusted under no name")
		}
	})
}
