package text

import (
	"bufio"
	"strings"
	"testing"
)

func FuzzWithLF(f *testing.F) {
	for _, s := range []string{"", "a\nb\r", "123456789012345\r\nb", strings.Repeat("\r", 40) + "\n\r\n"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		var got []byte
		err := WithLF(bufio.NewReaderSize(strings.NewReader(s), 16), func(part []byte) { got = append(got, part...) })
		if want := strings.ReplaceAll(s, "\r\n", "\n"); err != nil || string(got) != want {
			t.Errorf("%q gives %q, %v", s, got, err)
		}
	})
}
