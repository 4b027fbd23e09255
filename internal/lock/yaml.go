package lock

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A yamlLock has the keys of environment.yml, conda-lock.yml and pixi.lock.
type yamlLock struct {
	Dependencies, Channels, Prefix yaml.Node

	Package []struct {
		Name, Version, Manager, Platform, URL, Category string
		Hash                                            map[string]string
		Source                                          struct{ URL string }
	}

	Environments map[string]struct {
		Packages map[string][]pixiPackage
	}
	Packages []pixiPackage
}

// A pixiPackage is keyed by URL or Path up to version 5, and then by Conda or Pypi.
// From version 7, one that is built from source is keyed by NAME[HASH] @ LOCATION.
type pixiPackage struct {
	Conda, Pypi, URL, Path, Name, Version, SHA256, MD5 string
	Built                                              string `yaml:"conda_source"`
}

func (p pixiPackage) key() string { return cmp.Or(p.Built, p.Conda, p.Pypi, p.URL, p.Path) }

var yamlErrorLine = pattern(`line (\d+): (.*)`)

func (l *Lock) yaml(content string, read reader) error {
	var doc yamlLock
	if err := yaml.Unmarshal([]byte(content), &doc); err != nil {
		line, cause := 0, err.Error()
		if m := yamlErrorLine().FindStringSubmatch(cause); m != nil {
			line, _ = strconv.Atoi(m[1])
			cause = m[2]
		}
		return invalid(l.Path, line, "is not a valid YAML lock: %s", cause)
	}
	switch {
	case doc.Environments != nil:
		l.pixi(doc)
	case doc.Package != nil:
		l.condaLock(doc)
	case !doc.Dependencies.IsZero() || !doc.Channels.IsZero() || !doc.Prefix.IsZero():
		return l.condaEnvironment(doc.Dependencies, read)
	default:
		return l.unknownFormat("YAML")
	}
	return nil
}

func (l *Lock) condaLock(doc yamlLock) {
	l.Format, l.Fix = "conda-lock", "conda-lock lock"
	platforms := map[string][]entry{}
	for _, p := range doc.Package {
		if strings.HasPrefix(p.Name, "__") {
			continue // a virtual package, which stands for a property of the machine
		}
		e := l.resolved(p.Name, p.Version, p.Hash["sha256"] != "" || p.Hash["md5"] != "")
		if p.Manager == "conda" {
			e.name = condaName(e.name)
		}
		e.optional = p.Category != "" && p.Category != "main"
		if l.from(&e, cmp.Or(p.Source.URL, p.URL)) {
			platforms[p.Platform] = append(platforms[p.Platform], e)
		}
	}
	l.addPlatforms(platforms)
}

// pixi reads the default environment, or with no such packages all the others.
func (l *Lock) pixi(doc yamlLock) {
	l.Format, l.Fix = "pixi", "pixi lock"
	records := map[string]pixiPackage{}
	for _, p := range doc.Packages {
		records[p.key()] = p
	}
	names := []string{"default"}
	if len(doc.Environments["default"].Packages) == 0 {
		names = slices.Sorted(maps.Keys(doc.Environments))
	}
	platforms := map[string][]entry{}
	for _, name := range names {
		for platform, references := range doc.Environments[name].Packages {
			for _, reference := range references {
				e, location := l.pixiEntry(reference, records[reference.key()])
				if e.optional = len(names) > 1; l.from(&e, location) {
					platforms[platform] = append(platforms[platform], e)
				}
			}
		}
	}
	l.addPlatforms(platforms)
}

func (l *Lock) pixiEntry(reference, p pixiPackage) (e entry, location string) {
	location = reference.key()
	if name, source, ok := strings.Cut(reference.Built, " @ "); ok {
		p.Name, _, _ = strings.Cut(name, "[")
		location = source
	}
	if p.Name == "" {
		p.Name, p.Version, _ = condaArchive(location)
	}
	e = l.resolved(p.Name, p.Version, p.SHA256 != "" || p.MD5 != "")
	if reference.Pypi == "" {
		e.name = condaName(e.name)
	}
	return e, location
}

// addPlatforms adds the packages of a lock that was solved for each platform.
// One that some platform lacks is optional.
func (l *Lock) addPlatforms(platforms map[string][]entry) {
	count := map[string]int{}
	for platform, entries := range platforms {
		for name := range byName(entries) {
			count[name]++
		}
		if len(platforms) == 1 {
			l.setPlatform(platform)
		}
	}
	for _, platform := range slices.Sorted(maps.Keys(platforms)) {
		for _, e := range platforms[platform] {
			e.optional = e.optional || count[e.name] < len(platforms)
			l.entries = append(l.entries, e)
		}
	}
	l.condaRuntimes()
}
