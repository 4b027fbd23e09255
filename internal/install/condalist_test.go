package install

import (
	"strings"
	"testing"
)

// FuzzCondaList holds that pip's part of a list gives pip no option, and that none of it is left for conda.
func FuzzCondaList(f *testing.F) {
	f.Add("python=3.12.4=h0_0\r\nsix=1.16.0=pypi_0\r\n--index-url=x=pypi_0\n")
	f.Fuzz(func(t *testing.T, list string) {
		conda, pip := splitCondaList(list)
		if strings.Contains(conda+"\n", "=pypi_0\n") {
			t.Errorf("conda is given %q", conda)
		}
		for _, line := range strings.FieldsFunc(pip, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if strings.HasPrefix(strings.TrimSpace(line), "-") {
				t.Errorf("pip is given %q", line)
			}
		}
	})
}
