package bundle

import (
	"context"
	"hash/crc32"
	"slices"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

// A zipSink writes an artifact as a ZIP.
//
// Large files that would not shrink come first in each add. Their offsets are
// known in advance, so all cores write them at once from the hash buffers. The
// rest go through a pipeline, at the same time.
type zipSink struct {
	file    *safefile.File
	prefix  string
	entries []zipEntry
	end     int64 // of the last entry
}

func newZipSink(out string) (*zipSink, error) {
	file, err := safefile.Create(out)
	return &zipSink{file: file, prefix: topFolder}, err
}

func (z *zipSink) add(ctx context.Context, inputs []input) error {
	stored, rest, err := splitStored(ctx, inputs)
	if err != nil {
		return err
	}
	first := len(z.entries)
	z.entries = slices.Grow(z.entries, len(inputs)+len(inputs)/8) // with room for the generated files
	for _, part := range [][]input{stored, rest} {
		for _, in := range part {
			z.entries = append(z.entries, zipEntry{name: z.prefix + in.Path, size: in.Size, executable: in.executable})
		}
	}
	entries := z.entries[first:]
	for i := range stored {
		e := &entries[i]
		e.packed, e.offset = e.size, z.end
		z.end += e.headerLen() + e.size
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return hashInputs(ctx, stored, func(i int, s source) (tree.Stream, error) {
			e := &entries[i]
			return &storedCopy{source: s, zip: z, entry: e, listed: stored[i].Entry, at: e.offset + e.headerLen()}, nil
		})
	})
	group.Go(func() error { return z.pipe(ctx, rest, entries[len(stored):]) })
	return group.Wait()
}

func (z *zipSink) writeAt(p []byte, offset int64) error {
	_, err := z.file.WriteAt(p, offset)
	return err
}

// A storedCopy writes a source to its place in the ZIP as it is hashed.
type storedCopy struct {
	source
	zip    *zipSink
	entry  *zipEntry
	listed *tree.Entry
	at     int64
}

func (c *storedCopy) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	c.entry.crc = crc32.Update(c.entry.crc, crc32.IEEETable, p[:n])
	if err := c.zip.writeAt(p[:n], c.at); err != nil {
		return 0, err
	}
	c.at += int64(n)
	return n, err
}

func (c *storedCopy) Finish(d digest.Digest) error {
	c.listed.Digest = d
	if err := c.source.Finish(d); err != nil {
		return err
	}
	return c.zip.writeAt(c.entry.appendLocal(nil), c.entry.offset)
}

// seal leaves z as it was, so that a further add writes over what it wrote.
func (z *zipSink) seal(sums input) (int64, error) {
	sealed := *z
	if err := sealed.add(context.Background(), []input{sums}); err != nil {
		return 0, err
	}
	return sealed.writeDirectory(nil, 0)
}

// writeDirectory ends the ZIP and returns its size. The central headers of
// count other entries are given as earlier.
func (z *zipSink) writeDirectory(earlier []byte, count int64) (int64, error) {
	b, at := earlier, z.end
	for i := range z.entries {
		if b = z.entries[i].appendCentral(b); len(b) >= chunkSize {
			if err := z.writeAt(b, at); err != nil {
				return 0, err
			}
			b, at = b[:0], at+int64(len(b))
		}
	}
	b = directory{count + int64(len(z.entries)), at + int64(len(b)) - z.end, z.end}.appendEnd(b)
	if err := z.writeAt(b, at); err != nil {
		return 0, err
	}
	size := at + int64(len(b))
	return size, z.file.Truncate(size)
}

func (z *zipSink) commit() error { return z.file.Commit() }
func (z *zipSink) abort()        { z.file.Abort() }
