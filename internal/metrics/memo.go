package metrics

import (
	"sync"

	"github.com/artifact/artifact/internal/tree"
)

// minRemembered is the size from which a file is slower to read than to remember.
const minRemembered = 1 << 20

// A Memo holds the last values in long logs by their digests, so that each is read once
// for all the runs, and all the copies of a project, that have it. The zero value is ready for concurrent use.
type Memo struct{ read sync.Map }

// Share makes the loader use a memo for the files of a listing, which must be those that it opens.
func (l *Loader) Share(memo *Memo, files tree.Listing) { l.memo, l.listing = memo, files }

// recall is [Loader.gather] through the memo. An error is never remembered, since it may be one copy's alone.
func (l *Loader) recall(src Source, names []string, endsOnly bool) (*gathering, error) {
	e, _ := l.listing.Find(src.Path)
	if l.memo == nil || !endsOnly || e.Size < minRemembered {
		return l.gather(src, names, endsOnly)
	}
	key := e.Digest.String() + requestKey(src, names, endsOnly)
	if g, ok := l.memo.read.Load(key); ok {
		return g.(*gathering), nil
	}
	g, err := l.gather(src, names, endsOnly)
	if err == nil {
		l.memo.read.Store(key, g)
	}
	return g, err
}
