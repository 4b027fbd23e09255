package lock

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	condaFix    = "conda env export > environment.lock.yml"
	condaPrefix = "conda:"
)

var (
	condaSpec     = pattern(`^(?:\S+::)?([\w][\w.-]*)\s*(.*?)\s*(?:\[.*\])?$`)
	condaVersion  = pattern(`^(==?|)\s*(\w[\w.+!]*)(?:[= ]+([\w.+*]*))?$`)
	condaFile     = pattern(`^(.+)-([^-]+)-[^-]+\.(?:conda|tar\.bz2)$`)
	condaDigest   = pattern(`#(?:sha256:)?(?:[0-9a-f]{32}){1,2}$`)
	pipComment    = pattern(`^# pip (\w[\w.-]* @ \S.*)`)
	condaPlatform = pattern(`(?m)^#\s*platform:\s*(\S+)`)
)

// CondaPackage reads the name and version from the name of a conda package's
// file or record, less its extension: numpy-2.1.2-py313h4bf6692_0.
func CondaPackage(stem string) (name, version string, ok bool) {
	return condaArchive(stem + ".conda")
}

func condaArchive(location string) (name, version string, ok bool) {
	location, _, _ = strings.Cut(scrub(path.Base(location)), "#")
	if plain, err := url.PathUnescape(location); err == nil {
		location = plain
	}
	m := condaFile().FindStringSubmatch(location)
	if m == nil {
		return "", "", false
	}
	return condaName(m[1]), m[2], true
}

// condaName keeps a system library apart from the Python package that has its
// name on Python's index, and another name in conda.
func condaName(name string) string {
	const taken = " blosc brotli cmake eccodes ffmpeg flatbuffers glfw graphviz igraph jq leveldb lmdb ninja pandoc snappy tk tzdata wget xxhash yaml zstd "
	if name = Normalize(name); strings.Contains(taken, " "+name+" ") {
		return condaPrefix + name
	}
	return name
}

// condaURL is the entry for a package that a lock names by its URL.
func condaURL(at Hold, location string) (entry, bool) {
	address, _, _ := strings.Cut(location, "?")
	name, version, ok := condaArchive(address)
	e := entry{name: name, version: version, hashed: condaDigest().MatchString(location), at: at}
	if isLocal(location) && !inProject(at.Path, location) {
		e.at.Why = notAPin
	}
	return e, ok
}

func (l *Lock) condaExplicit(content string, read reader) error {
	l.Format, l.Fix = "conda-explicit", "conda list --explicit --md5 > conda.lock"
	for n, line := range logicalLines(content) {
		if line == "@EXPLICIT" {
			continue
		}
		e, ok := condaURL(Hold{Path: l.Path, Line: n, Text: scrub(line)}, line)
		if !ok {
			return invalid(l.Path, n, "%.80q is not the URL of a conda package", e.at.Text)
		}
		l.entries = append(l.entries, e)
	}
	pip := &pipReader{Lock: &Lock{Path: l.Path, Files: l.Files}, read: read}
	if err := pip.file(l.Path, pipComments(content), false); err != nil {
		return err
	}
	l.condaHeader(content)
	l.condaRuntimes()
	return l.addPip(pip)
}

// pipComments returns, line for line, the requirements that conda-lock writes as
// comments in an explicit list.
func pipComments(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = ""
		if m := pipComment().FindStringSubmatch(line); m != nil {
			lines[i] = m[1]
		}
	}
	return strings.Join(lines, "\n")
}

// condaList reads one specification a line, as `conda list --export` writes.
func (l *Lock) condaList(content string) error {
	l.Format, l.Fix = "conda-list", condaFix
	var specs []Hold
	for n, line := range logicalLines(content) {
		specs = append(specs, Hold{Path: l.Path, Line: n, Text: line})
	}
	l.condaHeader(content)
	return l.condaSpecs(specs)
}

func (l *Lock) condaHeader(content string) {
	if m := condaPlatform().FindStringSubmatch(content); m != nil {
		l.setPlatform(m[1])
	}
}

