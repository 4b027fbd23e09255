package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/tree"
)

var payload = noise(300_000)

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}

var lenient = Options{AllowPrivate: true, backoff: time.Microsecond}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func honest(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(payload))
}

// half sends the first half of what it announces.
func half(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(payload)))
	_, _ = w.Write(payload[:len(payload)/2])
	w.(http.Flusher).Flush()
}

func itemAt(t *testing.T, uri string) Item {
	return Item{uri, filepath.Join(t.TempDir(), "data", "x.bin"), tree.Sum(payload), int64(len(payload))}
}

func mustFetch(t *testing.T, item Item, o Options) Result {
	t.Helper()
	results, err := Fetch(t.Context(), []Item{item}, o)
	got, _ := os.ReadFile(item.Dest)
	if left, _ := os.ReadDir(filepath.Dir(item.Dest)); err != nil || tree.Sum(got) != item.Digest || len(left) != 1 {
		t.Fatalf("error %v, %d bytes, folder %v", err, len(got), left)
	}
	return results[0]
}

func wantFinding(t *testing.T, err error, code, says string) {
	t.Helper()
	f, _ := errors.AsType[finding.Finding](err)
	if f.Code != code || !strings.Contains(f.Message, says) || f.Remedy == "" || f.Unchecked != (code == "data-unreachable") {
		t.Fatalf("got %#v, want %s with %q", err, code, says)
	}
}

func mustFail(t *testing.T, item Item, o Options, code, says string) {
	t.Helper()
	_, err := Fetch(t.Context(), []Item{item}, o)
	wantFinding(t, err, code, says)
	if _, err := os.Lstat(item.Dest); err == nil {
		t.Fatal("the file has its final name")
	}
}

func TestKeepsWhatIsThere(t *testing.T) {
	item := itemAt(t, serve(t, honest))
	if mustFetch(t, item, lenient).Skipped || !mustFetch(t, item, Options{}).Skipped {
		t.Error("want a download, then none")
	}
	item.Digest = tree.Sum(nil)
	_, err := Fetch(t.Context(), []Item{item}, lenient)
	wantFinding(t, err, "data-mismatch", "left as it is")
	if got, _ := os.ReadFile(item.Dest); !bytes.Equal(got, payload) {
		t.Error("the file was overwritten")
	}
}

func TestBadDownloadsGetNoName(t *testing.T) {
	send := func(b []byte) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(b) }
	}
	for says, c := range map[string]struct {
		code    string
		handler http.HandlerFunc
	}{
		"cut short":      {"data-unreachable", func(w http.ResponseWriter, _ *http.Request) { half(w) }},
		"stalled":        {"data-unreachable", func(w http.ResponseWriter, r *http.Request) { half(w); <-r.Context().Done() }},
		"has the digest": {"data-mismatch", send(append([]byte{^payload[0]}, payload[1:]...))},
		"has 3 bytes":    {"data-mismatch", send([]byte("abc"))},
		"has more than":  {"data-mismatch", send(bytes.Repeat(payload, 4))},
		"login page":     {"data-unreachable", send([]byte("\n<!DOCTYPE html><title>Sign in</title>" + strings.Repeat(" ", 9000)))},
		"web page":       {"data-unreachable", send([]byte("<html>Too large to scan</html>"))},
		"LFS pointer":    {"data-unreachable", send([]byte("version https://git-lfs.github.com/spec/v1\n"))},
		"empty reply":    {"data-unreachable", send(nil)},
		"an empty reply": {"data-unreachable", func(w http.ResponseWriter, _ *http.Request) { w.(http.Flusher).Flush() }},
		"compressed form": {"data-unreachable", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			fmt.Fprint(w, "abc")
		}},
		"404":             {"data-unreachable", http.NotFound},
		"needs a login":   {"data-unreachable", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(403) }},
		"503":             {"data-unreachable", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) }},
		"more than 10 ti": {"data-unreachable", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) }},
	} {
		t.Run(says, func(t *testing.T) {
			o := lenient
			if says == "stalled" {
				o.stall = 50 * time.Millisecond
			}
			mustFail(t, itemAt(t, serve(t, c.handler)), o, c.code, says)
		})
	}
}

func TestOutlastsPassingFaults(t *testing.T) {
	var calls atomic.Int32
	mustFetch(t, itemAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Accept-Encoding"); got != "identity" {
			t.Errorf("Accept-Encoding: %q", got)
		}
		switch calls.Add(1) {
		case 1: // an empty reply
		case 2:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusForbidden)
		default:
			w.Header().Set("Content-Encoding", "gzip") // as some servers say of any .gz file
			_, _ = w.Write(payload)
		}
	})), lenient)
}

func TestUntrustedCertificate(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(honest))
	defer server.Close()
	mustFail(t, itemAt(t, server.URL), lenient, "data-unreachable", "certificate is not trusted")
}

func TestResumes(t *testing.T) {
	for _, size := range []int64{-1, 0, int64(len(payload))} {
		var calls atomic.Int32
		item := itemAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch calls.Add(1) {
			case 1:
				half(w)
			case 2:
				w.WriteHeader(http.StatusTooManyRequests)
			default:
				if got := r.Header.Get("Range"); got != "bytes=150000-" {
					t.Errorf("Range: %q", got)
				}
				honest(w, r)
			}
		}))
		item.Size = size
		mustFetch(t, item, lenient)
	}
}

func TestStartsAgainAfterWrongPart(t *testing.T) {
	for _, n := range []int{10, len(payload), 2 * len(payload)} {
		item := itemAt(t, serve(t, honest))
		p, err := openPart(item)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = p.file.Write(make([]byte, n))
		p.close()
		mustFetch(t, item, lenient)
	}
}

func TestKilled(t *testing.T) {
	if uri := os.Getenv("FETCH_URI"); uri != "" {
		o := lenient
		o.Progress = func(Item, int64) { fmt.Println() }
		_, _ = Fetch(t.Context(), []Item{{uri, os.Getenv("FETCH_DEST"), tree.Sum(payload), -1}}, o)
		return
	}
	item := itemAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			honest(w, r)
			return
		}
		half(w)
		<-r.Context().Done()
	}))
	child := exec.Command(os.Args[0], "-test.run=^TestKilled$")
	child.Env = append(os.Environ(), "FETCH_URI="+item.URI, "FETCH_DEST="+item.Dest)
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = out.Read(make([]byte, 1))
	mustFail(t, item, lenient, "data-unreachable", "another fetch")
	_ = child.Process.Kill()
	_ = child.Wait()
	if mustFetch(t, item, lenient).Skipped {
		t.Error("the killed fetch left a file")
	}
}

func TestInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	item := itemAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) { half(w); cancel(); <-r.Context().Done() }))
	if _, err := Fetch(ctx, []Item{item}, lenient); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLocalFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile(filepath.Join(dir, "a b"), payload, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, uri := range []string{"a b", Join(dir, "a b"), Join("file://"+filepath.ToSlash(dir), "a b")} {
		mustFail(t, itemAt(t, uri), lenient, "data-unreachable", "your own machine")
		mustFetch(t, itemAt(t, uri), Options{AllowLocal: true})
	}
	mustFail(t, itemAt(t, dir), Options{AllowLocal: true}, "data-unreachable", "not a regular file")
	mustFail(t, itemAt(t, "gs://bucket/x"), Options{}, "data-unreachable", "only https")
	mustFail(t, Item{URI: "a b", Dest: filepath.Join(dir, "b")}, Options{}, "data-unreachable", "no SHA-256")
}
