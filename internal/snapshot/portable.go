package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/source"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// A file is one of the project's files, packed or held by reference.
type file struct {
	tree.Entry
	// portable is a digest that is the same in every checkout.
	portable digest.Digest
}

// readFiles returns all the files that the survey saw, sorted.
func readFiles(ctx context.Context, s *survey.Survey) ([]file, error) {
	all := slices.Concat(s.Files.Listing, s.Unpacked)
	for name, d := range s.Project.Data {
		content, here := s.Store.Reference(manifest.DataReference, name)
		if !here {
			continue
		}
		inside, err := s.Inside(content)
		if err != nil {
			return nil, err
		}
		if !content.Folder {
			inside = tree.Listing{{Digest: content.Digest}}
		}
		for _, e := range inside {
			all = append(all, tree.Entry{Path: path.Join(d.Path, e.Path), Digest: e.Digest})
		}
	}
	all.Sort()
	all = slices.CompactFunc(all, func(a, b tree.Entry) bool { return a.Path == b.Path })
	files := make([]file, len(all))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range all {
		files[i].Entry = e
	}
	for batch := range slices.Chunk(files, min(len(files)/(4*runtime.GOMAXPROCS(0))+1, 128)) {
		g.Go(func() (err error) {
			in := bufio.NewReaderSize(nil, 64<<10)
			for i := 0; i < len(batch) && err == nil; i++ {
				if err = ctx.Err(); err == nil {
					batch[i].portable, err = portable(s, batch[i].Entry, in)
				}
			}
			return err
		})
	}
	return files, g.Wait()
}

const (
	// maxConverted is the size above which a file's line ends are taken as they are.
	maxConverted = 100 << 20
	// sniffed is how far git looks for the zero byte that marks a binary file.
	sniffed = 8000
)

// portable returns the digest of a text with LF for CRLF, of what an LFS pointer stands for, or else of the bytes.
// It reads through in.
func portable(s *survey.Survey, e tree.Entry, in *bufio.Reader) (digest.Digest, error) {
	open := s.Files.Opener
	if !s.Files.Has(e.Path) {
		place := filepath.Join(s.Dir, e.Path)
		info, err := os.Stat(place)
		if err != nil {
			return e.Digest, nil //nolint:nilerr // it lies outside the project, where git converts nothing
		}
		e.Size, open = info.Size(), func(string) (io.ReadCloser, error) { return os.Open(place) }
	}
	if e.Size > maxConverted {
		return e.Digest, nil
	}
	f, err := open(e.Path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	in.Reset(f)
	head, err := in.Peek(sniffed)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return "", err
	case bytes.IndexByte(head, 0) >= 0:
		return e.Digest, nil
	case source.IsLFSPointer(head):
		_, rest, _ := strings.Cut(string(head), "\noid ")
		if oid := digest.Digest(strings.TrimSpace(strings.SplitN(rest, "\n", 2)[0])); oid.Validate() == nil {
			return oid, nil
		}
	}
	var size int64
	if err := text.WithLF(in, func(part []byte) { size += int64(len(part)) }); err != nil || size == e.Size {
		return e.Digest, err
	}
	again, err := open(e.Path)
	if err != nil {
		return "", err
	}
	defer again.Close()
	in.Reset(again)
	hasher := tree.NewHasher()
	err = text.WithLF(in, func(part []byte) { hasher.Write(part) })
	return hasher.Digest(), err
}

func withLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
