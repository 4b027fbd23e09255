package redact

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/recode"
	"github.com/artifact/artifact/internal/testenv"
)

func gzipped(name, content string) string {
	var out strings.Builder
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	w.Name = name
	_, _ = io.WriteString(w, content)
	w.Close()
	return out.String()
}

func zipped(name, content string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	entry, _ := w.Create(name)
	_, _ = io.WriteString(entry, content)
	w.Close()
	return out.String()
}

func tarred(owner string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: "f", Uname: owner})
	w.Close()
	return out.String()
}

func utf16Text(order unicode.Endianness, bom unicode.BOMPolicy, s string) string {
	out, _ := unicode.UTF16(order, bom).NewEncoder().String(s)
	return out
}

func wantFinding(t *testing.T, err error, code, path string) {
	t.Helper()
	if f, _ := errors.AsType[finding.Finding](err); f.Code != code || f.Path != path {
		t.Errorf("%s: got %v, want %s", path, err, code)
	}
}

func TestLayers(t *testing.T) {
	r, text := planted(), "by Quirrel\r\n"
	wide := utf16Text(unicode.LittleEndian, unicode.UseBOM, text)
	whole := gzipped("", text)
	for _, file := range []string{wide, gzipped("quirrel.log", text), gzipped("", wide), whole[:len(whole)-6]} {
		wantFinding(t, r.Check("f", strings.NewReader(file)), "identifier-remains", "f")
		out := redacted(t, r, "f", []byte(file))
		content, _ := recode.Open(bytes.NewReader(out))
		if got, _ := io.ReadAll(content); string(got) != "by Anonnameb\r\n" || string(out[:2]) != file[:2] {
			t.Errorf("got %q in %q", got, out)
		}
	}
	if clean := gzipped("a", "nobody"); string(redacted(t, r, "f", []byte(clean))) != clean {
		t.Error("a clean file was compressed anew")
	}
	wantFinding(t, r.Check("quirrel/a", strings.NewReader("")), "identifier-remains", "quirrel/a")
}

func TestBinaries(t *testing.T) {
	r := planted()
	for path, with := range map[string]func(name string) string{
		"pickle": func(s string) string { return "\x80\x02X\x04\x00\x00\x00" + s + "q\x01" },
		"raw":    func(s string) string { return "\x00\x01/home/" + s + "\x00" },
		"utf-16le": func(s string) string {
			return "\x00\x01" + utf16Text(unicode.LittleEndian, unicode.IgnoreBOM, "made by "+s)
		},
		"utf-16be": func(s string) string {
			return "\x00\x01" + utf16Text(unicode.BigEndian, unicode.IgnoreBOM, "made by "+s)
		},
		"utf-32": func(s string) string { return strings.Join(strings.Split("made by "+s+" ", ""), "\x00\x00\x00") },
		"docx":   func(s string) string { return zipped("core.xml", "<creator>"+s+"</creator>") },
		"nested": func(s string) string { return zipped("a.zip", zipped(s+"/data.pkl", "")) },
		"tar.gz": func(s string) string { return gzipped("", tarred(s)) },
		"ply": func(s string) string {
			return "ply /home/" + s + strings.Repeat("\n", 2000) + strings.Repeat("\x00\x01", 99)
		},
	} {
		wantFinding(t, r.File(path, strings.NewReader(with("wren")), io.Discard), "identifier-in-binary", path)
		if clean := with("lark"); string(redacted(t, r, path, []byte(clean))) != clean {
			t.Errorf("%s changed", path)
		}
	}
}

func TestNoFalseAlarmInWeights(t *testing.T) {
	r := New([]Identifier{{User, "wren"}, {User, "zq"}, {Term, "MIT"}, {Term, "EPFL"}, {Term, "UW"}, {Person, "Max Li"}, {Commit, commitID}})
	if err := r.File("w", io.LimitReader(rand.NewChaCha8([32]byte{}), 64<<20), io.Discard); err != nil {
		t.Error(err)
	}
}

func TestReadErrorsAreNotTakenForDamage(t *testing.T) {
	for _, start := range []string{"", strings.Repeat("a", 5000), strings.Repeat("\x00", 5000), gzipped("", "a"), zipped("a", "b")} {
		broken := func() io.Reader { return io.MultiReader(strings.NewReader(start), iotest.ErrReader(os.ErrClosed)) }
		if a, b := planted().File("f", broken(), io.Discard), planted().Check("f", broken()); !errors.Is(a, os.ErrClosed) || !errors.Is(b, os.ErrClosed) {
			t.Errorf("got %v and %v", a, b)
		}
	}
}

