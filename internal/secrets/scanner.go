// Package secrets finds access tokens, private keys and passwords in files.
//
// A [Scanner] is fed a file's bytes in the same pass that hashes them, and says
// on which lines secrets stand. [Mask] writes a copy without them. Neither
// hands out a secret's value.
//
// Both look inside gzip and UTF-16. They pass over binary files, except event
// logs, tar files, SQLite databases, and the first 4 MiB of a pickle or a PyTorch
// file, which carry text as it is.
package secrets

import (
	"bytes"
	"io"
	"path"
	"strings"

	"github.com/artifact/artifact/internal/recode"
)

// Version changes whenever the same bytes could give other hits.
const Version = "secrets-4"

// MaxHits is how many secrets of one file are reported.
const MaxHits = 100

const (
	maxPickle = 4 << 20
	unlimited = 1<<63 - 1
)

// A Hit is one secret.
type Hit struct {
	Kind string // such as "Hugging Face token"
	Line int    // from 1, in the unpacked text
}

// A Scanner looks for secrets in the bytes of one file, written to it in order
// and in pieces of any size. Call Finish even after giving up on the file.
type Scanner struct {
	path    string
	win     *window
	decided bool
	budget  int64 // bytes still worth scanning
	hits    []Hit

	// A layered file is decoded by a goroutine, as decoders pull their input.
	pipe    *io.PipeWriter
	decoded chan []Hit
}

// NewScanner returns a Scanner for the file with this slash-separated path.
func NewScanner(path string) *Scanner { return &Scanner{path: path} }

// Write never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	n := len(p)
	if !s.decided {
		if s.win == nil {
			s.win = newWindow(nil)
		}
		take := min(len(p), recode.Glance-len(s.win.buf))
		s.win.buf, p = append(s.win.buf, p[:take]...), p[take:]
		if len(s.win.buf) < recode.Glance {
			return n, nil
		}
		s.decide()
	}
	if s.pipe != nil {
		_, _ = s.pipe.Write(p) // fails once the decoder has seen enough
	} else if s.budget > 0 {
		p = p[:min(int64(len(p)), s.budget)]
		s.budget -= int64(len(p))
		_, _ = s.win.Write(p) // a window without an output cannot fail
	}
	return n, nil
}

func (s *Scanner) decide() {
	s.decided = true
	head := s.win.buf
	if recode.Layered(head) {
		r, w := io.Pipe()
		s.pipe, s.decoded = w, make(chan []Hit, 1)
		go scanLayered(s.path, r, s.decoded)
		_, _ = w.Write(head)
	} else if s.budget = budget(s.path, head) - int64(len(head)); s.budget >= 0 {
		return
	}
	s.win.buf = head[:0]
}

// scanLayered scans as much as can be decoded: the log of a killed job is
// often a gzip file cut short.
func scanLayered(path string, r *io.PipeReader, hits chan<- []Hit) {
	win := newWindow(nil)
	if content, err := recode.Open(r); err == nil {
		_, _ = io.CopyN(win, content, budget(path, recode.Head(content)))
	}
	r.Close()
	found, _, _ := win.finish()
	hits <- found
}

// Finish returns the first 100 hits, in the order of the file.
func (s *Scanner) Finish() []Hit {
	if s.win == nil {
		return s.hits
	}
	if !s.decided {
		s.decide()
	}
	s.hits, _, _ = s.win.finish()
	if s.pipe != nil {
		s.pipe.Close()
		s.hits = <-s.decoded
	}
	s.win, s.pipe, s.budget = nil, nil, 0
	return s.hits
}

// budget says how many bytes of a file are worth scanning.
func budget(name string, head []byte) int64 {
	if !recode.Binary(head) || isEvents(name) || isWandb(head) || isTar(head) || isSQLite(head) {
		return unlimited
	}
	switch strings.ToLower(path.Ext(strings.TrimSuffix(name, ".gz"))) {
	case ".log", ".out", ".err", ".txt", ".jsonl", ".csv": // a shared disk can leave NUL bytes in a log
		return unlimited
	case ".pkl", ".pickle", ".joblib":
		return maxPickle
	}
	if recode.Pickled(head) || isTorch(head) {
		return maxPickle
	}
	return 0
}

// isTorch reports whether a file is one of torch.save, whose first entry is a pickle that is not compressed.
func isTorch(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) && bytes.Contains(head, []byte("/data.pkl"))
}

func isSQLite(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

func isEvents(name string) bool { return strings.Contains(path.Base(name), "tfevents") }
func isWandb(head []byte) bool  { return bytes.HasPrefix(head, []byte(":W&B")) }
func isTar(head []byte) bool    { return len(head) > 262 && string(head[257:262]) == "ustar" }
