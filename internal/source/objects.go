package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// errAbsent means that the repository does not hold an object.
var errAbsent = errors.New("not in this clone")

// objects reads git objects through a pool of readers, since neither go-git's
// storage nor a git process serves two goroutines at once.
type objects struct {
	repo *Repo
	mu   sync.Mutex
	idle []*reader
}

// A reader asks go-git first, and git for what go-git cannot find or decode.
type reader struct {
	store *filesystem.Storage
	batch *exec.Cmd // git cat-file --batch, started on first need
	ask   io.WriteCloser
	reply *bufio.Reader
}

// An object streams the content of a git object. It must be closed.
type object struct {
	io.Reader
	kind    string
	size    int64
	release func()
}

func (o *object) Close() error {
	if o.release != nil {
		o.release()
		o.release = nil
	}
	return nil
}

// storage opens go-git's storage layer, which unlike its PlainOpen accepts
// repositories with extensions.
func (r *Repo) storage() *filesystem.Storage {
	fs := dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir))
	return filesystem.NewStorageWithOptions(fs, cache.NewObjectLRU(4*cache.MiByte), filesystem.Options{
		MaxOpenDescriptors:   4,
		LargeObjectThreshold: 1 << 20,
		AlternatesFS:         osfs.New(filepath.VolumeName(r.gitDir) + string(filepath.Separator)),
	})
}

func (o *objects) take() *reader {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.idle) == 0 {
		return &reader{store: o.repo.storage()}
	}
	rd := o.idle[len(o.idle)-1]
	o.idle = o.idle[:len(o.idle)-1]
	return rd
}

func (o *objects) put(rd *reader) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.idle = append(o.idle, rd)
}

func (o *objects) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, rd := range o.idle {
		rd.store.Close()
		rd.stopGit()
	}
	o.idle = nil
}

// open streams the object with a full id, which must be of the given kind.
func (o *objects) open(id, kind string) (*object, error) {
	rd := o.take()
	obj, err := rd.fromStore(id)
	if err != nil && o.repo.program != "" {
		obj, err = rd.fromGit(o.repo, id)
	} else if err != nil {
		err = fmt.Errorf("%w, or only git can read it (%w)", errAbsent, errNeedsGit)
	}
	if err != nil {
		o.put(rd)
		return nil, fmt.Errorf("git %s %s: %w", kind, id, err)
	}
	finish := obj.release
	obj.release = func() { finish(); o.put(rd) }
	if obj.kind != kind {
		obj.Close()
		return nil, fmt.Errorf("git %s %s: %w (that id names a %s)", kind, id, errAbsent, obj.kind)
	}
	return obj, nil
}

func (o *objects) read(id, kind string) ([]byte, error) {
	obj, err := o.open(id, kind)
	if err != nil {
		return nil, err
	}
	defer obj.Close()
	return io.ReadAll(obj)
}

func (o *objects) has(commit string) bool {
	_, err := o.read(commit, "commit")
	return err == nil
}

// commitOf returns the id of the commit that git takes rev to mean. One git process answers for all.
func (o *objects) commitOf(rev string) (string, error) {
	rd := o.take()
	defer o.put(rd)
	id, obj, err := rd.request(o.repo, rev+"^{commit}")
	if err != nil {
		return "", err
	}
	return id, obj.Close()
}

func (rd *reader) fromStore(id string) (*object, error) {
	if !plumbing.IsHash(id) {
		return nil, errAbsent
	}
	encoded, err := rd.store.EncodedObject(plumbing.AnyObject, plumbing.NewHash(id))
	if err != nil {
		return nil, err
	}
	content, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	return &object{content, encoded.Type().String(), encoded.Size(), func() { content.Close() }}, nil
}

func (rd *reader) fromGit(r *Repo, id string) (*object, error) {
	if formatOf(id) == "" {
		return nil, errAbsent
	}
	found, obj, err := rd.request(r, id)
	if err == nil && found != id {
		obj.Close()
		return nil, errAbsent
	}
	return obj, err
}

// request asks git for the object that a name of one line means, and returns its full id too.
func (rd *reader) request(r *Repo, name string) (id string, obj *object, err error) {
	if rd.batch == nil {
		if err := rd.startGit(r); err != nil {
			return "", nil, err
		}
	}
	fmt.Fprintln(rd.ask, name)
	line, _ := rd.reply.ReadString('\n')
	if line == name+" missing\n" {
		return "", nil, errAbsent
	}
	// Git may also call the name ambiguous, or die if a partial clone would have to fetch.
	header := strings.Fields(line)
	if len(header) != 3 || formatOf(header[0]) == "" || strings.HasPrefix(line, name+" ambiguous") {
		rd.stopGit()
		return "", nil, errAbsent
	}
	size, err := strconv.ParseInt(header[2], 10, 64)
	if err != nil {
		rd.stopGit()
		return "", nil, err
	}
	content := &io.LimitedReader{R: rd.reply, N: size}
	return header[0], &object{content, header[1], size, func() {
		if _, err := io.CopyN(io.Discard, rd.reply, content.N+1); err != nil {
			rd.stopGit()
		}
	}}, nil
}

func (rd *reader) startGit(r *Repo) error {
	cmd := r.command(context.Background(), "cat-file", "--batch")
	ask, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	reply, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	rd.batch, rd.ask, rd.reply = cmd, ask, bufio.NewReaderSize(reply, 64<<10)
	return nil
}

func (rd *reader) stopGit() {
	if rd.batch != nil {
		rd.ask.Close()
		_ = rd.batch.Process.Kill()
		_ = rd.batch.Wait()
		rd.batch = nil
	}
}
