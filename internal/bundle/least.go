package bundle

import (
	"context"

	"github.com/artifact/artifact/internal/tree"
)

// Least returns a number of bytes that these files are sure to add to the
// output. It reads only samples of them.
func (w *Writer) Least(ctx context.Context, files []tree.File) (bytes int64, err error) {
	whole := make([]input, len(files))
	for i, f := range files {
		whole[i] = input{Entry: &tree.Entry{Path: f.Path, Size: f.Size}, file: &files[i]}
	}
	if w.zip {
		whole, _, err = splitStored(ctx, whole)
	}
	for _, in := range whole {
		bytes += in.Size
	}
	return bytes, err
}
