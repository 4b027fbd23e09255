package bundle

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/tree"
)

const (
	// chunkSize is the most that one task reads. Larger files are deflated in
	// parts of this size, so it is part of what fixes a ZIP's bytes.
	chunkSize = 512 << 10
	// batchFiles bounds the files of one task, and maxTasks the tasks, each
	// of which has about 2 MiB of buffers.
	batchFiles = 32
	maxTasks   = 24
)

// A packer holds one task's buffers.
type packer struct {
	in       [chunkSize]byte
	out      bytes.Buffer
	deflater *flate.Writer
}

var packers = sync.Pool{New: func() any {
	p := new(packer)
	p.deflater, _ = flate.NewWriter(&p.out, flate.BestSpeed) // fails only for an unknown level
	return p
}}

// MaxExpansion is the most that a file which [Writer] compresses expands. A reader may take more for a bomb.
const MaxExpansion = 100

// emptyBlock is a stored Deflate block of no bytes.
const emptyBlock = "\x00\x00\x00\xff\xff"

// deflate appends data to p.out as Deflate blocks that refer to nothing
// earlier and end on a byte boundary. Empty blocks go first if it shrinks too much.
func (p *packer) deflate(data []byte, last bool) error {
	start := p.out.Len()
	if err := p.compress(data, last); err != nil {
		return err
	}
	if short := len(data)/MaxExpansion + 1 - (p.out.Len() - start); short > 0 {
		blocks := bytes.Clone(p.out.Bytes()[start:])
		p.out.Truncate(start)
		p.out.Write(bytes.Repeat([]byte(emptyBlock), short/len(emptyBlock)+1))
		p.out.Write(blocks)
	}
	return nil
}

func (p *packer) compress(data []byte, last bool) error {
	p.deflater.Reset(&p.out)
	if _, err := p.deflater.Write(data); err != nil {
		return err
	}
	if last {
		return p.deflater.Close()
	}
	return p.deflater.Flush()
}

// A queue hands out turns, which are taken in the order handed out.
type queue struct{ last chan struct{} }

type turn struct{ before, done chan struct{} }

func (q *queue) next() turn {
	t := turn{q.last, make(chan struct{})}
	q.last = t.done
	return t
}

