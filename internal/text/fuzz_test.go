package text

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
)

// FuzzDecode holds that a text is the same whether it is read whole or byte by byte, and that it can be printed safely.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"\xef\xbb\xbfa", "\xff\xfea\x00\x00\xd8", "\xfe\xff\x00", "a\xff\x1b[2J"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		whole := Decode(data)
		if streamed, err := io.ReadAll(Reader(iotest.OneByteReader(bytes.NewReader(data)))); err != nil || !bytes.Equal(whole, streamed) {
			t.Errorf("%q whole, and %q as a stream: %v", whole, streamed, err)
		}
		if shown := Printable(string(whole)); strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
			t.Errorf("%q would steer a terminal", shown)
		}
	})
}
