package tree

import (
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// maxIdle is how many folders a [Reader] holds open. Linux pauses all threads
// for milliseconds each time that a process needs more than 64, 128, … descriptors.
const maxIdle = 16

// A Reader opens many files whose digests are known beforehand. Since a wrong
// byte then shows by itself, it asks only for a file's size, and it opens each
// from its folder. It is safe for concurrent use.
type Reader struct {
	// Root is the folder that the paths start from.
	Root string

	mu   sync.Mutex
	idle []openedFolder // the last used last
}

type openedFolder struct {
	folderHandle
	dir string
}

// Open reads a file that [Names] found, and gives its size.
func (r *Reader) Open(name string) (io.ReadCloser, int64, error) {
	dir, base := path.Split(name)
	folder, err := r.take(dir)
	if err != nil {
		return nil, 0, unreadable(name, err)
	}
	h, err := folder.open(base)
	r.give(folder)
	if err != nil {
		return nil, 0, unreadable(name, err)
	}
	return whole(h, name)
}

// OpenVerified is [Verified] for the file at disk.
func OpenVerified(disk string, e Entry) (io.ReadCloser, error) {
	h, err := openHandle(disk)
	if err != nil {
		return nil, unreadable(e.Path, err)
	}
	f, _, err := whole(h, e.Path)
	if err != nil {
		return nil, err
	}
	return Verified(f, e), nil
}

// whole reads as much as a file holds now.
func whole(h handle, name string) (io.ReadCloser, int64, error) {
	size, err := h.Seek(0, io.SeekEnd)
	if err != nil {
		h.Close()
		return nil, 0, unreadable(name, err)
	}
	return &Source{file: File{Path: name, Size: size}, handle: h}, size, nil
}

// take returns an open folder that no other goroutine is using.
func (r *Reader) take(dir string) (openedFolder, error) {
	r.mu.Lock()
	for i, folder := range slices.Backward(r.idle) {
		if folder.dir == dir {
			r.idle = slices.Delete(r.idle, i, i+1)
			r.mu.Unlock()
			return folder, nil
		}
	}
	r.mu.Unlock()
	h, err := openFolder(filepath.Join(r.Root, dir))
	return openedFolder{h, dir}, err
}

func (r *Reader) give(folder openedFolder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == maxIdle {
		r.idle[0].Close()
		r.idle = slices.Delete(r.idle, 0, 1)
	}
	r.idle = append(r.idle, folder)
}

// Close closes the folders, once nothing is being opened.
func (r *Reader) Close() (err error) {
	for _, folder := range r.idle {
		err = errors.Join(err, folder.Close())
	}
	r.idle = nil
	return err
}
