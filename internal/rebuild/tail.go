package rebuild

import (
	"slices"
	"sync"
)

// maxTail is how much of a command's messages is kept.
const maxTail = 32 << 10

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*maxTail {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-maxTail:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.kept) }

// A capped buffer keeps all that is written to it or, if that is more than it has room for, nothing.
type capped struct {
	room int
	// blocks never move, where one growing slice would leave several times its size to the collector.
	blocks [][]byte
}

func (c *capped) Write(p []byte) (int, error) {
	last := len(c.blocks) - 1
	switch c.room -= len(p); {
	case c.over():
		c.blocks = nil
	case last >= 0 && len(c.blocks[last])+len(p) <= cap(c.blocks[last]):
		c.blocks[last] = append(c.blocks[last], p...)
	default:
		c.blocks = append(c.blocks, append(make([]byte, 0, 256<<10), p...))
	}
	return len(p), nil
}

func (c *capped) over() bool { return c.room < 0 }

func (c *capped) bytes() []byte { return slices.Concat(c.blocks...) }
