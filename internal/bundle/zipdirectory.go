package bundle

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/artifact/artifact/internal/tree"
)

const (
	// maxEntries leaves room for the folders and side files that other
	// programs add when they zip an artifact again.
	maxEntries   = 3 * MaxFiles
	maxDirectory = 1 << 30
	// maxRatio is the most that Deflate can shrink anything.
	maxRatio = 1032
)

// A zipFile is a ZIP from a stranger. It is accepted only if it has one
// reading: each byte belongs to exactly one record, and all records agree.
type zipFile struct {
	file *os.File
	size int64
	directory
	central []byte
}

func (z *zipFile) read(offset, n int64) ([]byte, error) {
	b := make([]byte, n)
	return b, z.fill(b, offset)
}

func (z *zipFile) fill(b []byte, offset int64) error {
	_, err := z.file.ReadAt(b, offset)
	if errors.Is(err, io.EOF) {
		return cutShort()
	}
	return err
}

// members returns the ZIP's files, in the order in which they lie.
func (z *zipFile) members() ([]member, error) {
	err := z.readEnd()
	if err == nil {
		z.central, err = z.read(z.offset, z.directory.size)
	}
	if err != nil {
		return nil, err
	}
	headers, err := z.headers()
	if err != nil {
		return nil, err
	}
	if err := z.checkLayout(headers); err != nil {
		return nil, err
	}
	members := make([]member, 0, len(headers))
	for i := range headers {
		if !headers[i].folder {
			members = append(members, headers[i].member)
		}
	}
	return members, nil
}

// headers parses the directory. Apple's archiver writes no ZIP64 records, and
// so declares only the low 16 bits of the count.
func (z *zipFile) headers() (headers []header, err error) {
	headers = make([]header, 0, z.count)
	for rest := z.central; len(rest) > 0; {
		if len(headers) == maxEntries {
			return nil, tooManyFiles()
		}
		headers = append(headers, header{})
		if rest, err = headers[len(headers)-1].parse(rest, z.offset); err != nil {
			return nil, err
		}
	}
	count := int64(len(headers))
	if z.count != count && z.count != count&math.MaxUint16 {
		return nil, damagedArchive("the ZIP's directory holds %d entries, and declares %d", count, z.count)
	}
	z.count = count
	return headers, nil
}

// readEnd finds the directory from the records at the end of the file.
func (z *zipFile) readEnd() error {
	start := max(0, z.size-endLen-math.MaxUint16-locatorLen-end64Len)
	tail, err := z.read(start, z.size-start)
	if err != nil {
		return err
	}
	head, err := z.read(0, min(z.size, headLen))
	if err != nil {
		return err
	}
	// The record's own numbers may spell its signature.
	at := bytes.LastIndex(tail[:max(0, len(tail)-endLen+len(endSignature))], []byte(endSignature))
	if at < 0 || !endsFile(tail[at:]) {
		return notZip(head, at >= 0 && len(tail)-at > endLen)
	}
	end := tail[at:]
	if le.Uint32(end[4:]) != 0 && le.Uint32(end[4:]) != math.MaxUint32 || le.Uint16(end[8:]) != le.Uint16(end[10:]) {
		return damagedArchive("the ZIP is one part of a split archive, or its last record is damaged")
	}
	z.directory = directory{int64(le.Uint16(end[10:])), int64(le.Uint32(end[12:])), int64(le.Uint32(end[16:]))}
	if at >= end64Len+locatorLen && hasPrefix(tail[at-locatorLen:], locatorSignature) {
		at -= end64Len + locatorLen
		if err := z.widen(tail[at:]); err != nil {
			return err
		}
	}
	return z.checkDirectory(head, start+int64(at))
}

// endsFile reports whether b is an end record and its comment. Zeros may
// follow, with which bsdtar fills its last block.
func endsFile(b []byte) bool {
	if len(b) < endLen {
		return false
	}
	length := endLen + int(le.Uint16(b[20:]))
	return length <= len(b) && len(bytes.TrimRight(b, "\x00")) <= length
}

// widen reads the ZIP64 end record and the locator that follows it.
func (z *zipFile) widen(b []byte) error {
	narrow, wide := z.directory, directory{signed(b[32:]), signed(b[40:]), signed(b[48:])}
	agree := func(narrow, wide, most int64) bool { return narrow == wide || narrow == most }
	if !hasPrefix(b, end64Signature) || signed(b[4:]) != end64Len-12 || signed(b[24:]) != wide.count ||
		signed(b[end64Len+8:]) != wide.offset+wide.size || !agree(narrow.count, wide.count, math.MaxUint16) ||
		!agree(narrow.size, wide.size, math.MaxUint32) || !agree(narrow.offset, wide.offset, math.MaxUint32) {
		return damagedArchive("the records at the end of the ZIP disagree")
	}
	z.directory = wide
	return nil
}

