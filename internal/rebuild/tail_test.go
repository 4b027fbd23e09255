package rebuild

import (
	"bytes"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestCappedKeepsAllOrNothing(t *testing.T) {
	text := bytes.Repeat([]byte("0123456789"), 2<<20)
	c := &capped{room: len(text)}
	took := testenv.Allocated(func() {
		for rest, n := text, 1; len(rest) > 0; n = n*7%40_000 + 1 {
			rest = rest[testenv.Must(c.Write(rest[:min(n, len(rest))])):]
		}
	})
	if c.over() || !bytes.Equal(c.bytes(), text) || took > uint64(len(text))*5/4 {
		t.Errorf("of %d bytes it kept %d, in %d", len(text), len(c.bytes()), took)
	}
	if n, err := c.Write([]byte("x")); n != 1 || err != nil || !c.over() || len(c.bytes()) > 0 {
		t.Errorf("one byte more gave %d and %v, and left %d", n, err, len(c.bytes()))
	}
}
