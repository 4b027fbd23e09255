package install

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/text"
)

// settings are what tells the tools where this user gets packages from.
type settings struct {
	vars, read []string
	script     string // links the user's rc files into the command's fresh home
}

const (
	toolPrefixes = "UV_ PIP_ CONDA MAMBA PIXI_ RATTLER_ GIT_SSL_"
	// A variable passes if its name has one of these. The tools' other variables
	// say where to install, or hold tokens for publishing.
	sourceWords = "INDEX FIND_LINKS CHANNEL MIRROR OFFLINE DOWNLOADS TORCH_BACKEND CERT SSL TLS INSECURE TRUSTED PROXY " +
		"TIMEOUT RETRIES CONCURRENT CONFIG_FILE NO_CONFIG CONDARC MAMBARC CONDA_OVERRIDE"
	homeFiles = ".config/uv/uv.toml .condarc .mambarc .conda/.condarc .config/conda/.condarc .pixi/config.toml .config/pixi/config.toml " +
		".pip/pip.conf .config/pip/pip.conf"
	systemFiles = "/etc/uv/uv.toml /etc/conda /etc/pixi/config.toml /etc/pip.conf"
)

func userSettings() settings {
	s := settings{read: strings.Fields(systemFiles)}
	home, _ := os.UserHomeDir()
	for name := range strings.FieldsSeq(homeFiles) {
		if file := filepath.Join(home, name); home != "" && exists(file) {
			s.read = append(s.read, file)
			s.script += `mkdir -p "$HOME"/` + filepath.Dir(name) + " && ln -s " + text.Shell(file) + ` "$HOME"/` + name + "\n"
		}
	}
	s.vars = pipSettings(home)
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(strings.Fields(toolPrefixes), func(p string) bool { return strings.HasPrefix(name, p) }) &&
			slices.ContainsFunc(strings.Fields(sourceWords), func(w string) bool { return strings.Contains(name, w) }) {
			s.vars = append(s.vars, entry)
		}
	}
	for _, entry := range s.vars { // a local index or a certificate must be readable
		_, value, _ := strings.Cut(entry, "=")
		for _, word := range append(strings.Fields(strings.ReplaceAll(value, ",", " ")), value) {
			if path := strings.TrimPrefix(word, "file://"); filepath.IsAbs(path) {
				s.read = append(s.read, path)
			}
		}
	}
	return s
}

// pipSettings gives uv the indexes that pip is set to use, since uv reads none of
// pip's settings. Those of uv itself come later, and win.
func pipSettings(home string) []string {
	values := map[string]string{}
	for _, file := range []string{"/etc/pip.conf", filepath.Join(home, ".pip/pip.conf"), filepath.Join(home, ".config/pip/pip.conf"), os.Getenv("PIP_CONFIG_FILE")} {
		data, _ := os.ReadFile(file)
		maps.Copy(values, pipConfig(string(text.Decode(data))))
	}
	if os.Getenv("PIP_CONFIG_FILE") == os.DevNull { // pip's way to read no file
		clear(values)
	}
	// pip looks past an index that has a package in other versions only, as PyTorch's does many.
	vars := []string{"UV_INDEX_STRATEGY=unsafe-first-match"}
	for _, key := range []string{"index-url", "extra-index-url", "find-links"} {
		name := strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		if value, ok := os.LookupEnv("PIP_" + name); ok {
			values[key] = value
		}
		separator := " "
		if key == "find-links" {
			separator = ","
		}
		places := slices.DeleteFunc(strings.Fields(values[key]), func(place string) bool {
			return !strings.Contains(place, "://") && !exists(place) // pip passes over these, and uv stops
		})
		if len(places) > 0 {
			vars = append(vars, "UV_"+name+"="+strings.Join(places, separator))
		}
	}
	return vars
}

// pipConfig reads the settings in a pip.conf that bear on installing.
func pipConfig(content string) map[string]string {
	values := map[string]string{}
	var section, key string
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		at := strings.IndexAny(trimmed, "=:")
		switch {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case trimmed[0] == '[':
			section, key = trimmed, ""
		case section != "[global]" && section != "[install]":
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			values[key] += " " + trimmed
		case at > 0:
			key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(trimmed[:at])), "_", "-")
			values[key] = trimmed[at+1:]
		}
	}
	return values
}
