package secrets

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// findWandbKey finds 40 hex digits that the words after "wandb" call a key.
// Elsewhere the same digits are a commit id.
func findWandbKey(b []byte, _, after int) (int, int) {
	var start int
	rest := b[after:min(len(b), after+160)]
	switch {
	case hasFold(rest, " login"), hasFold(rest, ".login("):
		rest, _, _ = bytes.Cut(rest, []byte(")"))
		if rest[0] == ' ' {
			rest, _, _ = bytes.Cut(rest, []byte("\n"))
		}
		for start < len(rest) && hex.span(b, after+start, 41) != after+start+40 {
			start = alnum.span(rest, start, len(rest)) + 1
		}
		if start >= len(rest) {
			return 0, 0
		}
		start += after
	case hasFold(rest, ".ai") && bytes.Contains(rest, []byte("password")): // .netrc
		b, start = valueOf(b, after+bytes.Index(rest, []byte("password"))+len("password"))
	default:
		end := keyNameEnd(b, after)
		if b, start = valueOf(b, end); end == after || start == end {
			return 0, 0
		}
	}
	if hasFold(b[start:], "local-") {
		start += len("local-")
	}
	return hexKey(b, start, 40)
}

// keyNameEnd returns the end of the rest of a name such as wandb_api_key, or of
// the key of a mapping named wandb. It returns i if neither follows.
func keyNameEnd(b []byte, i int) int {
	start := textValue(b, i)
	for at, end := start, dotted.span(b, start, 16); at < end; at++ {
		for _, word := range []string{"key", "token"} {
			if hasFold(b[at:], word) {
				return at + len(word)
			}
		}
	}
	return i
}

// findKaggleKey finds the key in a kaggle.json, which follows the user name.
func findKaggleKey(b []byte, at, after int) (int, int) {
	start, end := hexKey(b, textValue(b, after), 32)
	if start == end || !bytes.Contains(b[max(0, at-80):at], []byte(`"username"`)) {
		return 0, 0
	}
	return start, end
}

func hexKey(b []byte, start, digits int) (int, int) {
	end := hex.span(b, start, digits+1)
	if end-start != digits || !endsValue(b, end) || !random(b[start:end]) {
		return 0, 0
	}
	return start, end
}

// findKeyBody finds the base64 lines after the first line of a PEM key.
func findKeyBody(b []byte, at, after int) (start, end int) {
	if !bytes.Contains(b[max(0, at-24):at], []byte("BEGIN ")) {
		return 0, 0
	}
	body, _, closed := bytes.Cut(b[after:], []byte("-----"))
	b = b[:after+len(body)]
	for i := after; i < len(b); i++ {
		if b[i] == '\\' {
			i++
			continue
		}
		stop := base64.span(b, i, len(b))
		switch {
		case start == 0 && i > after+200: // further than any headers go
			return 0, 0
		case start == 0 && stop-i >= 60 && random(b[i:stop]):
			start, end = i, stop
		case start != 0 && stop > i && (closed || stop-i >= 60):
			end = stop
		case start != 0 && stop > i:
			return start, end
		}
		i = max(i, stop-1)
	}
	return start, end
}

// findPassword finds the password in scheme://user:password@host.
func findPassword(b []byte, _, after int) (int, int) {
	end := userinfo.span(b, after, 300)
	colon := bytes.IndexByte(b[after:end], ':')
	if colon < 0 || end == len(b) || b[end] != '@' {
		return 0, 0
	}
	for { // people leave @ in a password unescaped
		next := userinfo.span(b, end+1, 100)
		if next == len(b) || b[next] != '@' || next-after > 400 || bytes.ContainsAny(b[end:next], ",;:") {
			break
		}
		end = next
	}
	start := after + colon + 1
	host := b[end+1 : dotted.span(b, end+1, 255)]
	if len(host) == 0 || bytes.EqualFold(b[after:start-1], b[start:end]) || exampleHost(string(host)) || examplePassword(string(b[start:end])) {
		return 0, 0
	}
	return start, end
}

func exampleHost(host string) bool {
	host = "." + strings.ToLower(strings.TrimRight(host, "."))
	return slices.ContainsFunc([]string{".example.com", ".example.org", ".example.net", ".example", ".invalid", ".test", ".host", ".hostname"},
		func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

func examplePassword(p string) bool {
	lower := strings.ToLower(p)
	switch {
	case len(p) < 4, p[0] == '$', p[0] == '%' && (!hex[p[1]] || p[len(p)-1] == '%'), strings.Trim(lower, "x*.") == "", placeholder(lower):
		return true
	case strings.Contains(p, "_") && strings.Trim(p, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "":
		return true
	}
	// Manuals show how to escape a password by putting signs into that word.
	if decoded, err := url.PathUnescape(lower); err == nil {
		lower = decoded
	}
	core := strings.Join(strings.FieldsFunc(lower, func(r rune) bool { return r < utf8.RuneSelf && !alnum[r] }), "")
	for _, prefix := range []string{"my", "db", "user", "proxy", "api", "access", "personalaccess"} {
		core = strings.TrimPrefix(core, prefix)
	}
	return slices.Contains([]string{"pass", "passwd", "password", "pssword", "pasword", "opensesame", "pwd", "secret", "token", "key", "test", "xoauthbasic"}, core)
}
