package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/artifact/artifact/internal/tree"
)

// digestKey is the metadata in which an uploaded object carries its digest.
const digestKey = "Artifact-Digest"

// Push uploads each item's file to its s3:// URI, with the user's AWS keys. An
// object that is already there is skipped if it is the same, and an error if
// not. Results and error are as for [Fetch].
func Push(ctx context.Context, items []Item, o Options) ([]Result, error) {
	s := newSession(o)
	return s.all(ctx, items, s.push)
}

func (s *session) push(ctx context.Context, item Item) (skipped bool, err error) {
	if scheme(item.URI) != "s3" {
		return false, refuse("only s3:// URIs can be pushed to", "Upload the file with that service's own tool.")
	}
	o, err := s.object(ctx, item.URI, func(string) bool { return true })
	if err != nil {
		return false, err
	}
	err = s.retry(ctx, func(ctx context.Context, alive func()) (_ int64, err error) {
		var sent int64
		moved := func(n int) {
			alive()
			sent += int64(n)
			s.progress(item, sent)
		}
		if skipped, err = o.has(ctx, item, moved); !skipped && err == nil {
			err = o.upload(ctx, item, moved)
		}
		return 0, pushError(err)
	})
	return skipped, err
}

func pushError(err error) error {
	// A failed precondition means that the object has just appeared: the next try compares it.
	// Amazon reports two writers at once with 409, and an idle upload with 400.
	e := minio.ToErrorResponse(err)
	passing := e.StatusCode == http.StatusPreconditionFailed || e.StatusCode == http.StatusTooManyRequests ||
		e.Code == "ConditionalRequestConflict" || e.Code == "RequestTimeout"
	if e.StatusCode == http.StatusNotImplemented {
		return refuse("the server answered 501: "+e.Message, "It may lack If-None-Match, which keeps an upload from overwriting. Upload the file with that service's own tool.")
	}
	if e.StatusCode/100 == 4 && !passing {
		return refuse(fmt.Sprintf("the server answered %d: %s", e.StatusCode, e.Message),
			"Check that the bucket exists, and that AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, may list it and write to it.")
	}
	return err
}

// has reports whether the object is the item. Any other object is an error.
func (o object) has(ctx context.Context, item Item, moved func(int)) (bool, error) {
	info, err := o.client.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
	if minio.ToErrorResponse(err).StatusCode == http.StatusNotFound {
		return false, nil
	} else if err != nil {
		return false, err
	}
	recorded := info.UserMetadata[digestKey]
	same := recorded == item.Digest.String()
	if same {
		moved(int(info.Size))
	} else if recorded == "" && (item.Size <= 0 || item.Size == info.Size) { // uploaded by another tool
		r, err := o.open(ctx, 0)
		if err != nil {
			return false, err
		}
		defer r.Close()
		if same, err = holds(io.TeeReader(r, meter(moved)), item); err != nil {
			return false, err
		}
	}
	if !same {
		return false, mismatch("Give the file another URI, or delete that object yourself.", "a different object is already there, and was left as it is")
	}
	return true, nil
}

func (o object) upload(ctx context.Context, item Item, moved func(int)) error {
	f, size, err := openRegular(item.Dest)
	if err != nil {
		return err
	}
	defer f.Close()
	src := &checked{file: f, left: size, hash: tree.NewHasher(), item: item}
	if size == 0 && item.Digest != tree.Sum(nil) {
		return src.changed()
	}
	options := minio.PutObjectOptions{UserMetadata: map[string]string{digestKey: item.Digest.String()}, Progress: meter(moved)}
	_, err = o.client.PutObject(ctx, o.bucket, o.key, src, size, options)
	if src.wrong {
		return src.changed()
	}
	return err
}

// exclusive makes each request that creates an object fail if the key is taken.
// The library's own option does not do for an upload in parts: it puts the
// condition on the first request, and Amazon takes it only on the last.
type exclusive struct{ http.RoundTripper }

func (e exclusive) RoundTrip(req *http.Request) (*http.Response, error) {
	if inParts := req.URL.Query().Has("uploadId"); req.Method == http.MethodPut && !inParts || req.Method == http.MethodPost && inParts {
		req = req.Clone(req.Context())
		req.Header.Set("If-None-Match", "*")
	}
	return e.RoundTripper.RoundTrip(req)
}

// checked holds back the end of a file whose digest is wrong, so that its upload
// never completes.
type checked struct {
	file  io.Reader
	left  int64
	hash  *tree.Hasher
	item  Item
	wrong bool
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := io.LimitReader(c.file, c.left).Read(p)
	c.hash.Write(p[:n])
	if c.left -= int64(n); (c.left == 0 || err == io.EOF) && c.hash.Digest() != c.item.Digest {
		c.wrong = true
		return 0, c.changed()
	}
	return n, err
}

func (c *checked) changed() error {
	return mismatch("Restore the file, or record it anew.", "the file on this machine does not have the digest %s", c.item.Digest)
}

// A meter counts bytes. The S3 library reports progress by reading from it.
type meter func(int)

func (m meter) Read(p []byte) (int, error) { return m.Write(p) }

func (m meter) Write(p []byte) (int, error) {
	m(len(p))
	return len(p), nil
}