// take calls f once all earlier turns have succeeded.
func (t turn) take(ctx context.Context, f func() error) error {
	if t.before != nil {
		select {
		case <-t.before:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := f()
	if err == nil {
		close(t.done)
	}
	return err
}

// A pipeline packs batches of small files and chunks of large ones on all
// cores. Each task learns its offset in turn, then writes without waiting.
type pipeline struct {
	ctx    context.Context
	zip    *zipSink
	tasks  *errgroup.Group
	places queue
}

func (z *zipSink) pipe(parent context.Context, inputs []input, entries []zipEntry) error {
	tasks, ctx := errgroup.WithContext(parent)
	tasks.SetLimit(min(2*runtime.GOMAXPROCS(0), maxTasks))
	p := &pipeline{ctx: ctx, zip: z, tasks: tasks}
	var large []*chunked
	for len(inputs) > 0 && ctx.Err() == nil {
		n := batchLen(inputs)
		if n > 0 {
			b := batch{inputs[:n], entries[:n]}
			p.start(func(pk *packer, place turn) error { return p.packBatch(pk, place, b) })
		} else {
			n, large = 1, append(large, p.startChunks(inputs[0], &entries[0]))
		}
		inputs, entries = inputs[n:], entries[n:]
	}
	err := cmp.Or(tasks.Wait(), parent.Err())
	for _, c := range large {
		c.close()
	}
	return err
}

// batchLen returns how many of the first inputs fit in one task.
func batchLen(inputs []input) int {
	n, size := 0, int64(0)
	for n < min(len(inputs), batchFiles) && size+inputs[n].Size <= chunkSize {
		n, size = n+1, size+inputs[n].Size
	}
	return n
}

func (p *pipeline) start(task func(*packer, turn) error) {
	place := p.places.next()
	p.tasks.Go(func() error {
		pk := packers.Get().(*packer)
		defer packers.Put(pk)
		pk.out.Reset()
		return task(pk, place)
	})
}

// write puts data at the end of the ZIP as of its turn. In that turn, claim
// may first move the end.
func (p *pipeline) write(place turn, data []byte, claim func(end *int64)) error {
	var at int64
	err := place.take(p.ctx, func() error {
		claim(&p.zip.end)
		at = p.zip.end
		p.zip.end += int64(len(data))
		return nil
	})
	if err != nil {
		return err
	}
	return p.zip.writeAt(data, at)
}

type batch struct {
	inputs  []input
	entries []zipEntry
}

func (p *pipeline) packBatch(pk *packer, place turn, b batch) error {
	contents, err := b.read(pk.in[:])
	if err != nil {
		return err
	}
	for i, data := range contents {
		if err := pk.packSmall(&b.entries[i], data); err != nil {
			return err
		}
	}
	out := pk.out.Bytes()
	return p.write(place, out, func(end *int64) {
		for i := range b.entries {
			e := &b.entries[i]
			room := out[e.offset:e.offset]
			e.offset += *end
			e.appendLocal(room)
		}
	})
}

// read loads the batch into buf and hashes it.
func (b batch) read(buf []byte) ([][]byte, error) {
	sources, contents := make([]source, len(b.inputs)), make([][]byte, len(b.inputs))
	for i, in := range b.inputs {
		s, err := in.open()
		if err != nil {
			return nil, err
		}
		defer s.Close()
		sources[i], contents[i], buf = s, buf[:in.Size], buf[in.Size:]
		if err := s.Fill(contents[i], 0); err != nil {
			return nil, err
		}
		if err := cmp.Or(s.Show(contents[i]), s.Release()); err != nil {
			return nil, err
		}
	}
	for i, d := range tree.SumAll(contents) {
		b.inputs[i].Digest = d
		if err := sources[i].Finish(d); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// packSmall appends room for e's header, then its data. It leaves e.offset
// relative to p.out.
func (p *packer) packSmall(e *zipEntry, data []byte) error {
	e.offset, e.crc = int64(p.out.Len()), crc32.ChecksumIEEE(data)
	p.out.Write(e.appendLocal(p.out.AvailableBuffer()))
	start := p.out.Len()
	if probeSmall(data) {
		if err := p.deflate(data, true); err != nil {
			return err
		}
		if e.packed = int64(p.out.Len() - start); e.packed < e.size {
			e.method = methodDeflate
			return nil
		}
		p.out.Truncate(start)
	}
	e.packed = e.size
	p.out.Write(data)
	return nil
}

// A chunked is a large file whose chunks are deflated side by side, and hashed
// in turn.
type chunked struct {
	input  input
	entry  *zipEntry
	source source // nil unless open
	hasher *tree.Hasher
}

func (c *chunked) close() {
	if c.source != nil {
		c.source.Close()
		c.source = nil
	}
}

func (p *pipeline) startChunks(in input, e *zipEntry) *chunked {
	c := &chunked{input: in, entry: e, hasher: tree.NewHasher()}
	s, err := in.open()
	if err != nil {
		p.tasks.Go(func() error { return err })
		return c
	}
	c.source, e.method = s, methodDeflate
	var reads queue
	for offset := int64(0); offset < in.Size && p.ctx.Err() == nil; offset += chunkSize {
		read := reads.next()
		p.start(func(pk *packer, place turn) error { return p.packChunk(pk, read, place, c, offset) })
	}
	return c
}

func (p *pipeline) packChunk(pk *packer, read, place turn, c *chunked, offset int64) error {
	e := c.entry
	data := pk.in[:min(chunkSize, e.size-offset)]
	last := offset+int64(len(data)) == e.size
	if err := c.source.Fill(data, offset); err != nil {
		return err
	}
	if err := read.take(p.ctx, func() error { return c.digest(data, last) }); err != nil {
		return err
	}
	if err := pk.deflate(data, last); err != nil {
		return err
	}
	err := p.write(place, pk.out.Bytes(), func(end *int64) {
		if offset == 0 {
			e.offset = *end
			*end += e.headerLen()
		}
		e.packed += int64(pk.out.Len())
	})
	if err != nil || !last {
		return err
	}
	return p.zip.writeAt(e.appendLocal(nil), e.offset)
}

// digest does what must be done to the chunks in order.
func (c *chunked) digest(data []byte, last bool) error {
	c.hasher.Write(data)
	c.entry.crc = crc32.Update(c.entry.crc, crc32.IEEETable, data)
	if err := c.source.Show(data); err != nil || !last {
		return err
	}
	defer c.close()
	c.input.Digest = c.hasher.Digest()
	return c.source.Finish(c.input.Digest)
}
