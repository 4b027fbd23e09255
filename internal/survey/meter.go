package survey

import (
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/tree"
)

const (
	// A file that expands more than this is dense. Logs of numbers expand about ten times.
	maxExpansion = bundle.MaxExpansion
	// maxDense is how much is parsed of all dense files together.
	maxDense = 128 << 20
	// wholeWeight is how many times a byte counts that is read whole, as its values then stay in memory.
	wholeWeight = 16
)

// A Meter keeps the work of parsing some files in proportion to their size on disk.
type Meter struct {
	open func(name string) (io.ReadCloser, error)
	// suspects holds each content that may be dense.
	suspects map[digest.Digest]*suspect

	mu    sync.Mutex
	spent int64
	fault error
}

// A suspect is a content, under the name where it takes the least room.
type suspect struct {
	name      string
	room      int64
	measuring sync.Once
	gunzipped int64
}

// NewMeter puts a meter on some files. Room gives the bytes that the listing's ith takes where it is kept.
func NewMeter(files *project.Files, room func(i int) int64) *Meter {
	m := &Meter{open: files.Opener, suspects: map[digest.Digest]*suspect{}}
	for i, e := range files.Listing {
		taken := room(i)
		if !bundle.Gzipped(e.Path) && e.Size <= maxExpansion*taken {
			continue
		}
		if other := m.suspects[e.Digest]; other == nil || taken < other.room {
			m.suspects[e.Digest] = &suspect{name: e.Path, room: taken}
		}
	}
	files.Admit = m.admit
	return m
}

// admit is asked each time that a file is about to be parsed.
func (m *Meter) admit(e tree.Entry, whole bool) error {
	s := m.suspects[e.Digest]
	if s == nil {
		return nil
	}
	if err := m.Err(); err != nil {
		return err
	}
	size, usual := e.Size, maxExpansion*s.room
	remedy := "If you trust it, unzip the artifact and verify the folder."
	if bundle.Gzipped(e.Path) {
		s.measuring.Do(func() { s.gunzipped = m.gunzippedSize(s.name, usual+maxDense+1) })
		if size = max(size, s.gunzipped); size > maxExpansion*e.Size {
			remedy = "Its author must gunzip it, and name the plain file in " + project.FileName + ". `pack` compresses that safely."
		}
	}
	if size <= usual {
		return nil
	}
	if whole {
		size *= wholeWeight
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spent += size; m.spent > maxDense && m.fault == nil {
		m.fault = finding.New("limit-exceeded", s.name,
			"expands more than %d times; of all such files at most %d MiB are read as logs, or %d MiB whole", maxExpansion, maxDense>>20, maxDense/wholeWeight>>20).
			Remedied("%s", remedy)
	}
	return m.fault
}

// gunzippedSize counts up to a limit. Damage is for the file's parser to name.
func (m *Meter) gunzippedSize(name string, limit int64) int64 {
	file, err := m.open(name)
	if err != nil {
		return 0
	}
	defer file.Close()
	z, err := gzip.NewReader(file)
	if err != nil {
		return 0
	}
	size, _ := io.CopyN(io.Discard, z, limit)
	return size
}

// Err is the refusal, once there has been one. What was worked out since is cut short. A nil meter refuses nothing.
func (m *Meter) Err() error {
	if m == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fault
}
