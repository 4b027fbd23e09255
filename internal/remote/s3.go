package remote

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// An object is a key in a bucket, and the client that reaches it.
type object struct {
	client      *minio.Client
	bucket, key string
}

// object reads s3://BUCKET/KEY. As for the AWS tools, the key is not URL-encoded.
func (s *session) object(ctx context.Context, uri string, sign func(bucket string) bool) (object, error) {
	bucket, key, _ := strings.Cut(uri[len("s3://"):], "/")
	// A server may resolve .. to a bucket that was never named.
	if s3utils.CheckValidBucketName(bucket) != nil || s3utils.CheckValidObjectName(key) != nil || slices.Contains(strings.Split(key, "/"), "..") {
		return object{}, refuse("an S3 URI has the form s3://BUCKET/KEY", "Correct the URI.")
	}
	connect, _ := s.buckets.LoadOrStore(bucket, sync.OnceValues(func() (*minio.Client, error) { return s.s3Client(ctx, bucket, sign(bucket)) }))
	client, err := connect.(func() (*minio.Client, error))()
	return object{client, bucket, key}, err
}

func (s *session) s3Client(ctx context.Context, bucket string, signed bool) (*minio.Client, error) {
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	// The library's second try is how it moves to a region that an error names.
	o := &minio.Options{Secure: true, Transport: exclusive{guard{s, origin(endpoint)}}, MaxRetries: 2}
	u := &url.URL{Scheme: "https", Host: "s3.amazonaws.com"}
	if endpoint != "" {
		var err error
		if u, err = url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, refuse("AWS_ENDPOINT_URL is not an http or https URL", "Set it like https://s3.example.org, or unset it.")
		}
		o.Secure, o.BucketLookup = u.Scheme == "https", minio.BucketLookupPath
		o.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	}
	o.Region = cmp.Or(s.bucketRegion(ctx, o.Transport, u.Scheme+"://"+u.Host+"/"+bucket), o.Region)
	var providers []credentials.Provider
	if signed { // never the instance's role, which its user did not choose to lend
		providers = []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	}
	o.Creds = credentials.NewChainCredentials(providers)
	return minio.New(u.Host, o)
}

// bucketRegion returns the region that Amazon names in any answer to HEAD on a
// bucket, or "". The library would ask GetBucketLocation, which a public
// bucket refuses, and then fail everywhere but in us-east-1.
func (s *session) bucketRegion(ctx context.Context, transport http.RoundTripper, address string) (region string) {
	_ = s.retry(ctx, func(ctx context.Context, _ func()) (int64, error) { // the transfer will report what is wrong
		req, err := http.NewRequestWithContext(ctx, http.MethodHead, address, nil)
		if err != nil {
			return 0, err
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return 0, err
		}
		region = resp.Header.Get("X-Amz-Bucket-Region")
		return 0, resp.Body.Close()
	})
	return region
}

func (s *session) s3(ctx context.Context, uri string) (opener, error) {
	o, err := s.object(ctx, uri, func(bucket string) bool {
		return slices.ContainsFunc(s.Credentials, func(name string) bool { return strings.TrimSuffix(name, "/") == "s3://"+bucket })
	})
	return o.open, err
}

func (o object) open(ctx context.Context, offset int64) (body, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	r, info, header, err := minio.Core{Client: o.client}.GetObject(ctx, o.bucket, o.key, options)
	switch status := minio.ToErrorResponse(err).StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable && offset > 0:
		return o.open(ctx, 0)
	case status != 0:
		return body{}, statusError(status, 0, "s3://"+o.bucket)
	case err != nil:
		return body{}, err
	}
	if size, ok := continues(header, offset); ok {
		return body{ReadCloser: r, start: offset, size: size}, nil
	}
	return body{ReadCloser: r, size: info.Size, encoded: compressed(header)}, nil
}
