package tree

import (
	"io/fs"
	"os"
	"path/filepath"
)

type handle struct{ *os.File }

func openHandle(path string) (handle, error) {
	f, err := os.Open(path)
	return handle{f}, err
}

func (h handle) meta() (meta, error) { return metaOf(h.Stat()) }

func openDir(path string) (*os.File, error) { return os.Open(path) }

func statPath(path string) (meta, error) { return metaOf(os.Stat(path)) }

func statIn(dir *os.File, name string) (meta, error) {
	return metaOf(os.Lstat(filepath.Join(dir.Name(), name)))
}

// metaOf gives no ctime, so nothing is cached on Windows.
func metaOf(info fs.FileInfo, err error) (meta, error) {
	if err != nil {
		return meta{}, err
	}
	return meta{info.Mode(), info.Size(), stamp{mtime: info.ModTime().UnixNano()}}, nil
}

// A folderHandle is a folder's path.
type folderHandle string

func openFolder(path string) (folderHandle, error) { return folderHandle(path), nil }
func (f folderHandle) open(name string) (handle, error) {
	return openHandle(filepath.Join(string(f), name))
}
func (folderHandle) Close() error { return nil }
