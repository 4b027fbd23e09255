package remote

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// web reads an http or https URL. The user's own endpoint may be private.
func (s *session) web(address, endpoint string) (opener, error) {
	template, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil || template.URL.Host == "" {
		return nil, refuse("this is not a valid URL", useCopy)
	}
	template.Header.Set("User-Agent", "artifact")
	template.Header.Set("Accept-Encoding", "identity") // with no such header, a server may compress as it likes
	s.authorize(template)
	client := &http.Client{Transport: guard{s, origin(endpoint)}, CheckRedirect: checkRedirect}
	var open opener
	open = func(ctx context.Context, offset int64) (body, error) {
		req := template.Clone(ctx)
		if offset > 0 {
			req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		resp, err := client.Do(req)
		if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return body{}, refuse("the server's certificate is not trusted: "+bad.Err.Error(), useCopy)
		} else if err != nil {
			return body{}, err
		}
		if resp.StatusCode == http.StatusOK {
			return whole(resp)
		}
		if size, ok := continues(resp.Header, offset); ok && resp.StatusCode == http.StatusPartialContent {
			return body{ReadCloser: resp.Body, start: offset, size: size}, nil
		}
		resp.Body.Close()
		if offset > 0 && (resp.StatusCode == http.StatusPartialContent || resp.StatusCode == http.StatusRequestedRangeNotSatisfiable) {
			return open(ctx, 0)
		}
		return body{}, statusError(resp.StatusCode, advisedWait(resp.Header, time.Now()), template.URL.Host)
	}
	return open, nil
}

// whole returns the body of a full response. An empty file is never asked for, so an empty reply is the server's fault.
func whole(resp *http.Response) (body, error) {
	in := bufio.NewReader(resp.Body)
	if _, err := in.Peek(1); err != nil {
		resp.Body.Close()
		if errors.Is(err, io.EOF) {
			err = errors.New("the server sent an empty reply")
		}
		return body{}, err
	}
	rest := struct {
		io.Reader
		io.Closer
	}{in, resp.Body}
	return body{ReadCloser: rest, size: resp.ContentLength, encoded: compressed(resp.Header)}, nil
}

// compressed reports whether a browser would save other bytes than those sent.
func compressed(h http.Header) bool {
	return slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, strings.ToLower(h.Get("Content-Encoding")))
}

// continues reports whether a response holds all of a file from offset on.
func continues(h http.Header, offset int64) (size int64, ok bool) {
	var first, last int64
	_, err := fmt.Sscanf(h.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	return size, err == nil && first == offset && last == size-1
}

// checkRedirect drops credentials for good once a redirect leaves their origin.
// Left alone, net/http would send them to other ports and to subdomains.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return refuse("redirects more than 10 times, as a login page may", useCopy)
	}
	req.Header.Del("Referer")
	if slices.ContainsFunc(via, func(earlier *http.Request) bool { return origin(earlier.URL.String()) != origin(req.URL.String()) }) {
		req.Header.Del("Authorization")
	}
	return nil
}

// busy is an answer that is worth another try.
type busy struct {
	cause string
	wait  time.Duration
}

func (b *busy) Error() string { return b.cause }

// advisedWait reads how long a server asks to be left alone. The hub says so
// only in RateLimit, as in "resolvers";r=0;t=55.
func advisedWait(h http.Header, now time.Time) time.Duration {
	advice := h.Get("Retry-After")
	if date, err := http.ParseTime(advice); err == nil {
		return date.Sub(now)
	}
	if limit := strings.ReplaceAll(h.Get("RateLimit"), " ", ""); advice == "" && strings.Contains(limit, ";r=0;") {
		_, advice, _ = strings.Cut(limit, ";t=")
	}
	var seconds uint32
	_, _ = fmt.Sscanf(advice, "%d", &seconds) // anything else is no advice
	return time.Duration(seconds) * time.Second
}

// statusError explains an HTTP status. Credentials would be named by owner.
func statusError(status int, wait time.Duration, owner string) error {
	cause := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusForbidden && wait > 0: // GitHub's rate limit
		return &busy{cause, wait}
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return refuse(cause+": it needs a login, or does not accept yours", "If you have access, pass --credentials "+owner+".")
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500:
		return &busy{cause, wait}
	}
	return refuse(cause, useCopy)
}

// authorize adds the user's credentials if they named the request's host. None
// go in the clear, except to the hub endpoint that they set.
func (s *session) authorize(req *http.Request) {
	u := req.URL
	if !slices.ContainsFunc(s.Credentials, func(name string) bool {
		return strings.EqualFold(strings.TrimSuffix(strings.TrimPrefix(name, "https://"), "/"), u.Host)
	}) {
		return
	}
	if origin(u.String()) == origin(hubEndpoint()) {
		if token := hubToken(); token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
	} else if login, password := netrc(netrcFile(), u.Hostname()); password != "" && u.Scheme == "https" {
		req.SetBasicAuth(login, password)
	}
}

func hubEndpoint() string {
	if endpoint := os.Getenv("HF_ENDPOINT"); endpoint != "" {
		return strings.TrimRight(endpoint, "/")
	}
	return "https://huggingface.co"
}

// hubURL turns hf://[TYPE/]OWNER/NAME[@REVISION]/PATH into its resolve URL.
func hubURL(endpoint, uri string) (string, error) {
	parts := strings.Split(uri[len("hf://"):], "/")
	kind := ""
	switch parts[0] {
	case "datasets", "spaces", "kernels", "buckets":
		kind, parts = parts[0]+"/", parts[1:]
	case "models":
		parts = parts[1:]
	}
	invalid := refuse("a hub URI has the form hf://[datasets/]OWNER/NAME[@REVISION]/PATH", useCopy)
	if len(parts) < 3 {
		return "", invalid
	}
	name, revision, pinned := strings.Cut(parts[1], "@")
	path := parts[2:]
	if !pinned {
		revision = "main"
	} else if revision == "refs" && len(path) > 2 && (path[0] == "pr" || path[0] == "convert") {
		revision, path = "refs/"+path[0]+"/"+path[1], path[2:]
	}
	revision, err := url.PathUnescape(revision)
	if err != nil || slices.ContainsFunc(slices.Concat(parts, []string{name}, strings.Split(revision, "/")), func(p string) bool { return p == "" || p == "." || p == ".." }) {
		return "", invalid
	}
	resolve := "/resolve/" + url.PathEscape(revision) + "/"
	if kind == "buckets/" { // a bucket has no revisions
		resolve = "/resolve/"
	}
	return endpoint + "/" + kind + escapePath(parts[0]+"/"+name) + resolve + escapePath(strings.Join(path, "/")), nil
}

// directLink says how to mend the address of a page that shows a file.
func directLink(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	switch strings.TrimPrefix(u.Hostname(), "www.") {
	case "drive.google.com":
		return "A direct link to a public file is https://drive.usercontent.google.com/download?id=ID&export=download&confirm=t. "
	case "dropbox.com":
		return "A direct link has dl=1 in place of dl=0. "
	case "huggingface.co":
		return "A direct link has /resolve/ in place of /blob/ or /tree/. "
	case "github.com":
		return "A direct link has /raw/ in place of /blob/. "
	case "zenodo.org":
		return "A direct link is https://zenodo.org/records/ID/files/NAME. "
	case "doi.org":
		return "A DOI leads to a page; the URI must be that of the file. "
	}
	return ""
}
