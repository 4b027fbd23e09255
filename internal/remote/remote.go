// Package remote moves the files that an artifact holds by reference.
//
// [Fetch] assumes that the URIs came from a stranger. It reads https://,
// http://, s3://, hf:// and file paths, and gives a file its name only when its
// digest and size are right, which is also why plain http is safe. Local files,
// private addresses and credentials are off until [Options] turns them on.
//
// [Push] uploads the author's own files to s3:// URIs. Neither overwrites anything.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/text"
)

// An Item is one file and the place where it is published.
type Item struct {
	URI    string
	Dest   string // the file on this machine: Fetch writes it and Push reads it
	Digest digest.Digest
	Size   int64 // 0 or −1 if unknown
}

// Options holds the choices of the person at this machine. The zero value is safe.
type Options struct {
	// Credentials names the hosts and s3://BUCKETs to which Fetch may send any.
	// The hub's host gets the Hugging Face token, other hosts their .netrc
	// entry, and buckets the AWS keys from the environment or the shared files.
	Credentials []string
	// AllowPrivate allows loopback, private and link-local addresses. Those in
	// AWS_ENDPOINT_URL and HF_ENDPOINT need no leave.
	AllowPrivate bool
	// AllowLocal allows file paths and file:// URIs.
	AllowLocal bool

	stall   time.Duration // silence that ends a try; a minute if zero
	backoff time.Duration // the first pause between tries, which doubles; a second if zero

	// Progress is told how many bytes of an item are done, from many goroutines.
	Progress func(item Item, done int64)
}

// A Result says what became of one item.
type Result struct {
	// Skipped is set if the right file was there already.
	Skipped bool
	// Err is nil, the context's error, or a [finding.Finding] with the code
	// data-unreachable or data-mismatch.
	Err error
}

// Join returns the URI of the file at a slash-separated path in a folder.
func Join(folder, path string) string {
	switch scheme(folder) {
	case "http", "https", "file":
		path = escapePath(path)
		if base, query, ok := strings.Cut(folder, "?"); ok {
			return strings.TrimRight(base, "/") + "/" + path + "?" + query
		}
	}
	return strings.TrimRight(folder, "/") + "/" + path
}

func scheme(uri string) string {
	if name, _, ok := strings.Cut(uri, "://"); ok {
		return strings.ToLower(name)
	}
	return ""
}

func escapePath(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

const filesAtOnce = 8

// all does one job for every item, and returns the results in the items' order.
func (s *session) all(ctx context.Context, items []Item, do func(context.Context, Item) (skipped bool, err error)) ([]Result, error) {
	defer s.close()
	results, errs := make([]Result, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(filesAtOnce)
	for i, item := range items {
		group.Go(func() error {
			var err error
			if item.Digest.Validate() != nil || item.Digest.Algorithm() != digest.SHA256 {
				err = refuse("there is no SHA-256 digest to check it against", "Ask the authors for the file's digest.")
			} else if err = ctx.Err(); err == nil {
				results[i].Skipped, err = do(ctx, item)
			}
			if err != nil {
				errs[i] = cmp.Or(ctx.Err(), report(item, err))
				results[i] = Result{Err: errs[i]}
			}
			return nil
		})
	}
	_ = group.Wait() // the jobs keep their errors in errs
	return results, cmp.Or(ctx.Err(), errors.Join(errs...))
}

func (s *session) progress(item Item, done int64) {
	if s.Progress != nil {
		s.Progress(item, done)
	}
}

// A failure is an error that trying again would not mend.
type failure struct {
	cause, remedy string
	mismatch      bool
}

func (f *failure) Error() string { return f.cause }

func refuse(cause, remedy string) error { return &failure{cause: cause, remedy: remedy} }

func mismatch(remedy, format string, args ...any) error {
	return &failure{fmt.Sprintf(format, args...), remedy, true}
}

const useCopy = "Get the file another way and name it with --data NAME=PATH."

func report(item Item, err error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err // the URL after a redirect may be signed
		}
		f = &failure{cause: err.Error(), remedy: "Try again; a download goes on where it stopped."}
	}
	code, uri := "data-unreachable", item.URI
	if f.mismatch {
		code = "data-mismatch"
	}
	if u, err := url.Parse(uri); err == nil && u.User != nil {
		uri = u.Redacted()
	}
	found := finding.New(code, item.Dest, "%s", text.Printable(uri+": "+f.cause)).Remedied("%s", text.Printable(f.remedy))
	found.Unchecked = !f.mismatch
	return found
}

// maxTries is how often in a row a transfer may fail without getting further.
const maxTries = 4

// retry repeats try, which calls alive whenever bytes move and returns how many
// it has in all.
func (s *session) retry(ctx context.Context, try func(ctx context.Context, alive func()) (int64, error)) error {
	stall := cmp.Or(s.stall, time.Minute)
	stalled := fmt.Errorf("stalled: nothing moved for %v", stall)
	for failed, furthest := 0, int64(0); ; {
		tryCtx, cancel := context.WithCancelCause(ctx)
		timer := time.AfterFunc(stall, func() { cancel(stalled) })
		reached, err := try(tryCtx, func() { timer.Reset(stall) })
		timer.Stop()
		_, final := errors.AsType[*failure](err)
		_, onDisk := errors.AsType[*os.PathError](err)
		if err != nil && !final {
			err = cmp.Or(context.Cause(tryCtx), err)
		}
		cancel(nil)
		if reached > furthest {
			failed, furthest = 0, reached
		}
		if failed++; err == nil || final || onDisk || failed == maxTries {
			return err
		}
		pause := cmp.Or(s.backoff, time.Second) << (failed - 1)
		if status, ok := errors.AsType[*busy](err); ok {
			pause = max(pause, min(status.wait, 5*time.Minute))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
