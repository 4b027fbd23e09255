package bundle

import (
	"bufio"
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

const (
	downloadAgain = "Download or copy the artifact again."
	unpackFirst   = "Unpack it with another program, and name the artifact's folder instead."
	keepHidden    = "Pass the artifact on as the ZIP that `artifact pack` writes. GitHub's upload-artifact keeps hidden files only with `include-hidden-files: true`."
	keepLineEnds  = "Get the artifact as a ZIP, or clone again with `git clone -c core.autocrlf=false`. Its author can prevent this with `* -text` in .gitattributes."

	// Most other programs refuse these two kinds of ZIP as well.
	unpackDeflate64 = "Its files may well be intact. Unpack it with Windows Explorer, 7-Zip or unzip, and name the artifact's folder instead."
	unpackOnMac     = "Its files may well be intact. Unpack it with macOS Archive Utility, and name the artifact's folder instead."

	// headLen is how much of a file tells its kind.
	headLen = 1024
	// maxConverted bounds the files that are read again to try other line ends.
	maxConverted = 256 << 20
)

func damagedArchive(format string, args ...any) finding.Finding {
	return finding.New("archive-damaged", "", format, args...)
}

func unsafeArchive(format string, args ...any) finding.Finding {
	return finding.New("archive-unsafe", "", format, args...)
}

func invalidSums(format string, args ...any) finding.Finding {
	return finding.New("sums-invalid", sumsName, format, args...)
}

func overLimit(format string, args ...any) finding.Finding {
	return finding.New("limit-exceeded", "", format, args...)
}

func tooManyFiles() error {
	return overLimit("the artifact has more files than the limit of %d", MaxFiles)
}

func sumsTooLarge() error {
	return overLimit("%s is larger than the limit of %d MiB", sumsName, maxSums>>20)
}

func cutShort() error {
	return damagedArchive("the ZIP has no end: its download or copy was cut short").Remedied(downloadAgain)
}

func missingFile(name string) finding.Finding {
	f := finding.New("file-missing", name, "is listed in %s but is not there", sumsName)
	if notOnWindows(name) {
		f.Remedy = "Windows cannot hold this name, so unpacking there loses or renames the file. Verify the ZIP that the author packed, without unpacking it."
	}
	return f
}

func notOnWindows(name string) bool {
	return strings.ContainsAny(name, `<>:"|?*`) || strings.Contains(name+"/", "./") || strings.Contains(name+"/", " /")
}

// damagedEntry explains data that is not as its headers say. Apple's archiver records only the low 32 bits of a size.
func damagedEntry(m *member) finding.Finding {
	f := finding.New("file-changed", m.name, "is damaged inside the ZIP: its data does not have the size and checksum that the ZIP records")
	if f.Remedy = downloadAgain; m.method == methodDeflate && m.size < 1<<32 && m.packed >= (m.size+1<<32)/maxRatio {
		f.Remedy += " But if the file is over 4 GiB and macOS made the ZIP, unpack it with Archive Utility, and name the artifact's folder instead."
	}
	return f
}

// noSums explains the lack of SHA256SUMS among the given files.
func noSums(names []string) error {
	if slices.Contains(names, "artifact.yaml") {
		return invalidSums("is not there: this is a project, not an artifact").Remedied("Run `artifact check` in it, or make an artifact with `artifact pack`.")
	}
	// GitHub, Zenodo and cloud drives put what was uploaded into a ZIP of their own.
	zips := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !strings.EqualFold(path.Ext(name), ".zip") || isClutter(path.Base(name))
	})
	if len(zips) == 1 {
		return invalidSums("is not there, but %q is, which may be the artifact", zips[0]).Remedied("Name that ZIP instead, after unpacking it if need be.")
	}
	return invalidSums("is not there, so this is not an artifact, or not the whole of one").
		Remedied("Name the ZIP that `artifact pack` wrote, or the folder that holds %s.", sumsName)
}

// standIn names what transfers leave in place of a file, given its first bytes.
func standIn(head []byte) (cause, remedy string) {
	start := strings.ToLower(strings.TrimLeft(string(head), "\ufeff \t\r\n"))
	switch {
	case len(head) == 0:
		return "is empty: its download or copy was cut short", downloadAgain
	case strings.HasPrefix(start, "version https://git-lfs."):
		return "is a Git LFS pointer in place of the content", "Run `git lfs pull` in the clone, or download the file itself."
	case strings.HasPrefix(start, "<") && (strings.Contains(start, "<!doctype html") || strings.Contains(start, "<html")):
		return "is an HTML page in place of the content, such as a sign-in, preview or error page", "Download it again by its direct link."
	}
	return "", ""
}

