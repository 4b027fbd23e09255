package tree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/opencontainers/go-digest"
	"pgregory.net/rapid"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/testenv"
)

func codeOf(err error) string {
	f, _ := errors.AsType[finding.Finding](err)
	return f.Code
}

// A trickle is a stream that gives few bytes at a time.
type trickle struct {
	data   []byte
	step   int
	sum    digest.Digest
	closed int
}

func (s *trickle) Read(p []byte) (int, error) {
	n := copy(p, s.data[:min(s.step, len(s.data))])
	if s.data = s.data[n:]; n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (s *trickle) Finish(d digest.Digest) error { s.sum = d; return nil }
func (s *trickle) Close() error                 { s.closed++; return nil }

func TestEngineAgreesWithTheStandardLibrary(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	data := make([]byte, 4*readSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	size := rapid.OneOf(rapid.Int64Range(0, 300), rapid.Int64Range(readSize-70, readSize+70), rapid.Int64Range(0, 3*readSize))
	rapid.Check(t, func(t *rapid.T) {
		runtime.GOMAXPROCS(rapid.IntRange(1, 3).Draw(t, "cores"))
		sizes := rapid.SliceOfN(size, 0, 12).Draw(t, "sizes")
		messages, streams := make([][]byte, len(sizes)), make([]trickle, len(sizes))
		for i, n := range sizes {
			messages[i] = data[i:][:n]
			streams[i] = trickle{data: messages[i], step: rapid.IntRange(50, 2*readSize).Draw(t, "step")}
		}
		testenv.OK(HashStreams(context.Background(), sizes, func(i int) (Stream, error) { return &streams[i], nil }))
		for i, sum := range SumAll(messages) {
			if want := digest.FromBytes(messages[i]); sum != want || streams[i].sum != want || streams[i].closed != 1 {
				t.Fatalf("message %d: %s and %s, want %s; closed %d times", i, sum, streams[i].sum, want, streams[i].closed)
			}
		}
	})
}

// A probe is an inspector that calls a function on each write.
type probe struct {
	onWrite func()
	clean   bool
}

func (p probe) Write(b []byte) (int, error) { p.onWrite(); return len(b), nil }
func (p probe) Finish() bool                { return p.clean }

func TestHash(t *testing.T) {
	long := strings.Repeat("x", 2*readSize+1)
	dir := testenv.Write(t, t.TempDir(), map[string]string{"b": long, "a/c": ""})
	files := testenv.Must(Walk(dir, "", nil)).Files
	var seen atomic.Int64
	l := testenv.Must(Hash(t.Context(), []File{files[1], files[0]}, Options{Progress: func(n int64) { seen.Add(n) }}))
	want := Listing{{"a/c", digest.FromString(""), 0}, {"b", digest.FromString(long), int64(len(long))}}
	if fmt.Sprint(l) != fmt.Sprint(want) || seen.Load() != int64(len(long)) {
		t.Errorf("got %v after %d bytes", l, seen.Load())
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Hash(ctx, files, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	grow := probe{onWrite: func() { testenv.OK(os.Truncate(files[1].Disk, 1<<20)) }}
	if _, err := Hash(t.Context(), files, Options{Inspect: func(File) Inspector { return grow }}); codeOf(err) != "file-changed" {
		t.Errorf("grown: %v", err)
	}
	testenv.OK(os.Remove(filepath.Join(dir, "b")))
	if _, err := Hash(t.Context(), files, Options{}); codeOf(err) != "file-unreadable" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("deleted: %v", err)
	}
}

func TestVerified(t *testing.T) {
	for _, size := range []int64{0, 3} {
		for text, want := range map[string]string{"abc": "", "abd": "file-changed", "ab": "file-changed", "abcd": "file-changed", "": "file-changed"} {
			r := Verified(io.NopCloser(strings.NewReader(text)), Entry{"f", Sum([]byte("abc")), size})
			if _, err := io.ReadAll(r); codeOf(err) != want {
				t.Errorf("%q: %v", text, err)
			}
		}
	}
	endless := bytes.NewReader(make([]byte, 1<<20))
	if _, err := io.ReadAll(Verified(io.NopCloser(endless), Entry{"f", Sum(nil), 3})); err == nil || endless.Len() == 0 {
		t.Errorf("read to the end of a long file: %v", err)
	}
}
