package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/shani"
)

const (
	// readSize keeps both of a core's buffers in its second-level cache.
	readSize = 128 << 10
	// maxWorkers bounds memory. Storage is the limit long before it.
	maxWorkers = 64
	// maxShare is how many short streams a core takes at once, so that cores work in different folders.
	maxShare = 128
)

var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// A Stream is bytes to hash. Whatever else must happen to those very bytes,
// such as scanning or copying them, happens in its Read.
type Stream interface {
	io.ReadCloser
	// Finish receives the digest after Read has returned io.EOF, before Close.
	Finish(digest.Digest) error
}

// HashStreams hashes len(sizes) streams on all cores, two at a time on each
// where that is faster, and stops at the first error. The sizes only order the
// work. If open returns nil, there is nothing to do for that index.
func HashStreams(ctx context.Context, sizes []int64, open func(i int) (Stream, error)) error {
	order := largestFirst(sizes)
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, len(order))
	group, ctx := errgroup.WithContext(ctx)
	// Each core has one stream before any has two.
	var taken atomic.Int64
	taken.Store(int64(workers))
	for i := range workers {
		group.Go(func() error {
			end := i + 1
			return work(ctx, func() (s Stream, err error) {
				for ; s == nil && err == nil; i++ {
					if i == end {
						n := 1
						if i < len(order) && sizes[order[i]] <= readSize {
							n = min(1+(len(order)-i)/(8*workers), maxShare)
						}
						end = int(taken.Add(int64(n)))
						i = end - n
					}
					if i >= len(order) {
						break
					}
					s, err = open(order[i])
				}
				return s, err
			})
		})
	}
	return group.Wait()
}

// largestFirst starts the long streams early, so that none is left for last.
// Short ones keep their order, which is that of the disk.
func largestFirst(sizes []int64) []int {
	var long []int
	short := make([]int, 0, len(sizes))
	for i, size := range sizes {
		if size > readSize {
			long = append(long, i)
		} else {
			short = append(short, i)
		}
	}
	slices.SortStableFunc(long, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return append(long, short...)
}

// A lane is one of the two messages that a core hashes at a time.
type lane struct {
	hasher  *Hasher
	pending []byte // read but not yet hashed
	stream  Stream
	ended   bool
	buf     *[readSize]byte
}

// work hashes the streams that next gives until it gives nil.
func work(ctx context.Context, next func() (Stream, error)) error {
	var lanes [2]lane
	for i := range lanes {
		lanes[i] = lane{hasher: NewHasher(), buf: readBuffers.Get().(*[readSize]byte)}
		defer lanes[i].release()
	}
	for {
		for i := range shani.Lanes() {
			if err := lanes[i].fill(ctx, next); err != nil {
				return err
			}
		}
		if lanes[0].stream == nil && lanes[1].stream == nil {
			return nil
		}
		advance(&lanes[0], &lanes[1])
	}
}

// fill gives l bytes to hash, unless no stream is left.
func (l *lane) fill(ctx context.Context, next func() (Stream, error)) error {
	for len(l.pending) == 0 {
		err := ctx.Err()
		switch {
		case err != nil:
		case l.stream == nil:
			var s Stream
			if s, err = next(); err != nil || s == nil {
				return err
			}
			l.stream = s
		case l.ended:
			err = l.finish()
		default:
			err = l.read()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read fills the buffer, so that only a stream's last part ends within a block.
func (l *lane) read() error {
	for n := 0; n < readSize && !l.ended; {
		m, err := l.stream.Read(l.buf[n:])
		n += m
		l.pending, l.ended = l.buf[:n], errors.Is(err, io.EOF)
		if err != nil && !l.ended {
			return err
		}
	}
	return nil
}

func (l *lane) finish() error {
	err := cmp.Or(l.stream.Finish(l.hasher.Digest()), l.stream.Close())
	l.hasher.Reset()
	l.stream, l.ended = nil, false
	return err
}

func (l *lane) release() {
	if l.stream != nil {
		l.stream.Close()
	}
	readBuffers.Put(l.buf)
}

// advance hashes until at least one of the lanes has nothing pending.
func advance(a, b *lane) {
	if len(a.pending) == 0 || 0 < len(b.pending) && len(b.pending) < len(a.pending) {
		a, b = b, a
	}
	if n := len(a.pending) &^ (sha256.BlockSize - 1); n > 0 && len(b.pending) > 0 {
		shani.Write2(a.hasher.Hash, b.hasher.Hash, a.pending[:n], b.pending[:n])
		a.pending, b.pending = a.pending[n:], b.pending[n:]
	}
	a.hasher.Write(a.pending)
	a.pending = nil
}

// SumAll returns the digest of each message. It works on the calling
// goroutine, on two messages at a time where that is faster.
func SumAll(messages [][]byte) []digest.Digest {
	sums := make([]digest.Digest, len(messages))
	lanes := [2]lane{{hasher: NewHasher()}, {hasher: NewHasher()}}
	held := [2]int{-1, -1}
	for next := 0; next < len(messages) || held != [2]int{-1, -1}; advance(&lanes[0], &lanes[1]) {
		for i := range shani.Lanes() {
			l := &lanes[i]
			if len(l.pending) > 0 {
				continue
			}
			if held[i] >= 0 {
				sums[held[i]], held[i] = l.hasher.Digest(), -1
				l.hasher.Reset()
			}
			if next < len(messages) {
				l.pending, held[i] = messages[next], next
				next++
			}
		}
	}
	return sums
}