// notZip explains a file that does not end as a ZIP does.
func notZip(head []byte, endsLate bool) error {
	if cause, remedy := standIn(head); cause != "" {
		return damagedArchive("the file %s", cause).Remedied("%s", remedy)
	}
	if hasPrefix(head, localSignature[:min(len(head), len(localSignature))]) {
		if endsLate {
			return damagedArchive("the ZIP was cut short, or has other bytes after its end").Remedied(downloadAgain)
		}
		return cutShort()
	}
	for _, kind := range []struct {
		at          int
		magic, name string
	}{
		{257, "ustar", "a tarball"}, {0, "\x1f\x8b", "a gzip file or tarball"}, {0, "\x28\xb5\x2f\xfd", "a zstd file or tarball"},
		{0, "\xfd7zXZ", "an xz file or tarball"}, {0, "BZh", "a bzip2 file or tarball"}, {0, "7z\xbc\xaf", "a 7-Zip archive"}, {0, "Rar!", "a RAR archive"},
	} {
		if len(head) > kind.at && hasPrefix(head[kind.at:], kind.magic) {
			return damagedArchive("the file is %s, not a ZIP", kind.name).Remedied(unpackFirst)
		}
	}
	return damagedArchive("the file is not a ZIP").Remedied("Name the ZIP that `artifact pack` wrote, or the folder that holds %s.", sumsName)
}

// badSums explains a SHA256SUMS that did not parse.
func badSums(sums []byte, err error) error {
	if cause, remedy := standIn(sums[:min(len(sums), headLen)]); cause != "" {
		return invalidSums("%s", cause).Remedied("%s", remedy)
	}
	switch {
	case hasPrefix(sums, "\xef\xbb\xbf") || hasPrefix(sums, "\xff\xfe") || hasPrefix(sums, "\xfe\xff"):
		return invalidSums("starts with a byte order mark: an editor or PowerShell saved it again").Remedied(downloadAgain)
	case bytes.Contains(sums, []byte("\r\n")):
		return invalidSums("had its line ends converted to CRLF, as git does on Windows").Remedied(keepLineEnds)
	case !bytes.HasSuffix(sums, []byte("\n")):
		return invalidSums("ends within a line: its download or copy was cut short").Remedied(downloadAgain)
	}
	return invalidSums("%v", err)
}

// changedFile explains a member that does not have the digest of e.
func (r *Reader) changedFile(e tree.Entry, m *member) finding.Finding {
	changed := finding.New("file-changed", e.Path, "does not have the digest listed in %s", sumsName)
	f, err := r.openMember(m)
	if err != nil {
		return changed
	}
	defer f.Close()
	in := bufio.NewReaderSize(f, 32<<10)
	head, _ := in.Peek(headLen)
	cause, remedy := standIn(head)
	if ext := strings.ToLower(path.Ext(e.Path)); strings.Contains(cause, "HTML") && strings.Contains(ext, "htm") {
		cause = ""
	}
	if cause == "" && m.size <= maxConverted && bytes.IndexByte(head, 0) < 0 {
		cause, remedy = textDamage(in, e)
	}
	if cause != "" {
		changed.Message, changed.Remedy = cause, remedy
	}
	return changed
}

// textDamage tries whether other line ends would give e's digest. A listing
// has no sizes, so a cut can only be suspected.
func textDamage(in *bufio.Reader, e tree.Entry) (cause, remedy string) {
	asLF, asCRLF := tree.NewHasher(), tree.NewHasher()
	var last byte
	err := text.WithLF(in, func(lf []byte) {
		asLF.Write(lf)
		asCRLF.Write(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n")))
		last = lf[len(lf)-1]
	})
	if err != nil {
		return "", ""
	}
	switch ext := strings.ToLower(path.Ext(e.Path)); {
	case asLF.Digest() == e.Digest:
		return "had its line ends converted to CRLF, as git does on Windows", keepLineEnds
	case asCRLF.Digest() == e.Digest:
		return "had its line ends converted from CRLF to LF, as git can do", keepLineEnds
	case last != '\n' && slices.Contains([]string{".jsonl", ".csv", ".tsv", ".log"}, ext),
		ext == ".json" && last != '}' && last != ']' && last != '\n':
		return "does not have the digest listed in " + sumsName + ", and ends within a line: it may have been cut short", downloadAgain
	}
	return "", ""
}
