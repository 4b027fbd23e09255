package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/finding"
)

// An Inspector sees a file's bytes in order, in the same pass that hashes them.
type Inspector interface {
	io.Writer
	// Finish reports whether the file need not be seen again while unchanged.
	Finish() (clean bool)
}

// Options says what else happens while files are read. The zero value is valid.
// The functions are called from many goroutines at once.
type Options struct {
	// Cache spares the reading of unchanged files.
	Cache *Cache
	// Inspect returns the inspector of a file, or nil for none.
	Inspect func(File) Inspector
	// Progress is told of each further number of bytes dealt with.
	Progress func(bytes int64)
}

// Hash returns the listing of files. A file that cannot be read, or that
// changes meanwhile, gives a [finding.Finding] as the error.
func Hash(ctx context.Context, files []File, o Options) (Listing, error) {
	l := make(Listing, len(files))
	var unknown []int
	var sizes []int64
	for i, f := range files {
		l[i] = Entry{Path: f.Path, Size: f.Size}
		if d, clean := o.Cache.lookup(f); d != "" && (clean || o.Inspect == nil) {
			l[i].Digest = d
			o.progress(f.Size)
		} else {
			unknown, sizes = append(unknown, i), append(sizes, f.Size)
		}
	}
	err := HashStreams(ctx, sizes, func(i int) (Stream, error) {
		f, e := files[unknown[i]], &l[unknown[i]]
		s, err := o.Open(f)
		if err != nil {
			return nil, err
		}
		if d, _ := o.Cache.lookup(f); d != "" && s.inspector == nil {
			e.Digest = d
			o.progress(f.Size)
			return nil, s.Close()
		}
		return listed{s, e}, nil
	})
	if err != nil {
		return nil, err
	}
	l.Sort()
	return l, nil
}

// listed is a Source that fills in its entry.
type listed struct {
	*Source
	entry *Entry
}

func (s listed) Finish(d digest.Digest) error {
	s.entry.Digest = d
	return s.Source.Finish(d)
}

func (o Options) progress(n int64) {
	if o.Progress != nil {
		o.Progress(n)
	}
}

// A Source is one pass over a file, and a [Stream]. It gives exactly the size
// that the file was found with, or a [finding.Finding] as the error.
type Source struct {
	file      File // as it was when opened
	handle    handle
	options   Options
	inspector Inspector
	settled   bool // a further write would change the file's stamp
	offset    int64
	closed    bool
}

// Open starts a pass over f. It never takes the cache's word.
func (o Options) Open(f File) (*Source, error) {
	now := o.Cache.now()
	h, err := openHandle(f.Disk)
	if err != nil {
		return nil, unreadable(f.Path, err)
	}
	s := &Source{file: f, handle: h, options: o}
	if s.file.stamp, err = s.stat(); err != nil {
		h.Close()
		return nil, err
	}
	s.settled = s.file.stamp.settledBy(now)
	if o.Inspect != nil {
		s.inspector = o.Inspect(f)
	}
	return s, nil
}

func (s *Source) stat() (stamp, error) {
	m, err := s.handle.meta()
	if err != nil {
		return stamp{}, unreadable(s.file.Path, err)
	}
	if !m.mode.IsRegular() || m.size != s.file.Size {
		return stamp{}, s.changed()
	}
	return m.stamp, nil
}

// Read is [Source.Fill] and [Source.Show] for the next bytes.
func (s *Source) Read(p []byte) (int, error) {
	p = p[:min(int64(len(p)), s.file.Size-s.offset)]
	if err := s.Fill(p, s.offset); err != nil {
		return 0, err
	}
	if err := s.Show(p); err != nil {
		return 0, err
	}
	if s.offset += int64(len(p)); s.offset == s.file.Size {
		return len(p), io.EOF
	}
	return len(p), nil
}

// Fill reads all of p from the given offset. It is safe for concurrent use.
func (s *Source) Fill(p []byte, offset int64) error {
	for len(p) > 0 {
		n, err := s.handle.ReadAt(p, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return unreadable(s.file.Path, err)
		}
		if n == 0 {
			return s.changed()
		}
		p, offset = p[n:], offset+int64(n)
	}
	return nil
}

// Show passes the file's next bytes to its inspector.
func (s *Source) Show(p []byte) error {
	s.options.progress(int64(len(p)))
	if s.inspector == nil {
		return nil
	}
	_, err := s.inspector.Write(p)
	return err
}

// Release closes a file that was read whole, and fails if it has changed meanwhile.
// [Source.Finish] does that too: call this to hold fewer files open.
func (s *Source) Release() error {
	if s.closed {
		return nil
	}
	after, err := s.stat()
	if err == nil && after != s.file.stamp {
		err = s.changed()
	}
	return cmp.Or(err, s.Close())
}

// Finish ends a pass in which every byte was shown and hashed to d.
func (s *Source) Finish(d digest.Digest) error {
	if err := s.Release(); err != nil {
		return err
	}
	clean := s.inspector != nil && s.inspector.Finish()
	if s.settled {
		s.options.Cache.store(s.file, d, clean)
	}
	return nil
}

// Close closes the file, unless it is closed.
func (s *Source) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	return s.handle.Close()
}

func (s *Source) changed() error {
	return finding.New("file-changed", s.file.Path, "changed while it was being read").
		Remedied("Wait for whatever writes it to finish, then try again.")
}

// unreadable returns an error that is both a finding and its cause, so that
// callers can still ask whether the file exists.
func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return unreadableError{finding.New("file-unreadable", path, "cannot be read: %v", err), err}
}

type unreadableError struct {
	finding.Finding
	cause error
}

func (e unreadableError) Unwrap() []error { return []error{e.Finding, e.cause} }
