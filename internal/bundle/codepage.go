package bundle

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/unicode/norm"
)

// localSpellings returns what a name is read as, in NFC, once Windows Explorer
// has zipped it: in the code page of that machine, which the ZIP does not name.
func localSpellings(name string) (spellings []string) {
	if !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return nil
	}
	for _, page := range []encoding.Encoding{
		charmap.CodePage850, charmap.CodePage852, charmap.CodePage862, charmap.CodePage866, charmap.Windows874, charmap.Windows1258,
		japanese.ShiftJIS, korean.EUCKR, simplifiedchinese.GBK, traditionalchinese.Big5,
	} {
		raw, err := page.NewEncoder().String(name)
		if h := (header{rawName: []byte(raw)}); err == nil && h.decodeName(nil) == nil {
			spellings = append(spellings, norm.NFC.String(h.name))
		}
	}
	return spellings
}
