package compare

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Limits on the search for sameness. A figure past them counts as regenerated.
const (
	maxFigure = 64 << 20
	maxPixels = 40_000_000
)

// A figure is one image format.
type figure struct {
	name string
	// is reports whether data is a whole file of this format.
	is func(data []byte) bool
	// same reports whether two such files differ only in timestamps and ids.
	same func(a, b []byte) bool
}

// IsFigure reports whether a file is an image, by its name.
func IsFigure(name string) bool {
	_, ok := figureKind(name)
	return ok
}

func figureKind(name string) (figure, bool) {
	switch strings.ToLower(path.Ext(name)) {
	case ".png":
		return figure{"PNG", framed("\x89PNG\r\n\x1a\n", "IEND"), samePNG}, true
	case ".svg":
		return figure{"SVG", isSVG, sameAfter(bareSVG)}, true
	case ".pdf":
		return figure{"PDF", framed("%PDF-", "%%EOF"), sameAfter(barePDF)}, true
	case ".jpg", ".jpeg":
		return figure{"JPEG", framed("\xff\xd8\xff", "\xff\xd9"), sameAfter(bareJPEG)}, true
	case ".eps", ".ps":
		return figure{"PostScript", starts("%!", "\xc5\xd0\xd3\xc6"), sameAfter(withoutLines("%%Creat", "%%Title", "%%For"))}, true
	case ".pgf":
		return figure{"PGF", framed("", `\end{pgfpicture}`), sameAfter(withoutLines("%"))}, true
	case ".gif":
		return figure{"GIF", starts("GIF8"), bytes.Equal}, true
	case ".tif", ".tiff":
		return figure{"TIFF", starts("II*\x00", "MM\x00*", "II+\x00", "MM\x00+"), bytes.Equal}, true
	case ".webp":
		return figure{"WebP", starts("RIFF"), bytes.Equal}, true
	case ".bmp":
		return figure{"BMP", starts("BM"), bytes.Equal}, true
	}
	return figure{}, false
}

func (f figure) compare(packed, rebuilt []byte) Result {
	if !f.is(packed) || !f.is(rebuilt) {
		return wholeFile(f.describe(packed), f.describe(rebuilt))
	}
	if max(len(packed), len(rebuilt)) <= maxFigure && f.same(packed, rebuilt) {
		return Result{Verdict: Equivalent}
	}
	return Result{Verdict: Regenerated}
}

func (f figure) describe(data []byte) string {
	if f.is(data) {
		return f.name
	}
	return fmt.Sprintf("something other than a whole %s file (%d bytes)", f.name, len(data))
}

func starts(marks ...string) func([]byte) bool {
	return func(data []byte) bool {
		return slices.ContainsFunc(marks, func(m string) bool { return bytes.HasPrefix(data, []byte(m)) })
	}
}

func framed(start, end string) func([]byte) bool {
	return func(data []byte) bool {
		return bytes.HasPrefix(data, []byte(start)) && bytes.Contains(data[max(0, len(data)-1024):], []byte(end))
	}
}

// sameAfter compares what bare leaves. It returns nil for what it cannot read.
func sameAfter(bare func([]byte) []byte) func(a, b []byte) bool {
	return func(a, b []byte) bool {
		a = bare(a)
		return a != nil && bytes.Equal(a, bare(b))
	}
}

func withoutLines(prefixes ...string) func([]byte) []byte {
	dropped := starts(prefixes...)
	return func(data []byte) (bare []byte) {
		for line := range bytes.Lines(data) {
			if !dropped(line) {
				bare = append(append(bare, bytes.TrimRight(line, "\r\n")...), '\n')
			}
		}
		return bare
	}
}

func samePNG(a, b []byte) bool {
	if sameAfter(barePNG)(a, b) {
		return true
	}
	// The same pixels may be compressed otherwise.
	x := decodePNG(a)
	if x == nil {
		return false
	}
	y := decodePNG(b)
	if y == nil || x.Bounds() != y.Bounds() {
		return false
	}
	for row := range x.Bounds().Dy() {
		for col := range x.Bounds().Dx() {
			if x.RGBA64At(col, row) != y.RGBA64At(col, row) {
				return false
			}
		}
	}
	return true
}

func decodePNG(data []byte) image.RGBA64Image {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil || int64(size.Width)*int64(size.Height) > maxPixels {
		return nil
	}
	decoded, _ := png.Decode(bytes.NewReader(data))
	pixels, _ := decoded.(image.RGBA64Image)
	return pixels
}

