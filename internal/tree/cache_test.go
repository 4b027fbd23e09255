//go:build unix

package tree

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/testenv"
)

// A cached is one file and a cache on disk.
type cached struct {
	t          *testing.T
	path, file string
}

func newCached(t *testing.T) cached {
	dir := testenv.Write(t, t.TempDir(), map[string]string{"f": "one"})
	return cached{t, filepath.Join(dir, "f"), filepath.Join(dir, "new", "cache")}
}

// open returns the cache with a clock that is ahead by the given time.
func (c cached) open(tag string, ahead time.Duration) *Cache {
	cache := OpenCache(c.file, tag)
	cache.lag = func() time.Duration { return -ahead }
	return cache
}

// reads hashes the file and reports whether it had to be read.
func (c cached) reads(cache *Cache, clean bool) (read bool) {
	c.t.Helper()
	o := Options{Cache: cache, Inspect: func(File) Inspector { return probe{func() { read = true }, clean} }}
	if l := testenv.Must(Hash(c.t.Context(), []File{testenv.Must(Stat(c.path, "f"))}, o)); l[0].Digest != Sum(testenv.Must(os.ReadFile(c.path))) {
		c.t.Error("stale digest")
	}
	testenv.OK(cache.Save())
	return read
}

func (c cached) want(why string, read bool) {
	c.t.Helper()
	if c.reads(c.open("", time.Hour), true) != read {
		c.t.Errorf("%s: want read to be %v", why, read)
	}
}

func TestCacheCannotMissAnEdit(t *testing.T) {
	c := newCached(t)
	c.want("cold", true)
	saved := testenv.Must(os.Stat(c.file))
	c.want("warm", false)
	if !os.SameFile(saved, testenv.Must(os.Stat(c.file))) {
		t.Error("a warm run wrote the cache")
	}
	before := testenv.Must(Stat(c.path, ""))
	for testenv.Must(Stat(c.path, "")).stamp == before.stamp { // until the clock ticks
		testenv.OK(os.WriteFile(c.path, []byte("two"), 0o644))
		testenv.OK(os.Chtimes(c.path, time.Time{}, time.Unix(0, before.stamp.mtime)))
	}
	c.want("same size and mtime", true)
	c.want("warm again", false)
}

func TestCacheLeavesOutWhatItCannotVouchFor(t *testing.T) {
	c := newCached(t)
	c.reads(c.open("", -time.Hour), true)
	c.want("written in the same tick", true)

	c = newCached(t)
	c.reads(c.open("", time.Hour), false)
	c.want("not clean", true)

	c = newCached(t)
	cache := c.open("", time.Hour)
	testenv.Must(Hash(t.Context(), []File{testenv.Must(Stat(c.path, "f"))}, Options{Cache: cache}))
	testenv.OK(cache.Save())
	c.want("hashed but never inspected", true)

	if !c.reads(c.open("new rules", time.Hour), true) || !c.reads(nil, true) {
		t.Error("a cache with another tag, or none, gave a hit")
	}
}

func TestSettled(t *testing.T) {
	fine, coarse := time.Unix(100, 1234), time.Unix(100, 0)
	for _, c := range []struct {
		written time.Time
		later   time.Duration
		want    bool
	}{{fine, 10 * time.Millisecond, false}, {fine, time.Second, true}, {coarse, time.Second, false}, {coarse, 3 * time.Second, true}} {
		if got := (stamp{ctime: c.written.UnixNano()}).settledBy(c.written.Add(c.later)); got != c.want {
			t.Errorf("%v after %v: %v", c.later, c.written, got)
		}
	}
}

func TestDamagedCacheIsEmpty(t *testing.T) {
	c := newCached(t)
	c.want("cold", true)
	good, header := testenv.Must(os.ReadFile(c.file)), c.open("", 0).header
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1
		if len(decodeRecords(flipped, header))+len(decodeRecords(good[:i], header)) > 0 {
			t.Errorf("damage at byte %d went unseen", i)
		}
	}
	testenv.OK(os.WriteFile(c.file, good[:len(good)-1], 0o644))
	c.want("damaged", true)
	c.want("mended", false)
}

func TestCacheForgetsOnlyUnusedRecords(t *testing.T) {
	c := newCached(t)
	cache := c.open("", time.Hour)
	cache.store(File{Disk: "gone"}, Sum(nil), true)
	c.reads(cache, true)
	cache = c.open("", time.Hour)
	cache.today += keepDays + 1
	if c.reads(cache, true) || len(c.open("", 0).records) != 1 {
		t.Errorf("records: %v", c.open("", 0).records)
	}
}

func TestManySavesAtOnce(t *testing.T) {
	c := newCached(t)
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			cache := OpenCache(c.file, "")
			cache.now()
			cache.store(File{Disk: fmt.Sprint(i)}, Sum(nil), true)
			testenv.OK(cache.Save())
		})
	}
	group.Wait()
	if left := testenv.Must(os.ReadDir(filepath.Dir(c.file))); len(left) != 1 || len(c.open("", 0).records) == 0 {
		t.Errorf("no cache, or more than it: %v", left)
	}
}

func FuzzDecodeRecords(f *testing.F) {
	f.Add(new(record).append(nil))
	f.Fuzz(func(t *testing.T, b []byte) {
		decodeRecords(b, "")
		sum := crc32.ChecksumIEEE(b)
		got := decodeRecords(append(b, byte(sum), byte(sum>>8), byte(sum>>16), byte(sum>>24)), "")
		if len(b)%recordSize == 0 && len(got) != len(b)/recordSize {
			t.Errorf("%d records from %d bytes", len(got), len(b))
		}
	})
}
