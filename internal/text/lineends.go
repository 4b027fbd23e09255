package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// WithLF passes on all of in, part by part, with LF in place of CRLF.
func WithLF(in *bufio.Reader, emit func(part []byte)) error {
	for {
		part, err := in.Peek(in.Size())
		if err == nil {
			part = bytes.TrimSuffix(part, []byte("\r")) // keep it with the LF that may follow
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		if len(part) == 0 {
			return nil
		}
		if bytes.Contains(part, []byte("\r\n")) {
			emit(bytes.ReplaceAll(part, []byte("\r\n"), []byte("\n")))
		} else {
			emit(part)
		}
		_, _ = in.Discard(len(part)) // buffered, so it cannot fail
	}
}