func TestNotebookAndJPEG(t *testing.T) {
	out := redacted(t, planted(), "a.ipynb", []byte(`{"cells":[{"metadata":{"tags":["parameters"],"executionInfo":"Kim"},"source":"1<2"}],
		"metadata":{"kernelspec":{"name":"python3"},"authors":["Kim"]}}`))
	if s := string(out); !json.Valid(out) || strings.Contains(s, "Kim") || !strings.Contains(s, "python3") || !strings.Contains(s, "parameters") {
		t.Errorf("got %s", s)
	}
	var photo bytes.Buffer
	_ = jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 8, 8)), nil)
	const exif = "\xff\xe1\x00\x21Exif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00Kim"
	out = redacted(t, planted(), "a.jpg", append([]byte("\xff\xd8"+exif+"\xff\xfe\x00\x05Kim"), photo.Bytes()[2:]...))
	if _, err := jpeg.Decode(bytes.NewReader(out)); err != nil || bytes.Contains(out, []byte("Kim")) || !bytes.HasPrefix(out[2:], orientation([]byte(exif[4:]))) || out[31] != 6 {
		t.Errorf("%v: %q", err, out[:48])
	}
}

const figures = `
import argparse, pickle, matplotlib, numpy
matplotlib.use("agg")
from matplotlib import pyplot
pyplot.plot([1, 2])
for kind, key in ("pdf", "Author"), ("png", "Author"), ("svg", "Creator"):
    pyplot.savefig("figure." + kind, metadata={key: "Zoltán Quirrel and Kimberly"})
pyplot.title("AVA by Vexley")
for kind in 3, 42:
    matplotlib.rcParams["pdf.fonttype"] = kind
    pyplot.savefig(f"named-{kind}.pdf")
pyplot.title(r"$\alpha$ by Vexley")
pyplot.savefig("named-math.pdf")
numpy.savez_compressed("named.npz", who=numpy.array(["zquirrel"]))
for protocol in 2, 5:
    with open(f"named-{protocol}.pkl", "wb") as f:
        pickle.dump(argparse.Namespace(who="wren", lr=0.1), f, protocol)
`

