package remote

import (
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/artifact/artifact/internal/testenv"
)

func TestPublic(t *testing.T) {
	for want, addrs := range map[bool]string{
		true: "203.0.113.9 172.32.0.1 2001:db8::1 64:ff9b::cb00:7109 ::ffff:203.0.113.9",
		false: `127.0.0.1 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
			:: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1::`,
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if public(netip.MustParseAddr(addr)) != want {
				t.Errorf("public(%s) = %v", addr, !want)
			}
		}
	}
}

func TestPrivateAddressesNeedLeave(t *testing.T) {
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	t.Setenv("HF_ENDPOINT", serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, private, http.StatusFound) }))
	for _, uri := range []string{private, "hf://o/n/f"} {
		mustFail(t, itemAt(t, uri), Options{}, "data-unreachable", "your own machine or network")
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	seen := make(chan string, 8)
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) { seen <- r.Header.Get("Authorization"); honest(w, r) })
	hub := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Authorization")
		http.Redirect(w, r, storage, http.StatusFound)
	})
	t.Setenv("HF_ENDPOINT", hub)
	t.Setenv("HF_TOKEN", "sesame")
	for named, want := range map[string]string{"example.org": "", hub[len("http://"):]: "Bearer sesame"} {
		mustFetch(t, itemAt(t, "hf://o/n/f"), Options{AllowPrivate: true, Credentials: []string{named, storage[len("http://"):]}})
		if atHub, atStorage := <-seen, <-seen; atHub != want || atStorage != "" {
			t.Errorf("%s named: hub got %q, storage %q", named, atHub, atStorage)
		}
	}
}

func TestURIs(t *testing.T) {
	for uri, want := range map[string]string{
		"hf://o/n/a b#.bin":                        "/o/n/resolve/main/a%20b%23.bin",
		"hf://models/o/n@v1/d/f":                   "/o/n/resolve/v1/d/f",
		"hf://datasets/o/n@refs/convert/parquet/f": "/datasets/o/n/resolve/refs%2Fconvert%2Fparquet/f",
		"hf://spaces/o/n@refs%2Fpr%2F3/f":          "/spaces/o/n/resolve/refs%2Fpr%2F3/f",
		"hf://buckets/o/n/d/f":                     "/buckets/o/n/resolve/d/f",
		"hf://o/n":                                 "",
		"hf://o/n/../../api":                       "",
		"hf://o/n@%2e%2e/f":                        "",
	} {
		if got, err := hubURL("", uri); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", uri, got, err)
		}
	}
	for folder, want := range map[string]string{
		"s3://b/d/": "s3://b/d/e/a b?", "https://example.org/d?v=1": "https://example.org/d/e/a%20b%3F?v=1",
	} {
		if got := Join(folder, "e/a b?"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNetrc(t *testing.T) {
	const file = "machine a.example login u password default\r\n# machine c.example login old password old\r\n" +
		"machine b.example # my default login\n login v\nmacdef init\nmachine c.example login in password macro\n\n" +
		`machine d.example account login user x password "a \"b\" #c"` + "\nmachine e.example login y password #1\ndefault login w password x"
	for host, want := range map[string]string{"A.example": "u default", "b.example": "v ", "c.example": " ", "d.example": `x a "b" #c`, "e.example": "y #1"} {
		if login, password := netrc(file, host); login+" "+password != want {
			t.Errorf("%s: got %q, %q", host, login, password)
		}
	}
}

func TestHubToken(t *testing.T) {
	home := testenv.Write(t, t.TempDir(), map[string]string{".cache/huggingface/token": "a\n", "x/huggingface/token": "b", "h/token": "c", "t": "d"})
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	steps := [][3]string{ // each outranks those before it
		{"XDG_CACHE_HOME", "", "a"}, {"XDG_CACHE_HOME", home + "/x", "b"}, {"HF_HOME", "~/h", "c"}, {"HF_TOKEN_PATH", "$HOME/t", "d"},
		{"HUGGING_FACE_HUB_TOKEN", "e", "e"}, {"HF_TOKEN", "f", "f"},
	}
	for _, step := range steps {
		t.Setenv(step[0], "")
	}
	for _, step := range steps {
		if t.Setenv(step[0], step[1]); hubToken() != step[2] {
			t.Errorf("with %s=%s, the token is not %s", step[0], step[1], step[2])
		}
	}
}

func TestAdvisedWait(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"Retry-After: 7": 7, "Retry-After: Thu, 01 Jan 1970 00:01:00 GMT": 60, "Retry-After: soon": 0, "Retry-After: -1": 0,
		`RateLimit: "resolvers";r=0;t=55`: 55, `RateLimit: "resolvers";r=900;t=55`: 0,
	} {
		name, value, _ := strings.Cut(header, ": ")
		if got := advisedWait(http.Header{http.CanonicalHeaderKey(name): {value}}, time.Unix(0, 0)); got != want*time.Second {
			t.Errorf("%s: got %v", header, got)
		}
	}
}

func TestPageOfAShareLinkGetsItsRemedy(t *testing.T) {
	for uri, want := range map[string]bool{"https://www.dropbox.com/s/a/x.bin?dl=0": true, "https://example.org/x.bin": false} {
		p, err := openPart(itemAt(t, uri))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = p.file.WriteString("<!DOCTYPE html>")
		if f, _ := errors.AsType[*failure](p.diagnose(body{size: -1})); strings.Contains(f.remedy, "dl=1") != want {
			t.Errorf("%s: %s", uri, f.remedy)
		}
		p.close()
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("datasets/o/n@refs/pr/1/f")
	f.Add("machine h login a password b")
	f.Fuzz(func(t *testing.T, s string) {
		netrc(s, "h")
		if got, err := hubURL("https://example.org", "hf://"+s); err == nil && (origin(got) != "https://example.org" || strings.Contains(got, "/../")) {
			t.Errorf("%q leaves the hub: %s", s, got)
		}
	})
}
