package redact

import "testing"

// FuzzFont reaches the readers of a PDF's strings and character maps, which a fuzzed document seldom does.
func FuzzFont(f *testing.F) {
	f.Add([]byte("1 beginbfchar <01> <0077> endbfchar 2 beginbfrange <02> <09> <0061> <0a> <0b> [<0062> <0063>] endbfrange"), []byte(`[(a\051\1(b)) <0102>] TJ`))
	f.Fuzz(func(t *testing.T, cmap, content []byte) {
		font := readFont(cmap)
		for _, s := range pdfStrings(content) {
			if out := font.decode(nil, s); len(s) > len(content) || len(out) > 4*(len(s)+1)*(len(cmap)+1) {
				t.Errorf("a string of %d bytes gave %d", len(s), len(out))
			}
		}
	})
}
