//go:build unix

package tree

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A handle is a bare descriptor. For small files the set-up of an os.File
// costs as much as the reading.
type handle int

// A folderHandle is an open folder.
type folderHandle struct{ handle }

func openFolder(path string) (folderHandle, error) {
	h, err := openHandle(path)
	return folderHandle{h}, err
}

func openHandle(path string) (handle, error) { return folderHandle{unix.AT_FDCWD}.open(path) }

// open never blocks, even if a named pipe has taken the file's place.
func (f folderHandle) open(name string) (h handle, err error) {
	err = uninterrupted(func() error {
		fd, err := unix.Openat(int(f.handle), name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
		h = handle(fd)
		return err
	})
	return h, err
}

func (h handle) ReadAt(p []byte, offset int64) (n int, err error) {
	err = uninterrupted(func() error {
		n, err = unix.Pread(int(h), p, offset)
		return err
	})
	return max(n, 0), err
}

func (h handle) Seek(offset int64, whence int) (int64, error) {
	return unix.Seek(int(h), offset, whence)
}

func (h handle) Close() error { return unix.Close(int(h)) }

func (h handle) meta() (meta, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstat(int(h), &st) })
	return metaOf(&st), err
}

func openDir(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
}

func statPath(path string) (meta, error) { return statAt(unix.AT_FDCWD, path, 0) }

func statIn(dir *os.File, name string) (meta, error) {
	return statAt(int(dir.Fd()), name, unix.AT_SYMLINK_NOFOLLOW)
}

func statAt(dir int, name string, flags int) (meta, error) {
	var st unix.Stat_t
	err := uninterrupted(func() error { return unix.Fstatat(dir, name, &st, flags) })
	return metaOf(&st), err
}

func metaOf(st *unix.Stat_t) meta {
	mode := fs.FileMode(st.Mode & 0o777)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return meta{mode, st.Size, stamp{mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino}}
}

// uninterrupted repeats a call that a signal cut short, as happens on network
// and FUSE file systems.
func uninterrupted(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return err
		}
	}
}
