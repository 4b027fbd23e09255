package lock

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"strings"
)

var (
	commitID    = pattern(`(?:^|[@/#=])([0-9a-f]{64}|[0-9a-f]{40})(?:$|[.&#/])`)
	urlDigest   = pattern(`[#&]sha(?:256|384|512)=[0-9a-f]{64}`)
	urlName     = pattern(`[#&]egg=([A-Za-z0-9._-]+)`)
	archiveName = pattern(`^([A-Za-z][A-Za-z0-9._-]*?)-(\d+\.[^-]*?)(?:-.*\.whl|\.tar\.gz|\.tar\.bz2|\.zip)$`)
	// refArchive is a forge's archive of a branch or tag, which is made anew and may be named like a release.
	refArchive = pattern(`/-/archive/|/archive/refs/|://[^/]+/[^/]+/[^/]+/(?:archive|get)/[^/]+$`)
	urlSecrets = pattern(`(://)[^/\s]*@|/t/[^/\s]+|\?[^\s#]*`)
	diskPath   = pattern(`(^|[\s=@"'])(?:(?:\w+\+)?file:|/|~[/\\]|[A-Za-z]:[/\\]).*`)
)

const (
	notAPin  = "a path on the author's disk is not a pin"
	noCommit = "it names no full commit id or digest, so what it installs can change"
)

// scrub removes credentials and paths on the author's disk from a line.
func scrub(line string) string {
	return diskPath().ReplaceAllString(urlSecrets().ReplaceAllString(line, "$1"), "${1}<"+localPath+">")
}

// Source is how Environment.Packages writes a package that was installed from a
// URL or a folder and has no version to show: by its commit if one is given,
// and never with credentials or a path on this disk.
func Source(location, commit string) string {
	switch {
	case commit != "":
		return "commit " + commit
	case isLocal(location):
		return localPath
	}
	location, _, _ = strings.Cut(scrub(location), "#")
	return location
}

func isLocal(location string) bool {
	scheme, _, remote := strings.Cut(location, "://")
	return strings.HasSuffix(scheme, "file") || !remote && !strings.HasPrefix(location, "git+")
}

// onDisk reports whether a repository's address is a path. One such as
// git@host:name has no scheme either.
func onDisk(repository string) bool {
	scheme, _, _ := strings.Cut(repository, ":")
	return strings.HasSuffix(scheme, "file") || repository != "" && (scheme == repository || len(scheme) == 1)
}

// inProject reports whether a path written in the lock at file stays inside the
// project, whose source is packed with it.
func inProject(file, location string) bool {
	location = slashed(location)
	return !strings.ContainsAny(location, ":$~") && !path.IsAbs(location) &&
		fs.ValidPath(path.Join(path.Dir(file), location))
}

// slashed spells a path or a file: URL as a path with slashes.
func slashed(location string) string {
	return strings.ReplaceAll(strings.TrimPrefix(location, "file:"), `\`, "/")
}

// fromLocation fills in an entry that is installed from a URL or a path.
func (e *entry) fromLocation(location string) {
	address, _, _ := strings.Cut(location, "#")
	address, _, _ = strings.Cut(address, "?")
	file := path.Base(strings.ReplaceAll(address, `\`, "/"))
	if plain, err := url.PathUnescape(file); err == nil {
		file = plain
	}
	name, version := strings.TrimSuffix(strings.Split(file, "@")[0], ".git"), ""
	if m := archiveName().FindStringSubmatch(file); m != nil && !refArchive().MatchString(address) {
		name, version = m[1], m[2]
	} else if isLocal(location) || !strings.Contains(strings.TrimPrefix(address[strings.Index(address, ":")+1:], "//"), "/") {
		name = "unnamed" // the last part may be the author's name, or a password
	}
	if m := urlName().FindStringSubmatch(location); m != nil {
		name = m[1]
	}
	e.name = cmp.Or(e.name, Normalize(name), "unnamed")
	e.version = Source(location, "")
	e.hashed = e.hashed || urlDigest().MatchString(location)
	commit := commitID().FindStringSubmatch(scrub(address))
	switch {
	case isLocal(location):
		e.at.Why = notAPin
	case version != "":
		e.version = version
	case commit != nil:
		e.version, e.hashed = Source(location, commit[1]), true
	case !e.hashed:
		e.at.Why = noCommit
	}
}