// setPlatform records one of conda's platforms, such as linux-64.
func (l *Lock) setPlatform(platform string) {
	system, arch, _ := strings.Cut(platform, "-")
	l.Environment.OS = map[string]string{"linux": "linux", "osx": "darwin", "win": "windows"}[system]
	l.Environment.Arch = map[string]string{"64": "amd64", "aarch64": "arm64", "arm64": "arm64", "ppc64le": "ppc64le"}[arch]
}

func (l *Lock) condaRuntimes() {
	listed := packages(l.entries)
	for name, runtime := range map[string]string{"python": "python", "r-base": "r", "julia": "julia"} {
		l.setRuntime(runtime, listed[name])
	}
}

// condaEnvironment reads environment.yml, written by hand or exported.
func (l *Lock) condaEnvironment(dependencies yaml.Node, read reader) error {
	l.Format, l.Fix = "conda-environment", condaFix
	if dependencies.Kind != yaml.SequenceNode && !dependencies.IsZero() && dependencies.Tag != "!!null" {
		return invalid(l.Path, dependencies.Line, "dependencies is not a list").Remedied("Start each package's line with a hyphen and a space.")
	}
	var specs []Hold
	pip := &pipReader{Lock: &Lock{Path: l.Path, Files: l.Files}, read: read}
	for _, item := range dependencies.Content {
		if item.Kind == yaml.ScalarNode {
			specs = append(specs, Hold{Path: l.Path, Line: item.Line, Text: item.Value})
			continue
		}
		var section map[string][]yaml.Node
		if err := item.Decode(&section); err != nil || len(section) != 1 {
			return invalid(l.Path, item.Line, "a dependency is neither a package nor a pip list")
		}
		for _, line := range section["pip"] {
			if err := pip.line(Hold{Path: l.Path, Line: line.Line, Text: uncomment(line.Value)}, false); err != nil {
				return err
			}
		}
	}
	if err := l.condaSpecs(specs); err != nil {
		return err
	}
	return l.addPip(pip)
}

// addPip adds what pip installs after conda, and so in place of conda's.
func (l *Lock) addPip(pip *pipReader) error {
	if err := pip.finish(); err != nil {
		return err
	}
	replaced := packages(pip.entries)
	l.entries = slices.DeleteFunc(l.entries, func(e entry) bool { return replaced[e.name] != "" })
	l.entries, l.Files = append(l.entries, pip.entries...), pip.Files
	return nil
}

// condaSpecs reads specifications such as numpy=1.26.4=py312_0.
func (l *Lock) condaSpecs(specs []Hold) error {
	var prefixes []Hold
	for _, at := range specs {
		m := condaSpec().FindStringSubmatch(strings.TrimSpace(at.Text))
		if at.Text = scrub(at.Text); at.Text == "" {
			continue
		}
		if m == nil {
			return invalid(l.Path, at.Line, "%.80q is not a conda package", at.Text)
		}
		e := entry{name: condaName(m[1]), at: at}
		if strings.HasSuffix(m[2], "=pypi_0") { // pip installed it
			e.name = Normalize(m[1])
		}
		if v := condaVersion().FindStringSubmatch(m[2]); v == nil {
			e.version = cmp.Or(strings.ReplaceAll(scrub(m[2]), " ", ""), anyVersion)
			e.at.Why = rangeWhy(e.version)
		} else if e.version = v[2]; v[1] == "=" && v[3] == "" && strings.Count(v[2], ".") < 2 {
			at.Why = "conda reads it as any version that starts with " + v[2]
			prefixes = append(prefixes, at)
		}
		l.entries = append(l.entries, e)
	}
	if l.condaRuntimes(); !exported(l.entries) {
		l.open = prefixes
		l.open = append(l.open, Hold{Path: l.Path, Why: "it lists the packages that were asked for, and not those that they need"})
	}
	return nil
}

// exported reports whether entries hold the system libraries that conda puts in
// every environment and that nobody asks for by name.
func exported(entries []entry) bool {
	listed, found := packages(entries), 0
	for name := range strings.FieldsSeq("ca-certificates openssl libffi tk xz sqlite libsqlite readline ncurses libzlib bzip2 openmp-mutex vc") {
		if listed[condaName(name)] != "" {
			found++
		}
	}
	return found >= 5
}