func TestRealDocuments(t *testing.T) {
	const preamble = `\documentclass{article}\pdfinfo{/Author (Quirrel and Kimberly)}`
	dir := testenv.Write(t, t.TempDir(), map[string]string{
		"figures.py": figures,
		"paper.tex": preamble + `\immediate\pdfobj stream attr{/Type/Metadata/Subtype/XML}{<x:xmpmeta xmlns:x="adobe:ns:meta/">Quirrel and Kimberly</x:xmpmeta>}
			\pdfcatalog{/Metadata \the\pdflastobj\space 0 R}\begin{document}A \pdfximage{figure.pdf}\pdfrefximage\pdflastximage\end{document}`,
		"named.tex":      preamble + `\begin{document}Thanks to Vexley.\end{document}`,
		"named-form.tex": preamble + `\begin{document}A \pdfximage{named-42.pdf}\pdfrefximage\pdflastximage\end{document}`,
		"open.tex":       `\documentclass{article}\begin{document}\pdfximage{clean-paper.pdf}\pdfrefximage\pdflastximage\pdfximage{clean-figure.pdf}\pdfrefximage\pdflastximage\pdfximage{clean-figure.png}\pdfrefximage\pdflastximage\end{document}`,
	})
	run := func(program string, args ...string) {
		cmd := exec.Command(testenv.Program(t, program), args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("Syntax")) {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	run("python3", "figures.py")
	run("pdflatex", "-halt-on-error", "paper")
	run("pdflatex", "-halt-on-error", "named")
	run("pdflatex", "-halt-on-error", "named-form")
	read := func(name string) []byte {
		b, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	r, stranger := planted(), New([]Identifier{{Person, "Kimberly"}})
	for _, name := range []string{"paper.pdf", "figure.pdf", "figure.png", "figure.svg"} {
		wantFinding(t, stranger.Check(name, bytes.NewReader(read(name))), "identifier-remains", name)
		out := redacted(t, r, name, read(name))
		if err := stranger.Check(name, bytes.NewReader(out)); err != nil {
			t.Error(err)
		}
		testenv.Write(t, dir, map[string]string{"clean-" + name: string(out)})
	}
	if left := r.Remaining(); left != nil {
		t.Errorf("remaining: %v", left)
	}
	run("pdflatex", "-halt-on-error", "open")
	run("python3", "-c", "import xml.dom.minidom as x; x.parse('clean-figure.svg')")
	for _, name := range []string{"named.pdf", "named-3.pdf", "named-42.pdf", "named-math.pdf", "named-form.pdf", "named.npz", "named-2.pkl", "named-5.pkl"} {
		wantFinding(t, r.File(name, bytes.NewReader(read(name)), io.Discard), "identifier-in-binary", name)
	}
}

const glyphPDF = `%PDF-1.5
1 0 obj <<>> stream
begincmap beginbfchar <0001> <0077> endbfchar beginbfrange <0002> <0003> <0071> <0004> <0005> [<0065> <006e>] endbfrange
endstream endobj 2 0 obj <<>> stream
BT [<00010003>12<00040005>] TJ ET
endstream endobj`

func TestPDFTextInPieces(t *testing.T) {
	page := func(text string) string {
		return "%PDF-1.5\n1 0 obj <</Subtype/Form/Resources<</ProcSet[/Text/ImageB]>>>> stream\nBT " + text + " ET\nendstream endobj"
	}
	for _, text := range []string{"(by V) Tj 9.5 0 Td <65> Tj /F2 9 Tf 4 0 Td (xley) Tj", "(by) Tj 20 0 Td [(V)80(exley)] TJ 40 0 Td (alone) Tj"} {
		wantFinding(t, planted().File("a.pdf", strings.NewReader(page(text)), io.Discard), "identifier-in-binary", "a.pdf")
	}
	redacted(t, planted(), "a.pdf", []byte(page("(Vex) Tj 0 -12 Td (ley) Tj ET BT 0 0 Td (Vex) Tj ET BT 9 0 Td (ley) Tj")))
}

func TestPDFTextInGlyphNumbers(t *testing.T) {
	wantFinding(t, planted().File("a.pdf", strings.NewReader(glyphPDF), io.Discard), "identifier-in-binary", "a.pdf")
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{glyphPDF, pngMagic + "\x00\x00\x00\x00IEND0000", "\xff\xd8\xff\xe1\x00\x10Exif\x00\x00II*\x00\x08\x00\x00\x00", `{"cells":[{"metadata":{"a":1}}]}`,
		"%PDF-1 1 0 obj<</Type/ObjStm/First 4>>stream\n2 0 <</A(b\\051)>>\nendstream endobj trailer<</Info 2 0 R>>", "\x00w\x00r\x00e\x00n\x00"} {
		f.Add([]byte(seed))
	}
	r := planted()
	f.Fuzz(func(t *testing.T, b []byte) {
		var out bytes.Buffer
		if err := r.File("f.ipynb", bytes.NewReader(b), &out); err == nil && isPDF(b) && out.Len() != len(b) {
			t.Errorf("a PDF of %d bytes has %d", len(b), out.Len())
		}
	})
}

func TestEvents(t *testing.T) {
	got := redacted(t, planted(), "events.out.tfevents.1", testenv.Events("loss", "quirrel/loss"))
	if !bytes.Equal(got, testenv.Events("loss", "anonnameb/loss")) {
		t.Errorf("got %q", got)
	}
}

func TestPDFInfoInObjectStream(t *testing.T) {
	var packed bytes.Buffer
	z := zlib.NewWriter(&packed)
	_, _ = io.WriteString(z, "2 0 3 17 4 29 <</Author 3 0 R>>(Kimberly)  (Stays)")
	z.Close()
	doc := fmt.Appendf(nil, "%%PDF-1.5\n1 0 obj<</Type/ObjStm/N 3/First 14/Filter/FlateDecode/Length %d>>stream\n%s\nendstream endobj 5 0 obj<</Type/XRef/Info 2 0 R>>endobj", packed.Len(), &packed)
	out := redacted(t, planted(), "a.pdf", doc)
	if got := strings.Join(strings.Fields(string(pdfObjects(out)[1].content())), " "); got != "2 0 3 17 4 29 <<>> () (Stays)" {
		t.Errorf("got %q", got)
	}
}
