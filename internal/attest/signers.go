package attest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/artifact/artifact/internal/text"
)

// Signers is a file of allowed signers, in the format of ssh-keygen(1).
type Signers []signer

type signer struct {
	principals string
	key        ssh.PublicKey
	// elsewhere says that its namespaces leave out that of receipts.
	elsewhere     bool
	authority     bool
	after, before time.Time
}

// ReadSigners reads a file of allowed signers. It refuses a line that it cannot honour.
func ReadSigners(name string) (Signers, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parseSigners(name, data)
}

func parseSigners(name string, data []byte) (Signers, error) {
	all := Signers{}
	for i, line := range strings.Split(string(text.Decode(data)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		s, err := parseSigner(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		all = append(all, s)
	}
	return all, nil
}

func parseSigner(line string) (s signer, err error) {
	rest := ""
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		s.principals, rest, _ = strings.Cut(quoted, `"`)
	} else if i := strings.IndexAny(line, " \t"); i > 0 {
		s.principals, rest = line[:i], line[i:]
	}
	var options []string
	if s.key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(rest)); err != nil || s.principals == "" {
		return s, errors.New("is not a name and then a public key, as in `ada@example.org ssh-ed25519 AAAA…`")
	}
	// ssh-keygen is asked about one name, but here any will do, so a word of warning must not pass for one.
	if isMarker(s.principals) {
		return s, fmt.Errorf("starts with %s in place of a name; put the name first, or remove the line to distrust the key", s.principals)
	}
	seen := map[string]bool{}
	for _, option := range options {
		word, value, _ := strings.Cut(option, "=")
		if word = strings.ToLower(word); seen[word] {
			return s, fmt.Errorf("gives %s twice", word)
		}
		seen[word] = true
		if err := s.set(word, value); err != nil {
			return s, err
		}
	}
	if s.authority && !s.elsewhere {
		return s, errors.New("cert-authority is not supported; list the signers' own keys")
	}
	return s, nil
}

// isMarker reports whether a word is an option, or a marker of known_hosts such as @revoked.
func isMarker(word string) bool {
	word, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(word), "@"), ",")
	return word == "revoked" || word == "cert-authority" || strings.Contains(word, "=\"")
}

func (s *signer) set(option, quoted string) (err error) {
	value := strings.Trim(quoted, `"`)
	switch {
	case option == "cert-authority":
		s.authority = true
	case option != "namespaces" && option != "valid-after" && option != "valid-before":
		return fmt.Errorf("has the unknown option %s; part several names with commas, and no spaces", option)
	case quoted != `"`+value+`"`:
		return fmt.Errorf("the value of %s needs double quotes", option)
	case option == "namespaces":
		s.elsewhere = !matchList(value, Namespace)
	case option == "valid-after":
		s.after, err = parseTime(value)
	default:
		s.before, err = parseTime(value)
	}
	return err
}

func parseTime(value string) (time.Time, error) {
	const layout = "20060102150405"
	digits, zone := strings.ToUpper(value), time.Local
	for _, suffix := range []string{"Z", "UTC"} {
		if bare, ok := strings.CutSuffix(digits, suffix); ok {
			digits, zone = bare, time.UTC
			break
		}
	}
	if n := len(digits); n == 8 || n == 12 || n == 14 {
		if t, err := time.ParseInLocation(layout[:n], digits, zone); err == nil && t.Unix() > 0 {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 20270131, 202701311200 or 20270131Z", value)
}

// matchList matches a pattern-list of ssh_config(5): some pattern must match, and none after a !.
func matchList(list, name string) (matched bool) {
	wild := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for pattern := range strings.SplitSeq(list, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := regexp.MatchString("^"+wild.Replace(regexp.QuoteMeta(pattern))+"$", name); ok && negated {
			return false
		} else if ok {
			matched = true
		}
	}
	return matched
}

// Find returns the principals under which a key may sign receipts now, or else why it may not.
func (all Signers) Find(key ssh.PublicKey, now time.Time) (principals string, err error) {
	err = errors.New("its key is not in the trust file")
	now = now.Truncate(time.Second)
	for _, s := range all {
		switch {
		case s.authority || !bytes.Equal(s.key.Marshal(), key.Marshal()):
		case s.elsewhere:
			err = fmt.Errorf("its key is not trusted for the namespace %s", Namespace)
		case now.Before(s.after):
			err = errors.New("its key is not valid yet")
		case !s.before.IsZero() && now.After(s.before):
			err = errors.New("its key has expired")
		case slices.ContainsFunc(strings.Split(s.principals, ","), func(p string) bool { return matchList(s.principals, p) }):
			return s.principals, nil
		}
	}
	return "", err
}
