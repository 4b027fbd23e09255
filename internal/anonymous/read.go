package anonymous

import (
	"bufio"
	"context"
	"io"
	"sync"

	"github.com/artifact/artifact/internal/ahead"
)

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// buffer prepares a file to be searched. Call release before closing the file.
func buffer(ctx context.Context, file io.Reader) (content *bufio.Reader, release func()) {
	early := ahead.NewReader(interruptible{ctx, file})
	content = buffers.Get().(*bufio.Reader)
	content.Reset(early)
	return content, func() {
		early.Stop()
		buffers.Put(content)
	}
}

// interruptible lets Ctrl-C end the reading of a large file.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
