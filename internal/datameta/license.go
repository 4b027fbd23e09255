package datameta

import (
	"net/url"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp"
)

const maxLicense = 500

// ValidLicense reports whether s is an SPDX identifier or expression, in any
// letter case. LicenseRef-NAME stands for a licence that SPDX does not list.
func ValidLicense(s string) bool {
	if len(s) > maxLicense {
		return false
	}
	words := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(strings.ToUpper(s)))
	if len(words) == 0 {
		return false
	}
	expression := strings.NewReplacer("LICENSEREF-", "LicenseRef-", "DOCUMENTREF-", "DocumentRef-").Replace(strings.Join(words, " "))
	ok, _ := spdxexp.ValidateLicenses([]string{expression})
	return ok
}

// license returns the SPDX identifier that a name or a URL stands for, or else
// the text as it is.
func license(s string) string {
	for _, guess := range guesses(s) {
		if ok, id := spdxexp.ActiveLicense(guess); ok {
			return id
		}
		if id := strings.ToUpper(guess); strings.Contains(id, "GPL-") && !strings.Contains(id, "+") && ValidLicense(id) {
			return id // SPDX now wants -only or -or-later, and nothing here says which
		}
	}
	return s
}

// openData are the licences that Hugging Face's hub names with no version. Each has only one.
const openData = " odc-by odbl pddl c-uda "

func versioned(name string) string {
	if strings.Contains(openData, " "+strings.ToLower(name)+" ") {
		return name + "-1.0"
	}
	return name
}

func guesses(s string) []string {
	u, err := url.Parse(strings.ToLower(s))
	if err != nil || u.Host == "" {
		return []string{versioned(strings.Join(strings.Fields(s), "-"))}
	}
	name := strings.Trim(u.Path, "/")
	for _, suffix := range []string{".html", ".txt", ".php", ".json", ".en"} {
		name = strings.TrimSuffix(name, suffix)
	}
	p := append(strings.Split(name, "/"), "", "", "")
	switch strings.TrimPrefix(u.Host, "www.") {
	case "creativecommons.org":
		if p[1] == "zero" {
			return []string{"CC0-" + p[2]}
		}
		if p[3] != "" && !strings.HasPrefix(p[3], "deed") && !strings.HasPrefix(p[3], "legalcode") {
			return []string{"CC-" + p[1] + "-" + p[2] + "-" + p[3]} // one country's version
		}
		return []string{"CC-" + p[1] + "-" + p[2]}
	case "spdx.org", "opensource.org", "choosealicense.com":
		return []string{versioned(p[1]), strings.TrimSuffix(p[1], "-license"), strings.Replace(p[1], "-0", ".0", 1)}
	case "gnu.org":
		return []string{p[1], p[2]}
	case "apache.org":
		return []string{"Apache" + strings.TrimPrefix(p[1], "license")}
	case "opendatacommons.org":
		return []string{p[1] + "-1.0", "ODC-" + p[1] + "-1.0"}
	case "cdla.dev", "cdla.io":
		return []string{"CDLA-" + strings.Replace(p[0], "-0", ".0", 1)}
	}
	return nil
}