func barePNG(data []byte) (bare []byte) {
	for data = data[8:]; len(data) >= 12; {
		n := 12 + int64(binary.BigEndian.Uint32(data))
		if n > int64(len(data)) {
			return nil
		}
		if !slices.Contains([]string{"tEXt", "zTXt", "iTXt", "tIME", "eXIf"}, string(data[4:8])) {
			bare = append(bare, data[:n]...)
		}
		data = data[n:]
	}
	return bare
}

// bareJPEG drops the Exif, XMP, IPTC and comment segments before the picture.
func bareJPEG(data []byte) (bare []byte) {
	for data = data[2:]; len(data) > 4 && data[0] == 0xff && data[1] != 0xda; {
		n := min(2+int(binary.BigEndian.Uint16(data[2:])), len(data))
		if marker := data[1]; marker != 0xe1 && marker != 0xed && marker != 0xfe {
			bare = append(bare, data[:n]...)
		}
		data = data[n:]
	}
	return append(bare, data...)
}

func isSVG(data []byte) bool {
	end := data[max(0, len(data)-1024):]
	return bytes.Contains(data, []byte("<svg")) && (bytes.Contains(end, []byte("svg>")) || bytes.HasSuffix(bytes.TrimSpace(end), []byte("/>")))
}

var svgReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#[^\s]+$|url\(['"]?#[^)'"]+`) })

// bareSVG drops comments and metadata, and numbers the ids in order of use.
func bareSVG(data []byte) []byte {
	var bare bytes.Buffer
	ids := map[string]int{}
	rename := func(reference string) string {
		_, id, _ := strings.Cut(reference, "#")
		if ids[id] == 0 {
			ids[id] = len(ids) + 1
		}
		return fmt.Sprint("#", ids[id])
	}
	for d := xml.NewDecoder(bytes.NewReader(data)); ; {
		t, err := d.Token()
		switch t := t.(type) {
		case xml.StartElement:
			if t.Name.Local == "metadata" {
				err = d.Skip()
				break
			}
			fmt.Fprintf(&bare, "<%s", t.Name.Local)
			for _, a := range t.Attr {
				if a.Name.Local == "id" {
					a.Value = rename("#" + a.Value)
				} else if a.Name.Local == "href" || strings.Contains(a.Value, "url(") {
					a.Value = svgReference().ReplaceAllStringFunc(a.Value, rename)
				}
				fmt.Fprintf(&bare, " %s=%q", a.Name.Local, strings.Fields(a.Value))
			}
		case xml.EndElement:
			bare.WriteByte('>')
		case xml.CharData:
			for word := range bytes.FieldsSeq(t) {
				fmt.Fprintf(&bare, "%q", word)
			}
		}
		if errors.Is(err, io.EOF) {
			return bare.Bytes()
		} else if err != nil {
			return nil
		}
	}
}

// pdfVolatile matches stamps, ids, and the byte counts that move with them.
var pdfVolatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(?:CreationDate|ModDate|Producer|Creator)\s*(?:\((?:\\.|\([^()]*\)|[^\\()])*\)|<[0-9A-Fa-f]*>)` +
		`|/ID\s*\[[^\]]*\]|/Length \d+|/[A-Z]{6}\+|\d{10} \d{5} [nf]|startxref\s+\d+| obj\s+\d+\s+endobj`)
})

// barePDF inflates the streams and drops what is volatile outside those that draw.
func barePDF(data []byte) (bare []byte) {
	for len(bare) <= maxFigure {
		objects, rest, found := bytes.Cut(data, []byte("stream"))
		if bare = append(bare, pdfVolatile().ReplaceAll(objects, nil)...); !found {
			return bare
		}
		var stream []byte
		stream, data, _ = bytes.Cut(rest, []byte("endstream"))
		if z, err := zlib.NewReader(bytes.NewReader(bytes.TrimLeft(stream, "\r\n"))); err == nil {
			if stream, err = io.ReadAll(io.LimitReader(z, int64(maxFigure-len(bare)+1))); err != nil || len(bare)+len(stream) > maxFigure {
				return nil
			}
		}
		dictionary := objects[max(0, bytes.LastIndex(objects, []byte(" obj"))):]
		switch has := func(s string) bool { return bytes.Contains(dictionary, []byte(s)) }; {
		case has("/ObjStm"):
			bare = append(bare, pdfVolatile().ReplaceAll(stream, nil)...)
		case !has("/XRef") && !has("/XML"):
			bare = append(bare, stream...)
		}
	}
	return nil
}
