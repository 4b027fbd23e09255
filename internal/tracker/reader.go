package tracker

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/text"
)

// A reader fills in a Run from one site after another; the first to give a
// value wins. It keeps its first error, so that the trackers read straight through.
type reader struct {
	files Files
	dir   string // the site being read
	run   *Run
	err   error

	events map[string][]string // the event files of each site
}

// pattern compiles an expression when it is first used.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// file returns the full name of the first of names that the site has, or "".
func (r *reader) file(names ...string) string {
	for _, name := range names {
		if full := path.Join(r.dir, name); has(r.files.Names, full) {
			return full
		}
	}
	return ""
}

// under returns the full names of the site's files that start with prefix.
func (r *reader) under(prefix string) []string { return withPrefix(r.files.Names, r.prefix(prefix)) }

func (r *reader) prefix(s string) string {
	if r.dir == "." {
		return s
	}
	return r.dir + "/" + s
}

func (r *reader) fail(file string, err error) {
	if err == nil || r.err != nil {
		return
	}
	f := finding.New("config-invalid", file, "%v", err)
	if cause, ok := errors.AsType[*config.Error](err); ok {
		f.Line, f.Message = cause.Line, cause.Message
	}
	r.err = f
}

// bytes returns the content of a file, or nothing for the empty name.
func (r *reader) bytes(file string) []byte {
	if file == "" || r.err != nil {
		return nil
	}
	data, err := r.files.Read(file)
	r.fail(file, err)
	return data
}

func (r *reader) text(file string) string {
	return strings.ReplaceAll(string(text.Decode(r.bytes(file))), "\r\n", "\n")
}

// parse returns nil for a file that is absent, or empty as a killed run leaves it.
func (r *reader) parse(file string) any { return r.parseBytes(file, r.bytes(file)) }

func (r *reader) parseBytes(file string, data []byte) any {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	parse := config.ParseYAML
	if path.Ext(file) == ".json" {
		parse = config.ParseJSON
	}
	v, err := parse(data)
	r.fail(file, err)
	return v
}

// parseConfig is parse for a config, whose faults do not matter once a better one is found.
func (r *reader) parseConfig(file string) any {
	if !r.run.Config.Found() && !r.files.HasConfig {
		return r.parse(file)
	}
	if r.run.Config.Found() && r.seeded() {
		return nil
	}
	spare := *r
	return spare.parse(file)
}

func (r *reader) seeded() bool { return r.run.SeedKeys != nil || r.run.Seed.Found() }

// config offers a config. An empty one is none: the program logged no settings.
// parentKeys are the keys that name a parent for this tracker alone.
func (r *reader) config(v any, file string, parentKeys ...string) {
	if len(mapping(v)) == 0 {
		return
	}
	if err := config.Check(v); err != nil {
		r.fail(file, err)
		return
	}
	resolved, _ := config.Resolve(v)
	flat := config.Flatten(resolved)
	seeds := seedKeys(flat)
	if !r.run.Config.Found() {
		r.run.Config = From[any]{v, file}
		if r.run.SeedKeys = seeds; seeds != nil {
			r.run.Seed = From[any]{}
		}
	} else if seeds != nil {
		r.seed(flat[seeds[0]], file)
	}
	if parent := parentOf(flat, parentKeys); parent != "" {
		r.run.Parent.fill(parent, file)
	}
}

func (r *reader) seed(v any, file string) {
	if !r.seeded() && isSeed(v) {
		r.run.Seed = From[any]{v, file}
	}
}

var commitID = pattern(`^[0-9a-f]{40}([0-9a-f]{24})?$`)

// commit offers a commit, and reports whether it was taken.
func (r *reader) commit(id, file string) bool {
	if id = strings.TrimSpace(id); r.run.Commit.Found() || !commitID().MatchString(id) {
		return false
	}
	r.run.Commit = From[string]{id, file}
	return true
}

// environment offers an environment. One that describes the machine displaces
// one that gives only versions.
func (r *reader) environment(env manifest.Environment, file string) {
	ofMachine := env.OS != "" || env.Runtimes != nil
	held := r.run.Environment.Value
	if ofMachine && held.OS == "" && held.Runtimes == nil || !r.run.Environment.Found() && len(env.Packages) > 0 {
		r.run.Environment = From[manifest.Environment]{env, file}
	}
}

// arguments offers any seed on a program's command line.
func (r *reader) arguments(args []string, file string) {
	for i, arg := range slices.Backward(args) {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if name == "--seed" || name == "seed" && joined {
			r.seed(config.Literal(value), file)
		}
	}
}

func (r *reader) timing(started time.Time, seconds float64) {
	if r.run.Started.IsZero() && started.Unix() > 0 && started.Year() < 10000 {
		r.run.Started = started.UTC()
	}
	if r.run.Seconds == 0 && seconds > 0 && seconds < 1e10 {
		r.run.Seconds = seconds
	}
}

func (r *reader) identify(names ...string) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		if config.Key(name) != "null" && name != "" && name != "unknown" && name != "???" && !strings.Contains(name, "${") {
			r.run.Identities = append(r.run.Identities, name)
		}
	}
}

func (r *reader) metrics(names ...string) {
	for _, name := range names {
		if file := r.file(name); file != "" {
			r.run.Metrics = append(r.run.Metrics, file)
		}
	}
}

// The accessors below give the zero value for what is absent or of another type.

func get(v any, path string) any {
	found, _ := config.Get(v, path)
	return found
}

func mapping(v any) map[string]any {
	m, _ := v.(map[string]any)
	return m
}

func listAt(v any, path string) []any {
	list, _ := get(v, path).([]any)
	return list
}

func stringAt(v any, path string) string {
	s, _ := get(v, path).(string)
	return s
}

func stringsAt(v any, path string) []string {
	var out []string
	for _, item := range listAt(v, path) {
		if s, ok := item.(string); ok {
			out = append(out, s)
		}
	}
	return out
}

func numberAt(v any, path string) float64 {
	f, _ := strconv.ParseFloat(config.Text(get(v, path)), 64)
	return f
}

// timeAt reads an ISO time. With no zone it is in UTC, as W&B and Sacred write it.
func timeAt(v any, path string) time.Time {
	t, err := time.Parse(time.RFC3339, stringAt(v, path))
	if err != nil {
		t, _ = time.Parse(time.RFC3339, stringAt(v, path)+"Z")
	}
	return t
}

var (
	archName      = pattern(`(?i)\b(x86_64|amd64|aarch64|arm64|ppc64le)\b`)
	pythonVersion = pattern(`\d+\.\d+\.\d+\w*`)
)

// machine reads what Python's platform.platform and python_version return.
func machine(platform, python string) manifest.Environment {
	platform = strings.ToLower(platform)
	system, _, _ := strings.Cut(platform, "-")
	env := manifest.Environment{
		OS:   map[string]string{"linux": "linux", "darwin": "darwin", "macos": "darwin", "windows": "windows"}[system],
		Arch: strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(archName().FindString(platform)),
	}
	if version := pythonVersion().FindString(python); version != "" {
		env.Runtimes = map[string]string{"python": version}
	}
	return env
}

func addAccelerator(env *manifest.Environment, model string, count int) {
	if model == "" || count < 1 {
		return
	}
	if env.Accelerators == nil {
		env.Accelerators = map[string]int{}
	}
	env.Accelerators[model] += count
}

func addPackage(env *manifest.Environment, name, version string) {
	if env.Packages == nil {
		env.Packages = map[string]string{}
	}
	env.Packages[name] = version
}
