// Package datameta reads what DVC and Croissant files say about data sets, so
// that their sources and licences need not be typed again.
//
// [Parse] tells the formats apart by content. [ValidLicense] is the one rule
// for a licence's name.
package datameta

import (
	"bytes"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/text"
)

// An Entry is one data file or folder. What is not stated is left empty.
type Entry struct {
	Name string
	// Path is relative to the project, and empty for data that lies elsewhere.
	Path string
	// Source is a URL, less any credentials.
	Source string
	// License is an SPDX expression where one is known, and else as written.
	License string
	// File is the file that says all this.
	File string
}

const maxSize = 64 << 20

// Parse reads the dvc.lock, .dvc or Croissant file at a slash-separated path in
// the project. Other JSON gives no entries. Its error is a [finding.Finding]
// with the code data-metadata-invalid.
func Parse(path string, data []byte) ([]Entry, error) {
	if len(data) > maxSize {
		return nil, invalid(path, "is larger than %d MiB, the limit for data metadata", maxSize>>20)
	}
	data = text.Decode(data)
	if start := bytes.TrimSpace(data); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
		return croissant(path, data)
	}
	return dvc(path, data)
}

// Likely reports whether a file's name is one that such metadata goes by.
func Likely(file string) bool {
	name := strings.ToLower(path.Base(file))
	switch path.Ext(name) {
	case ".dvc":
		return name != ".dvc"
	case ".json":
		return strings.Contains(name, "croissant") || name == "metadata.json"
	}
	return name == "dvc.lock" || path.Ext(name) == ".jsonld"
}

func invalid(file, format string, args ...any) finding.Finding {
	return finding.New("data-metadata-invalid", file, format, args...).
		Remedied("Correct the file, or give the data's source and license in artifact.yaml.")
}

// local joins paths that are relative to file's folder, or returns "" if they
// lead out of the project.
func local(file string, parts ...string) string {
	joined := path.Dir(file)
	for _, part := range parts {
		if part = strings.ReplaceAll(part, `\`, "/"); path.IsAbs(part) || strings.Contains(part, ":") {
			return ""
		}
		joined = path.Join(joined, part)
	}
	if !fs.ValidPath(joined) || joined == path.Dir(file) {
		return ""
	}
	return joined
}

// source returns a URL less its credentials, or "" for anything that means
// nothing on another machine.
func source(location string) string {
	if user, rest, ok := strings.Cut(location, "@"); ok && user == "git" {
		location = "ssh://" + strings.Replace(rest, ":", "/", 1)
	}
	u, err := url.Parse(strings.TrimSpace(location))
	if err != nil || u.Host == "" || slices.Contains([]string{"", "file", "remote", "ds"}, u.Scheme) { // the last two name entries of DVC's settings
		return ""
	}
	u.User = nil
	// A query can name the file, so it goes only if it also signs the request.
	query := strings.ToLower(u.RawQuery)
	for _, word := range []string{"token", "sig", "key", "secret", "credential", "password", "auth"} {
		if strings.Contains(query, word) {
			u.RawQuery = ""
		}
	}
	return u.String()
}

// stem names a data set after its file: data/train.csv.gz is train.
func stem(file string) string {
	name := path.Base(strings.ReplaceAll(file, `\`, "/"))
	if before, _, _ := strings.Cut(name, "."); before != "" {
		return before
	}
	return name
}
