package bundle

import (
	"context"
	"math/bits"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A file is judged by evenly spread samples: a header or an index at one end
// says little of the rest.
const (
	sampleLen    = 256
	smallSamples = 4
	largeSamples = 32
)

// Gzipped reports whether a file is read through gzip. [Writer] never compresses
// one again, so that it expands no more in a ZIP than on its author's disk.
func Gzipped(name string) bool { return strings.EqualFold(path.Ext(name), ".gz") }

// splitStored returns the inputs that are gzipped, or are large and would hardly
// shrink, and all the others.
func splitStored(ctx context.Context, inputs []input) (stored, rest []input, err error) {
	store := make([]bool, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, in := range inputs {
		if store[i] = Gzipped(in.Path); !store[i] && in.Size > chunkSize && ctx.Err() == nil {
			group.Go(func() error {
				shrinks, err := probeLarge(in)
				store[i] = !shrinks
				return err
			})
		}
	}
	rest = make([]input, 0, len(inputs))
	err = group.Wait()
	for i, in := range inputs {
		if store[i] {
			stored = append(stored, in)
		} else {
			rest = append(rest, in)
		}
	}
	return stored, rest, err
}

func probeLarge(in input) (shrinks bool, err error) {
	s, err := in.peek()
	if err != nil {
		return false, err
	}
	defer s.Close()
	var h histogram
	sample := make([]byte, sampleLen)
	for i := range int64(largeSamples) {
		if err := s.Fill(sample, in.Size/(2*largeSamples)*(2*i+1)); err != nil {
			return false, err
		}
		h.add(sample)
	}
	return h.shrinks(), nil
}

func probeSmall(data []byte) (shrinks bool) {
	var h histogram
	switch {
	case len(data) < 64:
		return false
	case len(data) <= smallSamples*sampleLen:
		h.add(data)
	default:
		for i := range smallSamples {
			h.add(data[len(data)/smallSamples*i:][:sampleLen])
		}
	}
	return h.shrinks()
}

type histogram [256]uint32

func (h *histogram) add(p []byte) {
	for _, c := range p {
		h[c]++
	}
}

// shrinks reports whether the entropy is under 6.875 bits a byte. Weights in
// float32 have about 7.3, so they would lose 8% at a tenth of the speed.
func (h *histogram) shrinks() bool {
	var total, weighted uint64
	table := smallWeights()
	for _, n := range h {
		if total += uint64(n); n < uint32(len(table)) {
			weighted += table[n]
		} else {
			weighted += weight(uint64(n))
		}
	}
	return weight(total)-weighted < total*(6<<8+224)
}

func weight(n uint64) uint64 { return n * log2(n) }

var smallWeights = sync.OnceValue(func() (table *[256]uint64) {
	table = new([256]uint64)
	for n := range table {
		table[n] = weight(uint64(n))
	}
	return table
})

// log2 returns the logarithm in 256ths, to within 3. It is in integers because
// floating point may round otherwise on another processor.
func log2(n uint64) uint64 {
	n = max(n, 1)
	whole := bits.Len64(n) - 1
	part := n << 8 >> whole & 0xff
	return uint64(whole)<<8 + part + part*(256-part)*89>>16
}
