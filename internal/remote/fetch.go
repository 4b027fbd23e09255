package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/artifact/artifact/internal/safefile"
	"github.com/artifact/artifact/internal/tree"
)

// Fetch downloads every item that is not at its Dest yet. One failure does not
// stop the others; the error joins those of the results. A download that stops
// leaves a hidden .part file, from which the next one goes on.
func Fetch(ctx context.Context, items []Item, o Options) ([]Result, error) {
	s := newSession(o)
	return s.all(ctx, items, s.fetch)
}

// A body is a file's bytes from start on.
type body struct {
	io.ReadCloser
	start int64
	size  int64 // of the whole file, or −1
	// encoded says that the server calls these bytes a compressed form of the file.
	encoded bool
}

// An opener reads a file from offset if it can, and else from its start.
type opener func(ctx context.Context, offset int64) (body, error)

func (s *session) opener(ctx context.Context, uri string) (opener, error) {
	switch scheme(uri) {
	case "http", "https":
		return s.web(uri, "")
	case "hf":
		address, err := hubURL(hubEndpoint(), uri)
		if err != nil {
			return nil, err
		}
		return s.web(address, os.Getenv("HF_ENDPOINT"))
	case "s3":
		return s.s3(ctx, uri)
	case "", "file":
		return s.local(uri)
	}
	return nil, refuse("only https://, http://, s3://, hf:// and file paths can be fetched", useCopy)
}

func (s *session) fetch(ctx context.Context, item Item) (skipped bool, err error) {
	if item.Size == 0 && item.Digest != tree.Sum(nil) {
		item.Size = -1
	}
	if there, err := s.present(item); there || err != nil {
		return there, err
	}
	open, err := s.opener(ctx, item.URI)
	if err != nil {
		return false, err
	}
	p, err := openPart(item)
	if err != nil {
		return false, err
	}
	defer p.close()
	err = s.retry(ctx, func(ctx context.Context, alive func()) (int64, error) {
		err := p.complete(ctx, open, func() { alive(); s.progress(item, p.size) })
		return p.size, err
	})
	if err != nil {
		return false, err
	}
	if there, err := s.present(item); there || err != nil {
		return there, errors.Join(err, p.reset())
	}
	s.progress(item, p.size)
	return false, p.commit()
}

// present reports whether the right file is at item.Dest. Any other is an error.
func (s *session) present(item Item) (bool, error) {
	if _, err := os.Lstat(item.Dest); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	f, size, err := openRegular(item.Dest)
	if err != nil {
		return false, err
	}
	defer f.Close()
	if same, err := holds(f, item); err != nil {
		return false, err
	} else if !same {
		return false, mismatch("Move that file away and fetch again.", "a different file already has this name, and was left as it is")
	}
	s.progress(item, size)
	return true, nil
}

func holds(r io.Reader, item Item) (bool, error) {
	hash := tree.NewHasher()
	_, err := io.Copy(hash, r)
	return hash.Digest() == item.Digest, err
}

// openRegular refuses devices and pipes, which may never end.
func openRegular(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	var f *os.File
	if err == nil {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil, 0, refuse(err.Error(), "Check that the path names a file that you can read.")
	}
	return f, info.Size(), nil
}

func (s *session) local(path string) (opener, error) {
	if !s.AllowLocal {
		return nil, refuse("this is a file on your own machine", "If you expect the artifact to read it, pass --allow-local.")
	}
	if scheme(path) == "file" {
		u, err := url.Parse(path)
		if err != nil || u.Host != "" && u.Host != "localhost" {
			return nil, refuse("a file URI has the form file:///path", useCopy)
		}
		if path = u.Path; filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
			path = path[1:]
		}
	}
	return func(context.Context, int64) (body, error) {
		f, size, err := openRegular(path)
		return body{ReadCloser: f, size: size}, err
	}, nil
}

// A part is a download under way. Its name depends on the digest, so only
// bytes meant for the same file are ever continued.
type part struct {
	item   Item
	file   *os.File
	unlock func()
	hash   *tree.Hasher
	size   int64
}

func openPart(item Item) (*part, error) {
	dir, name := filepath.Split(item.Dest)
	path := filepath.Join(dir, "."+tree.Sum([]byte(name + item.Digest.String())).Encoded()[:24]+".part")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, refuse(err.Error(), "Fetch into a folder in which you can write.")
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, refuse(err.Error(), "Fetch into a folder in which you can write.")
	}
	p := &part{item: item, file: file, hash: tree.NewHasher()}
	var held bool
	if p.unlock, held = safefile.Hold(file); !held {
		file.Close()
		return nil, refuse("another fetch is downloading this file", "Wait for it to finish.")
	}
	if p.size, err = io.Copy(p.hash, file); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *part) close() {
	info, err := p.file.Stat()
	p.file.Close()
	if err == nil && info.Size() == 0 {
		os.Remove(p.file.Name())
	}
	p.unlock()
}

