package remote

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
)

func TestS3(t *testing.T) {
	for _, entry := range testenv.S3(t) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	local := func(key string, content []byte) Item {
		dir := testenv.Write(t, t.TempDir(), map[string]string{"f": string(content)})
		return Item{"s3://bucket/" + key, filepath.Join(dir, "f"), tree.Sum(content), int64(len(content))}
	}
	named := Options{Credentials: []string{"s3://bucket"}}
	inParts := noise(17 << 20)
	items := []Item{local("a b/é+%41.bin", payload), local("empty", nil), local("parts", inParts)}
	for _, skipped := range []bool{false, true} {
		results, err := Push(t.Context(), items, Options{})
		for _, r := range results {
			if err != nil || r.Skipped != skipped {
				t.Fatalf("want skipped=%v: %+v, %v", skipped, r, err)
			}
		}
	}
	_, err := Push(t.Context(), []Item{local("parts", payload)}, Options{})
	wantFinding(t, err, "data-mismatch", "different object")
	// Nor is an object replaced that appears after the look for it.
	for _, late := range []Item{local("parts", payload), local("empty", inParts)} {
		o := testenv.Must(newSession(Options{}).object(t.Context(), late.URI, func(string) bool { return true }))
		if err := o.upload(t.Context(), late, func(int) {}); minio.ToErrorResponse(err).StatusCode != http.StatusPreconditionFailed {
			t.Errorf("%d bytes over %s: %v", late.Size, late.URI, err)
		}
	}
	for _, item := range items {
		item.Dest = filepath.Join(t.TempDir(), "copy")
		mustFetch(t, item, named)
	}
	mustFail(t, itemAt(t, items[0].URI), Options{Credentials: []string{"s3://other"}}, "data-unreachable", "needs a login")

	resumed := itemAt(t, items[0].URI)
	p, _ := openPart(resumed)
	_, _ = p.file.Write(payload[:len(payload)-10])
	p.close()
	watching := named
	watching.Progress = func(_ Item, done int64) {
		if done < resumed.Size-10 {
			t.Errorf("started again, at %d", done)
		}
	}
	mustFetch(t, resumed, watching)

	for _, content := range [][]byte{payload, inParts} {
		edited := local("edited", content)
		edited.Digest = tree.Sum([]byte("before"))
		_, err = Push(t.Context(), []Item{edited}, Options{})
		wantFinding(t, err, "data-mismatch", "does not have the digest")
		mustFail(t, itemAt(t, edited.URI), named, "data-unreachable", "404")
	}

	o, _ := newSession(Options{}).object(t.Context(), "s3://bucket/foreign", func(string) bool { return true })
	if _, err := o.client.PutObject(t.Context(), o.bucket, o.key, bytes.NewReader(payload), int64(len(payload)), minio.PutObjectOptions{}); err != nil {
		t.Fatal(err)
	}
	if results, err := Push(t.Context(), []Item{local("foreign", payload)}, Options{}); err != nil || !results[0].Skipped {
		t.Errorf("an equal object from another tool: %v, %v", results, err)
	}
	if err := o.upload(t.Context(), local("foreign", []byte("late")), func(int) {}); minio.ToErrorResponse(err).StatusCode != http.StatusPreconditionFailed {
		t.Errorf("an upload that lost a race: %v", err)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", os.Getenv("AWS_ACCESS_KEY_ID"))
	_, err = Push(t.Context(), []Item{local("new", payload)}, Options{})
	wantFinding(t, err, "data-unreachable", "403")
}

// The server answers as Amazon does for another account's bucket outside us-east-1.
func TestBucketInAnotherRegion(t *testing.T) {
	conflicts := 2
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Has("location"):
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
		case r.Method == http.MethodGet:
			http.ServeContent(w, r, "", time.Now(), bytes.NewReader(payload))
		case r.Method == http.MethodHead:
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = io.Copy(io.Discard, r.Body)
			if conflicts--; conflicts >= 0 {
				http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
			}
		}
	})
	for name, value := range map[string]string{"AWS_ENDPOINT_URL_S3": endpoint, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_REGION": ""} {
		t.Setenv(name, value)
	}
	item, o := itemAt(t, "s3://bucket/x"), Options{Credentials: []string{"s3://bucket"}, backoff: time.Microsecond}
	mustFetch(t, item, o)
	if _, err := Push(t.Context(), []Item{item}, o); err != nil {
		t.Errorf("a push that meets another: %v", err)
	}
}

func TestServerWithoutConditionalWrites(t *testing.T) {
	err := pushError(minio.ErrorResponse{StatusCode: http.StatusNotImplemented, Code: "NotImplemented"})
	if f, final := errors.AsType[*failure](err); !final || !strings.Contains(f.remedy, "If-None-Match") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheRequestThatCreatesIsConditional(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Seen", r.Header.Get("If-None-Match")) })
	for request, want := range map[string]string{
		"PUT /b/k": "*", "POST /b/k?uploadId=1": "*", "POST /b/k?uploads": "", "PUT /b/k?partNumber=1&uploadId=1": "", "GET /b/k": "", "HEAD /b/k": "",
	} {
		method, path, _ := strings.Cut(request, " ")
		resp, err := exclusive{new(http.Transport)}.RoundTrip(testenv.Must(http.NewRequest(method, server+path, nil)))
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.Header.Get("Seen") != want {
			t.Errorf("%s: want %q", request, want)
		}
	}
}
