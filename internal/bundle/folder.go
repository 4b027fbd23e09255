package bundle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

// A folderSink writes an artifact as a folder.
type folderSink struct {
	dir  *safefile.Dir
	size int64
}

func newFolderSink(out string) (*folderSink, error) {
	dir, err := safefile.CreateDir(out)
	return &folderSink{dir: dir}, err
}

func (f *folderSink) add(ctx context.Context, inputs []input) error {
	last := "."
	for _, in := range inputs {
		f.size += in.Size
		if !filepath.IsLocal(filepath.FromSlash(in.Path)) {
			return fmt.Errorf("this system cannot have a file named %q; write a ZIP instead", in.Path)
		}
		if dir := path.Dir(in.Path); dir != last {
			if err := os.MkdirAll(filepath.Join(f.dir.Path, dir), 0o777); err != nil {
				return err
			}
			last = dir
		}
	}
	return hashInputs(ctx, inputs, func(i int, s source) (tree.Stream, error) {
		perm := fs.FileMode(0o666)
		if inputs[i].executable {
			perm = 0o777
		}
		out, err := os.OpenFile(filepath.Join(f.dir.Path, inputs[i].Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		return &fileCopy{Reader: io.TeeReader(s, out), from: s, to: out, entry: inputs[i].Entry}, err
	})
}

// A fileCopy writes a source to a file as it is hashed.
type fileCopy struct {
	io.Reader
	from  source
	to    *os.File
	entry *tree.Entry
}

func (c *fileCopy) Finish(d digest.Digest) error {
	c.entry.Digest = d
	return c.from.Finish(d)
}

func (c *fileCopy) Close() error { return cmp.Or(c.to.Close(), c.from.Close()) }

func (f *folderSink) seal(sums input) (int64, error) {
	os.Remove(filepath.Join(f.dir.Path, sumsName)) // that of an earlier seal
	defer func(size int64) { f.size = size }(f.size)
	err := f.add(context.Background(), []input{sums})
	return f.size, err
}

func (f *folderSink) commit() error { return f.dir.Replace() }
func (f *folderSink) abort()        { f.dir.Abort() }

// folderRoot returns the folder that holds SHA256SUMS: dir, or the only folder
// in it, as when a ZIP was unpacked there.
func folderRoot(dir string) (string, error) {
	for range maxWrapping + 1 {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return tolerated(e.Name()) || e.Name() == ".git" })
		names := make([]string, len(entries))
		for i, e := range entries {
			names[i] = e.Name()
		}
		if slices.Contains(names, sumsName) {
			return dir, nil
		}
		if len(entries) != 1 || !entries[0].IsDir() {
			for _, name := range names {
				if _, err := os.Lstat(filepath.Join(dir, name, sumsName)); err == nil && !slices.Contains(names, "artifact.yaml") {
					return "", invalidSums("is not there, but the folder %q has one, and may be the artifact", name).Remedied("Name that folder instead.")
				}
			}
			return "", noSums(names)
		}
		dir = filepath.Join(dir, names[0])
	}
	return "", noSums(nil)
}

// folderMembers lists the files of the artifact whose root is dir, without their sizes.
func folderMembers(dir string) ([]member, error) {
	found, err := tree.Names(dir, func(path string, _ bool) bool { return path == ".git" })
	switch {
	case err != nil:
		return nil, err
	case len(found.Links) > 0:
		return nil, unsafeArchive("%q is a link, and an artifact holds none", found.Links[0].Path).
			Remedied("If git-annex or a download cache made the link, copy the folder with `cp -RL` and check the copy.")
	case len(found.Other) > 0:
		return nil, unsafeArchive("%q is a device, socket or pipe, and an artifact holds only regular files", found.Other[0])
	}
	members := make([]member, len(found.Files))
	for i := range found.Files {
		members[i].name = found.Files[i].Path
	}
	return members, nil
}