func (p *part) commit() error {
	if err := errors.Join(p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	return os.Rename(p.file.Name(), p.item.Dest)
}

func (p *part) reset() error {
	p.hash, p.size = tree.NewHasher(), 0
	return p.file.Truncate(0)
}

func (p *part) right() bool {
	return p.hash.Digest() == p.item.Digest && (p.item.Size < 0 || p.size == p.item.Size)
}

// complete makes one try at the rest of the file.
func (p *part) complete(ctx context.Context, open opener, moved func()) error {
	if p.right() {
		return nil
	}
	src, err := open(ctx, p.size)
	if err != nil {
		return err
	}
	defer src.Close()
	if src.start != p.size {
		if err := p.reset(); err != nil {
			return err
		}
	}
	if err := p.receive(ctx, src, moved); err != nil || p.right() {
		return err
	}
	if src.start > 0 { // what was kept may be what is wrong
		if err := p.reset(); err != nil {
			return err
		}
		return p.complete(ctx, open, moved)
	}
	return errors.Join(p.diagnose(src), p.reset())
}

// receive appends src to the file, but stops once that is plainly not the item.
func (p *part) receive(ctx context.Context, src body, moved func()) error {
	free, err := safefile.FreeSpace(filepath.Dir(p.file.Name()))
	if err != nil {
		return err
	}
	limit := p.item.Size
	if limit < 0 {
		limit = p.size + free
	} else if src.size >= 0 && src.size != limit {
		limit = 0
	}
	if max(p.item.Size, min(src.size, limit+1))-p.size > free {
		return refuse(fmt.Sprintf("the file does not fit in the %d bytes free on this disk", free), "Make room, or fetch into another folder.")
	}
	buf := make([]byte, 256<<10)
	for p.size <= max(limit, glance) && ctx.Err() == nil {
		n, readErr := src.Read(buf)
		if _, err := p.file.WriteAt(buf[:n], p.size); err != nil {
			return err
		}
		p.hash.Write(buf[:n])
		p.size += int64(n)
		if n > 0 {
			moved()
		}
		switch {
		case errors.Is(readErr, io.EOF) && (src.size >= 0 || p.size >= p.item.Size || p.impostor() != ""):
			return nil
		case errors.Is(readErr, io.EOF), errors.Is(readErr, io.ErrUnexpectedEOF):
			return fmt.Errorf("the download was cut short after %d bytes", p.size)
		case readErr != nil:
			return readErr
		}
	}
	return ctx.Err()
}

// glance is how much of a wrong file is read to say what it is.
const glance = 32 << 10

// diagnose says what came in place of the item.
func (p *part) diagnose(src body) error {
	const changed = "The file at this URI is not the one that the authors used. Ask them for it."
	if what := p.impostor(); what != "" {
		return refuse("the server sent "+what+" in place of the file", directLink(p.item.URI)+useCopy)
	}
	switch want, announced := p.item.Size, src.size; {
	case src.encoded:
		return refuse("the server sends the file only in a compressed form (Content-Encoding), which is not what was recorded", useCopy)
	case want >= 0 && announced >= 0 && announced != want:
		return mismatch(changed, "has %d bytes, not the %d recorded", announced, want)
	case want >= 0 && p.size > want:
		return mismatch(changed, "has more than the %d bytes recorded", want)
	}
	return mismatch(changed, "has the digest %s, not the %s recorded", p.hash.Digest(), p.item.Digest)
}

// impostor names what servers send in place of data. That says nothing
// about the data, so it is no mismatch.
func (p *part) impostor() string {
	head := make([]byte, glance)
	n, _ := p.file.ReadAt(head, 0) // a short file is read whole
	head = bytes.ToLower(bytes.TrimLeft(head[:n], "\ufeff \t\r\n"))
	has := func(s string) bool { return bytes.Contains(head, []byte(s)) }
	page := bytes.HasPrefix(head, []byte("<")) && (has("<html") || has("<!doctype html")) && !strings.HasPrefix(filepath.Ext(p.item.Dest), ".htm")
	switch {
	case page && (has("password") || has("login") || has("log in") || has("sign in") || has("signin") || has("sign-in")):
		return "a login page"
	case page:
		return "a web page"
	case bytes.HasPrefix(head, []byte("version https://git-lfs.github.com/spec/")):
		return "a Git LFS pointer"
	}
	return ""
}
