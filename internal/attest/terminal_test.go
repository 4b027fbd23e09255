//go:build unix

package attest

import (
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/artifact/artifact/internal/testenv"
)

func TestPassphraseAtTerminal(t *testing.T) {
	t.Setenv("SSH_ASKPASS", "")
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = terminal
	testenv.Must(keyboard.WriteString("open sesame\n"))
	if got, err := askPassphrase(t.Context(), ""); err != nil || string(got) != "open sesame" {
		t.Errorf("got %q, %v", got, err)
	}
	terminal.Close()
	if _, err := askPassphrase(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "no terminal") {
		t.Errorf("got %v", err)
	}
}
