package bundle

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/testenv"
)

func withSums(prefix string, files map[string]string) map[string]string {
	all := map[string]string{prefix + sumsName: sumsOf(files)}
	for name, text := range files {
		all[prefix+name] = text
	}
	return all
}

func with(files map[string]string, name, text string) map[string]string {
	files = maps.Clone(files)
	files[name] = text
	return files
}

func renamed(files map[string]string, from, to string) map[string]string {
	out := map[string]string{}
	for name, text := range files {
		out[strings.ReplaceAll(name, from, to)] = text
	}
	return out
}

// foreignZip writes a ZIP as another program would, with data descriptors.
func foreignZip(files map[string]string, more ...func(*zip.Writer)) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		testenv.Must(io.WriteString(testenv.Must(w.Create(name)), files[name]))
	}
	for _, add := range more {
		add(w)
	}
	testenv.OK(w.Close())
	return b.Bytes()
}

func save(t testing.TB, data []byte) string {
	return filepath.Join(testenv.Write(t, t.TempDir(), map[string]string{"a.zip": string(data)}), "a.zip")
}

func TestOrdinaryHandlingIsNotDamage(t *testing.T) {
	files := smallFiles()
	plain, top := withSums("", files), withSums(topFolder, files)
	cluttered := maps.Clone(top)
	for _, name := range []string{
		"__MACOSX/._artifact", "__MACOSX/artifact/._SHA256SUMS", ".DS_Store", "artifact/src/.DS_Store", "artifact/._manifest.json",
		"artifact/logs/Thumbs.db", "artifact/Desktop.ini", "artifact/.gitattributes", "artifact/attestations/.DS_Store",
	} {
		cluttered[name] = "x"
	}
	id := digest.FromString(sumsOf(files))
	for name, handled := range map[string]map[string]string{
		"no top folder": plain, "top folder": top, "two top folders": withSums("my paper/artifact/", files),
		"clutter": cluttered, "decomposed accents": renamed(top, "é", "e\u0301"),
	} {
		t.Run(name, func(t *testing.T) {
			wantIntact(t, save(t, foreignZip(handled)), id, files)
			wantIntact(t, testenv.Write(t, t.TempDir(), handled), id, files)
		})
	}
	t.Run("unzipped in a git repository", func(t *testing.T) {
		wantIntact(t, testenv.Write(t, t.TempDir(), with(with(top, ".git/HEAD", "x"), ".gitattributes", "* -text")), id, files)
	})
	unicodePath := func(w *zip.Writer) {
		field := append(append32([]byte{1}, crc32.ChecksumIEEE([]byte("src/caf\xe9.py"))), "src/café.py"...)
		h := &zip.FileHeader{Name: "src/caf\xe9.py", Extra: append(append16(nil, unicodePathExtra, uint16(len(field))), field...)}
		testenv.Must(io.WriteString(testenv.Must(w.CreateHeader(h)), files["src/café.py"]))
	}
	for name, data := range map[string][]byte{
		"backslashes":    foreignZip(renamed(top, "/", `\`)),
		"dot folder":     foreignZip(with(withSums("./", files), "./", "")),
		"root entry":     foreignZip(with(plain, "/", "")),
		"padding":        append(foreignZip(top), make([]byte, 10239)...),
		"folder entries": foreignZip(with(with(top, "artifact/", ""), "artifact/empty/", "")),
		"code page 437":  foreignZip(renamed(top, "é", "\x82")),
		"unicode path":   foreignZip(renamed(plain, "src/café.py", ".DS_Store"), unicodePath),
		"comment":        foreignZip(top, func(w *zip.Writer) { testenv.OK(w.SetComment("0123abc")) }),
	} {
		t.Run(name, func(t *testing.T) { wantIntact(t, save(t, data), id, files) })
	}
	wantIntact(t, testenv.Write(t, t.TempDir(), with(plain, ".git/HEAD", "x")), id, files)
}

func TestAnEmptyFileNeedsNoDeflateStream(t *testing.T) {
	files := with(smallFiles(), "src/__init__.py", "")
	rest := withSums("", files)
	delete(rest, "src/__init__.py")
	data := foreignZip(rest, func(w *zip.Writer) {
		testenv.Must(w.CreateRaw(&zip.FileHeader{Name: "src/__init__.py", Method: zip.Deflate}))
	})
	wantIntact(t, save(t, data), digest.FromString(sumsOf(files)), files)
}

const lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"

func TestDamageIsNamedByItsCause(t *testing.T) {
	const log, code = "logs/a b/log.jsonl", "src/café.py"
	files := withSums("", with(with(smallFiles(), "dos.csv", strings.Repeat("a\r\n", 40000)), "page.html", "<html>a"))
	crlf := func(name string) map[string]string {
		return with(files, name, strings.ReplaceAll(files[name], "\n", "\r\n"))
	}
	missing := maps.Clone(files)
	delete(missing, code)
	for _, c := range []struct {
		files       map[string]string
		code, words string
	}{
		{with(files, code, "print(3)\n"), "file-changed", code + ": does not have the digest"},
		{with(files, "page.html", "<html>b"), "file-changed", "does not have the digest"},
		{with(files, "data/empty", "x"), "file-changed", "data/empty"},
		{crlf(code), "file-changed", "converted to CRLF"},
		{with(files, "dos.csv", strings.Repeat("a\n", 40000)), "file-changed", "from CRLF to LF"},
		{with(files, log, lfsPointer), "file-changed", "LFS pointer"},
		{with(files, log, "\n<!DOCTYPE html>\n<title>Sign in"), "file-changed", "HTML page"},
		{with(files, log, files[log][:100]), "file-changed", "cut short"},
		{with(files, log, ""), "file-changed", "cut short"},
		{missing, "file-missing", code},
		{renamed(files, "log.jsonl", "Log (1).jsonl"), "file-missing", "renamed to logs/a b/Log (1).jsonl"},
		{with(files, "src/new.py", ""), "file-extra", "src/new.py"},
		{with(files, "__MACOSX/run.py", ""), "file-extra", "run.py"},
		{with(files, "src/.git/config", ""), "file-extra", ".git/config"},
		{crlf(sumsName), "sums-invalid", "converted to CRLF"},
		{with(files, sumsName, "\ufeff"+files[sumsName]), "sums-invalid", "byte order mark"},
		{with(files, sumsName, files[sumsName][:90]), "sums-invalid", "cut short"},
		{with(files, sumsName, ""), "sums-invalid", "empty"},
		{with(files, sumsName, lfsPointer), "sums-invalid", "LFS pointer"},
		{with(files, sumsName, sumsOf(map[string]string{"../x": ""})), "sums-invalid", "line 1"},
		{with(files, sumsName, sumsOf(map[string]string{"a": "", "A": ""})), "sums-invalid", "cannot both"},
		{with(files, sumsName, sumsOf(map[string]string{"attestations/a": ""})), "sums-invalid", "attestations"},
		{smallFiles(), "sums-invalid", "not an artifact"},
		{map[string]string{"artifact.yaml": ""}, "sums-invalid", "a project"},
		{map[string]string{"paper.zip": ""}, "sums-invalid", "paper.zip"},
	} {
		wantFinding(t, save(t, foreignZip(c.files)), c.code, c.words)
		wantFinding(t, testenv.Write(t, t.TempDir(), c.files), c.code, c.words)
	}
	wantFinding(t, save(t, foreignZip(with(withSums(topFolder, smallFiles()), manifestName, ""))), "file-extra", "../manifest.json: is in the ZIP, but outside")
}

func TestOpenVerifiesWhatItGives(t *testing.T) {
	files := with(withSums("", smallFiles()), manifestName, "[]\n")
	delete(files, "data/empty")
	for _, path := range []string{save(t, foreignZip(files)), testenv.Write(t, t.TempDir(), with(files, "extra", ""))} {
		r := testenv.Must(Open(path))
		f := testenv.Must(r.Open(manifestName))
		_, changed := io.ReadAll(f)
		f.Close()
		_, missing := r.Open("data/empty")
		for code, err := range map[string]error{"file-changed": changed, "file-missing": missing} {
			if f, _ := errors.AsType[finding.Finding](err); f.Code != code {
				t.Errorf("got %v, want %s", err, code)
			}
		}
		if _, err := r.Open("extra"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("an unlisted file: %v", err)
		}
		r.Close()
	}
	_, err := Open(filepath.Join(t.TempDir(), "none"))
	if _, isFinding := errors.AsType[finding.Finding](err); isFinding || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path: %v", err)
	}
}

// rawZip lays out headers as they are told to be, true or not.
func rawZip(body []byte, entries ...zipEntry) []byte {
	b := slices.Clone(body)
	for _, e := range entries {
		b = e.appendCentral(b)
	}
	return directory{int64(len(entries)), int64(len(b) - len(body)), int64(len(body))}.appendEnd(b)
}

func oneEntry(e zipEntry, data []byte) []byte { return rawZip(append(e.appendLocal(nil), data...), e) }

func deflated(data []byte) []byte {
	var b bytes.Buffer
	w := testenv.Must(flate.NewWriter(&b, flate.BestSpeed))
	testenv.Must(w.Write(data))
	testenv.OK(w.Close())
	return b.Bytes()
}

func TestUntrustedArchivesAreRefused(t *testing.T) {
	files := withSums(topFolder, smallFiles())
	good := foreignZip(files)
	plus := func(h zip.FileHeader, mode fs.FileMode) []byte {
		h.SetMode(mode)
		return foreignZip(files, func(w *zip.Writer) { testenv.Must(w.CreateRaw(&h)) })
	}
	named := func(name string) []byte { return plus(zip.FileHeader{Name: name}, 0o644) }
	a, b := zipEntry{name: "a"}, zipEntry{name: "b"}
	alias := append(append16(nil, unicodePathExtra, 6), 1)
	alias = append(append32(alias, crc32.ChecksumIEEE([]byte("a"))), 'b')
	zeros := make([]byte, 17<<20)
	bomb := deflated(zeros)
	sums := func(size, packed int) zipEntry {
		return zipEntry{name: sumsName, size: int64(size), packed: int64(packed), method: methodDeflate}
	}
	for _, c := range []struct {
		data        []byte
		code, words string
	}{
		{named("artifact/manifest.json"), "archive-unsafe", "twice"},
		{named(`artifact\manifest.json`), "archive-unsafe", "twice"},
		{named("artifact/Manifest.json"), "archive-unsafe", "one name"},
		{named("artifact/src/cafe\u0301.py"), "archive-unsafe", "one name"},
		{named("artifact/manifest.json/.DS_Store"), "archive-unsafe", "one name"},
		{named("artifact/../../x"), "archive-unsafe", "relative path"},
		{named(`..\x`), "archive-unsafe", "relative path"},
		{named("/x"), "archive-unsafe", "relative path"},
		{named("../"), "archive-unsafe", "relative path"},
		{named("C:/x"), "archive-unsafe", "drive letter"},
		{named("artifact/\x1b[2J"), "archive-unsafe", "control character"},
		{named(strings.Repeat("a", 4097)), "archive-unsafe", "longer than"},
		{named("other/SHA256SUMS"), "archive-damaged", "more than one artifact"},
		{plus(zip.FileHeader{Name: "artifact/link"}, fs.ModeSymlink), "archive-unsafe", "link"},
		{plus(zip.FileHeader{Name: "a", Extra: alias}, 0), "archive-unsafe", "two names"},
		{plus(zip.FileHeader{Name: "a", Flags: flagEncrypted}, 0), "archive-damaged", "encrypted"},
		{plus(zip.FileHeader{Name: "a", Method: 9}, 0), "archive-damaged", "Deflate64"},
		{plus(zip.FileHeader{Name: "a", Method: 14}, 0), "archive-damaged", "method 14"},
		{foreignZip(map[string]string{"README": "", "paper.zip": "", "__MACOSX/._paper.zip": ""}), "sums-invalid", `"paper.zip" is`},
		{append(slices.Clone(good), "\x00\x00x"...), "archive-damaged", "after its end"},
		{rawZip(a.appendLocal(nil), a, b), "archive-unsafe", "overlaps"},
		{rawZip(a.appendLocal(nil), b), "archive-damaged", "disagree"},
		{rawZip(a.appendLocal(nil), zipEntry{name: "a", crc: 1}), "archive-damaged", "disagree"},
		{rawZip(b.appendLocal(a.appendLocal(nil)), a), "archive-unsafe", "no entry"},
		{rawZip(b.appendLocal(a.appendLocal(nil)), zipEntry{name: "b", offset: 31}), "archive-unsafe", "before"},
		{oneEntry(zipEntry{name: "a", size: 9, packed: 1}, []byte("x")), "archive-unsafe", "false size"},
		{oneEntry(sums(1<<30, len(bomb)), bomb), "archive-unsafe", "false size"},
		{oneEntry(sums(100, len(bomb)), bomb), "archive-damaged", "size and checksum"},
		{oneEntry(sums(len(zeros), len(bomb)), bomb), "limit-exceeded", "far larger"},
		{oneEntry(sums(maxSums+1, 1<<20), zeros[:1<<20]), "limit-exceeded", "512 MiB"},
		{directory{count: maxEntries + 1}.appendEnd(nil), "limit-exceeded", "2000000"},
		{directory{size: maxDirectory + 1}.appendEnd(nil), "limit-exceeded", "directory"},
		{directory{count: maxEntries, offset: 31}.appendEnd(a.appendLocal(nil)), "archive-damaged", "too short"},
		{foreignZip(with(files, topFolder+sumsName, strings.Repeat("\n", MaxFiles+1))), "limit-exceeded", "2000000"},
		{append([]byte("#!/bin/sh\n"), good...), "archive-unsafe", "before"},
		{append(slices.Clone(good), good...), "archive-damaged", "added to or lost"},
		{append(slices.Clone(good), "more"...), "archive-damaged", "after its end"},
		{good[:len(good)/2], "archive-damaged", "cut short"},
		{nil, "archive-damaged", "empty"},
		{[]byte(lfsPointer), "archive-damaged", "LFS pointer"},
		{[]byte("<html><body>404"), "archive-damaged", "HTML page"},
		{[]byte("\x1f\x8b\x08\x00"), "archive-damaged", "tarball"},
		{append(make([]byte, 257), "ustar\x0000"...), "archive-damaged", "tarball"},
		{[]byte("%PDF-1.7"), "archive-damaged", "not a ZIP"},
	} {
		path := save(t, c.data)
		if took := testenv.Allocated(func() { wantFinding(t, path, c.code, c.words) }); took > 8<<20 {
			t.Errorf("%s: the refusal took %d bytes of memory", c.words, took)
		}
	}
}

// Apple's archiver lets counts and offsets wrap round.
func TestZipsWithoutZip64(t *testing.T) {
	var body, central []byte
	add := func(name, text string) {
		e := zipEntry{name: name, offset: int64(len(body)), size: int64(len(text)), packed: int64(len(text)), crc: crc32.ChecksumIEEE([]byte(text))}
		body, central = append(e.appendLocal(body), text...), e.appendCentral(central)
	}
	files := withSums("", smallFiles())
	for name, text := range files {
		add(name, text)
	}
	for i := range 1 << 16 {
		add(fmt.Sprint("._", i), "")
	}
	end := directory{int64(len(files)), int64(len(central)), int64(len(body))}
	path := save(t, end.appendEnd(slices.Concat(body, central)))
	testenv.OK(Attach(path, "receipt", nil))
	wantIntact(t, path, digest.FromString(files[sumsName]), smallFiles())

	end.count++
	wantFinding(t, save(t, end.appendEnd(slices.Concat(body, central))), "archive-damaged", "declares")

	f := testenv.Must(os.OpenFile(path, os.O_WRONLY, 0))
	defer f.Close()
	testenv.Must(f.WriteAt(end.appendEnd(central), 1<<32+end.offset))
	wantFinding(t, path, "archive-damaged", "no ZIP64")
}

func TestLostHiddenFilesAreNamed(t *testing.T) {
	for gone, want := range map[string]bool{".a b/.c/d": true, ".a": false, ".a b/.c/d e": false} {
		files := withSums("", map[string]string{".a": "1", "b/.c/d": "2", "e": "3"})
		for name := range strings.FieldsSeq(gone) {
			delete(files, name)
		}
		if _, found := verify(t, save(t, foreignZip(files))); len(found) == 0 || (found[0].Remedy == keepHidden) != want {
			t.Errorf("without %s: %v", gone, found)
		}
	}
}

func TestTooManyAttestations(t *testing.T) {
	files := withSums("", smallFiles())
	for i := range maxAttestations {
		files[fmt.Sprint(attestationsDir, i)] = ""
	}
	wantIntact(t, save(t, foreignZip(files)), digest.FromString(files[sumsName]), nil)
	wantFinding(t, save(t, foreignZip(with(files, attestationsDir+"more", ""))), "limit-exceeded", "at most 1000")
}

// sameOrRefused fails if path verifies as anything but the given files.
func sameOrRefused(t testing.TB, path string, files map[string]string) (refused bool) {
	if _, found := verify(t, path); len(found) > 0 {
		return true
	}
	wantIntact(t, path, digest.FromString(sumsOf(files)), files)
	return false
}

func TestEveryFlipAndCut(t *testing.T) {
	own, _ := pack(t, "a.zip", smallFiles())
	for _, path := range []string{own, save(t, foreignZip(withSums(topFolder, smallFiles())))} {
		good, refused, tried := testenv.Must(os.ReadFile(path)), 0, 0
		f := testenv.Must(os.OpenFile(path, os.O_WRONLY, 0))
		defer f.Close()
		for i, c := range good {
			for _, mask := range []byte{0x01, 0x20, 0xff} {
				testenv.Must(f.WriteAt([]byte{c ^ mask}, int64(i)))
				if tried++; sameOrRefused(t, path, smallFiles()) {
					refused++
				}
			}
			testenv.Must(f.WriteAt([]byte{c}, int64(i)))
		}
		for n := range slices.Backward(good) {
			testenv.OK(f.Truncate(int64(n)))
			wantFinding(t, path, "archive-damaged", "cut short")
		}
		t.Logf("%d cuts and %d of %d flips refused; the other flips left the ID and content alone", len(good), refused, tried)
	}
}

func FuzzOpen(f *testing.F) {
	own, _ := pack(f, "a.zip", smallFiles())
	f.Add(testenv.Must(os.ReadFile(own)))
	f.Add(foreignZip(withSums("", smallFiles())))
	f.Add(directory{count: 1 << 16}.appendEnd(nil))
	path := filepath.Join(f.TempDir(), "a.zip")
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.OK(os.WriteFile(path, data, 0o644))
		if id, found := verify(t, path); len(found) == 0 && id == digest.FromString(sumsOf(smallFiles())) {
			wantIntact(t, path, id, smallFiles())
		}
	})
}
