// Package ahead reads a long file on another core, where it is inflated and
// checked against its digest while the caller works on what came before.
//
// A [Reader] gives the same bytes, and then the same error, as what it reads.
package ahead

import "io"

// The first plainSize bytes are read in the ordinary way, so that a short file costs nothing more.
const (
	plainSize = 1 << 20
	blockSize = 256 << 10
)

// A Reader reads one block ahead. It must be stopped.
type Reader struct {
	r    io.Reader
	read int
	// current is being handed out, from at, while the next is filled.
	current block
	at      int
	next    chan block
}

type block struct {
	data []byte
	err  error
}

// NewReader returns a reader of r.
func NewReader(r io.Reader) *Reader { return &Reader{r: r} }

func (a *Reader) Read(p []byte) (int, error) {
	if a.read < plainSize {
		n, err := a.r.Read(p)
		if err == nil {
			a.read += n
		}
		return n, err
	}
	if a.next == nil {
		a.next, a.current.data = make(chan block, 1), make([]byte, 0, blockSize)
		go a.fill(make([]byte, blockSize))
	}
	for a.at == len(a.current.data) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		spent := a.current.data
		if a.current, a.at = <-a.next, 0; a.current.err == nil {
			go a.fill(spent[:blockSize])
		}
	}
	n := copy(p, a.current.data[a.at:])
	a.at += n
	return n, nil
}

// fill is not [io.ReadFull], which would hide whether the file ended or was cut short.
func (a *Reader) fill(buffer []byte) {
	var b block
	for len(b.data) < len(buffer) && b.err == nil {
		var n int
		n, b.err = a.r.Read(buffer[len(b.data):])
		b.data = buffer[:len(b.data)+n]
	}
	a.next <- b
}

// Stop waits until nothing reads the file, so that it may be closed.
func (a *Reader) Stop() {
	if a.next != nil && a.current.err == nil {
		<-a.next
	}
}