func (z *zipFile) checkDirectory(head []byte, end int64) error {
	d := z.directory
	switch {
	case d.count > maxEntries:
		return tooManyFiles()
	case d.size > maxDirectory:
		return overLimit("the ZIP's directory is larger than the limit of %d MiB", maxDirectory>>20)
	case d.count > 0 && !hasPrefix(head, localSignature):
		return unsafeArchive("other bytes come before the ZIP's first entry")
	case d.offset+d.size < end && uint32(d.offset+d.size) == uint32(end):
		return damagedArchive("the ZIP is over 4 GiB but has no ZIP64 records, as when macOS makes it").Remedied(unpackOnMac)
	case d.offset+d.size != end:
		return damagedArchive("bytes were added to or lost from the ZIP, as by a transfer in text mode or a download that resumed wrongly")
	case d.count*centralLen > d.size:
		return damagedArchive("the ZIP's directory is too short for the %d entries that it declares", d.count)
	}
	return nil
}

// A header is an entry of the central directory.
type header struct {
	member
	rawName []byte
	start   int64 // of the local header
	flags   uint16
	folder  bool
}

// parse reads the header at the start of b and returns what follows it. All
// data must lie before limit.
func (h *header) parse(b []byte, limit int64) ([]byte, error) {
	if len(b) < centralLen || !hasPrefix(b, centralSignature) {
		return nil, damagedArchive("the ZIP's directory is damaged")
	}
	nameEnd := centralLen + int(le.Uint16(b[28:]))
	extraEnd := nameEnd + int(le.Uint16(b[30:]))
	end := extraEnd + int(le.Uint16(b[32:]))
	if end > len(b) {
		return nil, damagedArchive("the ZIP's directory is damaged")
	}
	h.rawName, h.flags, h.method, h.crc = b[centralLen:nameEnd], le.Uint16(b[8:]), le.Uint16(b[10:]), le.Uint32(b[16:])
	h.packed, h.size, h.start = int64(le.Uint32(b[20:])), int64(le.Uint32(b[24:])), int64(le.Uint32(b[42:]))
	extra := b[nameEnd:extraEnd]
	readWide(extra, &h.size, &h.packed, &h.start)
	if err := h.decodeName(extra); err != nil {
		return nil, err
	}
	return b[end:], h.check(le.Uint32(b[38:])>>16, limit)
}

func (h *header) check(unixMode uint32, limit int64) error {
	const kindMask, regular, folder = 0o170000, 0o100000, 0o040000
	switch kind := unixMode & kindMask; {
	case kind != 0 && kind != regular && (kind != folder || !h.folder):
		return unsafeArchive("%q is a link or a device, and an artifact holds only regular files", h.name)
	case h.flags&flagEncrypted != 0:
		return damagedArchive("%q is encrypted", h.name).Remedied(unpackFirst)
	case h.method == methodDeflate64:
		return damagedArchive("%q is compressed by Deflate64, which Windows Explorer uses from 2 GB and which cannot be read here", h.name).Remedied(unpackDeflate64)
	case h.method != methodStore && h.method != methodDeflate:
		return damagedArchive("%q is compressed by method %d, and only Store and Deflate can be read", h.name, h.method).Remedied(unpackFirst)
	case h.start > limit || h.packed > limit || h.size/maxRatio > h.packed ||
		h.method == methodStore && h.size != h.packed || h.folder && h.size != 0:
		return unsafeArchive("the ZIP gives a false size or place for %q", h.name)
	}
	return nil
}

// decodeName undoes what other programs do to names.
func (h *header) decodeName(extra []byte) error {
	name := string(h.rawName)
	if field := findExtra(extra, unicodePathExtra); len(field) > 5 && le.Uint32(field[1:]) == crc32.ChecksumIEEE(h.rawName) {
		if other := string(field[5:]); utf8.ValidString(name) && slashed(other) != slashed(name) {
			return unsafeArchive("one entry of the ZIP has two names, %q and %q", name, other)
		}
		name = string(field[5:])
	} else if h.flags&flagUTF8 == 0 && !utf8.ValidString(name) {
		name, _ = charmap.CodePage437.NewDecoder().String(name) // every byte has a meaning
	}
	if name = slashed(name); name == "./" || name == "/" { // Dropbox writes the second
		h.name, h.folder = ".", true
		return nil
	}
	h.name, h.folder = strings.CutSuffix(strings.TrimPrefix(name, "./"), "/")
	if err := tree.CheckName(h.name); err != nil {
		return unsafeArchive("%v", err)
	}
	if len(h.name) > 2 && h.name[1:3] == ":/" {
		return unsafeArchive("the name %q starts with a drive letter", h.name)
	}
	return nil
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// findExtra returns the data of the extra field with the given id.
func findExtra(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := 4 + int(le.Uint16(extra[2:]))
		if end > len(extra) {
			break
		}
		if le.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// readWide replaces the values that did not fit in 32 bits.
func readWide(extra []byte, values ...*int64) {
	field := findExtra(extra, zip64Extra)
	for _, v := range values {
		if *v == math.MaxUint32 && len(field) >= 8 {
			*v, field = signed(field), field[8:]
		}
	}
}

// signed reads a 64-bit size, capped so that sums of a few cannot overflow.
func signed(b []byte) int64 { return int64(min(le.Uint64(b), 1<<60)) }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
