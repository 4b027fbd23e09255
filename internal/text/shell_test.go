//go:build unix

package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestShellWordsComeBackFromSh(t *testing.T) {
	words := []string{"", "#x", "a b", "it's", "~", "a=~/b", "$HOME", "`id`", "*", "{a,b}", "[0]", "a\nb", "\r", `\`, "!", "é", "a;b", "--lr=1e-3"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+Shell(words...)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("sh read %q, %v; want %q", out, err, want)
	}
}

func TestShellLeavesPlainWordsBare(t *testing.T) {
	for want, words := range map[string][]string{
		"python3 train.py --lr=0.1 +model=a,b in": {"python3", "train.py", "--lr=0.1", "+model=a,b", "in"},
		"'A=1' B=2":   {"A=1", "B=2"},
		"'time' make": {"time", "make"},
	} {
		if got := Shell(words...); got != want {
			t.Errorf("Shell(%q) = %s, want %s", words, got, want)
		}
	}
}
