package bundle

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"github.com/klauspost/compress/flate"
)

// An inflater is a decompressor with its input buffer.
type inflater struct {
	in  *bufio.Reader
	out io.Reader
}

var inflaters = sync.Pool{New: func() any {
	in := bufio.NewReaderSize(nil, 64<<10)
	return &inflater{in, flate.NewReader(in)}
}}

// An entryReader gives an entry's data, and never more than its declared size.
// Damage is a file-changed finding.
type entryReader struct {
	member   *member
	packed   *io.SectionReader
	inflater *inflater // nil for a stored entry
	left     int64
	crc      uint32
	err      error
}

func (z *zipFile) open(m *member) *entryReader {
	r := &entryReader{member: m, packed: io.NewSectionReader(z.file, m.offset, m.packed), left: m.size}
	if m.method == methodDeflate && m.packed > 0 { // an empty file need have no data, whatever its method
		r.inflater = inflaters.Get().(*inflater)
		r.inflater.in.Reset(r.packed)
		r.err = r.inflater.out.(flate.Resetter).Reset(r.inflater.in, nil)
	}
	return r
}

func (r *entryReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	from := io.Reader(r.packed)
	if r.inflater != nil {
		from = r.inflater.out
	}
	n, err := io.ReadFull(from, p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	r.crc = crc32.Update(r.crc, crc32.IEEETable, p[:n])
	_, diskFault := errors.AsType[*fs.PathError](err)
	switch {
	case diskFault:
		r.err = err
	case err != nil || r.left == 0 && !r.endsWell():
		n, r.err = 0, damagedEntry(r.member)
	case r.left == 0:
		r.err = io.EOF
	}
	return n, r.err
}

// endsWell reports whether the data ends exactly where the headers say.
func (r *entryReader) endsWell() bool {
	if r.inflater != nil {
		if n, err := r.inflater.out.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
			return false
		}
		if _, err := r.inflater.in.ReadByte(); err == nil {
			return false
		}
	}
	return r.crc == r.member.crc
}

func (r *entryReader) Close() error {
	if r.inflater != nil {
		inflaters.Put(r.inflater)
	}
	r.inflater, r.err = nil, fs.ErrClosed
	return nil
}
