package ahead

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestSameBytesAndSameError(t *testing.T) {
	data := make([]byte, plainSize+3*blockSize+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{0, plainSize, plainSize + 1, plainSize + 2*blockSize, len(data)} {
		for _, end := range []error{nil, io.ErrUnexpectedEOF} {
			source := iotest.HalfReader(bytes.NewReader(data[:size]))
			if end != nil {
				source = io.MultiReader(source, iotest.ErrReader(end))
			}
			r := NewReader(source)
			got, err := io.ReadAll(r)
			if r.Stop(); !bytes.Equal(got, data[:size]) || !errors.Is(err, end) {
				t.Errorf("%d bytes and %v came back as %d and %v", size, end, len(got), err)
			}
		}
	}
}

func TestStopWaitsForTheBlockUnderWay(t *testing.T) {
	source := bytes.NewReader(make([]byte, 4*plainSize))
	r := NewReader(source)
	for _, n := range []int64{plainSize, 1} {
		if _, err := io.CopyN(io.Discard, r, n); err != nil {
			t.Fatal(err)
		}
	}
	if r.Stop(); source.Len() != 3*plainSize-2*blockSize {
		t.Errorf("%d bytes are left", source.Len())
	}
}
