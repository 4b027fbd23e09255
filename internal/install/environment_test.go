//go:build unix

package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/artifact/artifact/internal/sandbox"
	"github.com/artifact/artifact/internal/testenv"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// isolate puts the named tools on PATH and takes away the user's own settings,
// so that the only packages in reach are those that the returned server has.
func isolate(t *testing.T, files map[string]string, tools ...string) (url string) {
	path := []string{filepath.Dir(testenv.Python(t))}
	for _, tool := range tools {
		path = append(path, filepath.Dir(testenv.Program(t, tool)))
	}
	for _, entry := range userSettings().vars {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(testenv.Write(t, t.TempDir(), files))))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"PATH": strings.Join(append(path, "/usr/bin", "/bin"), ":"), "HOME": t.TempDir(), "PIP_CONFIG_FILE": os.DevNull,
		"PIP_INDEX_URL": server.URL + "/simple", "UV_PYTHON_DOWNLOADS": "never",
		// Any other request ends at the server too.
		"https_proxy": server.URL, "HTTPS_PROXY": server.URL, "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1",
	} {
		t.Setenv(name, value)
	}
	return server.URL
}

func zipOf(files map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		f, _ := w.Create(name)
		fmt.Fprint(f, content)
	}
	w.Close()
	return out.String()
}

func wheel(version string) string {
	info := "tiny-" + version + ".dist-info/"
	return zipOf(map[string]string{
		"tiny.py":         "print('tiny " + version + "')",
		info + "METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: " + version + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   "",
	})
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// built installs, and returns what a script then prints in the sandbox.
func built(t *testing.T, o Options, script string) string {
	t.Helper()
	o.Prefix = filepath.Join(t.TempDir(), "prefix")
	env, err := Environment(t.Context(), o)
	if err != nil {
		t.Fatalf("got %+v, %v", env, err)
	}
	var out strings.Builder
	if _, err = sandbox.Run(t.Context(), sandbox.Policy{Path: env.Path, Read: env.Read},
		sandbox.Command{Script: script, Root: t.TempDir(), Env: env.Vars, Stdout: &out, Stderr: &out}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func project(t *testing.T, path, format, content string) Options {
	return Options{Dir: testenv.Write(t, t.TempDir(), map[string]string{path: content}), Locks: []Lock{{path, format}}}
}

func TestUV(t *testing.T) {
	const old = "simple/tiny/tiny-1.0-py3-none-any.whl"
	locked := wheel("1.0")
	url := isolate(t, map[string]string{old: locked, "simple/tiny/tiny-2.0-py3-none-any.whl": wheel("2.0"), "extra/tiny/tiny-2.0-py3-none-any.whl": wheel("2.0")}, "uv")
	uvProject := project(t, "pyproject.toml", "", "[project]\nname='p'\nversion='0'\nrequires-python='>=3.9'\ndependencies=['tiny<2']\n")
	uvProject.Locks = []Lock{{"uv.lock", formatUV}}
	if out, err := exec.Command("uv", "lock", "--project", uvProject.Dir, "--default-index", url+"/simple").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, o := range map[string]Options{
		"pip, as Windows saves it":                    project(t, "-env/my reqs", formatPip, "\ufefftiny==1.0\r\n-e .\r\n"),
		"what pip list printed":                       project(t, "list.txt", formatPip, "Package       Version\n------------- -------\npkg_resources 0.0.0\ntiny          1.0\n"),
		"an extra index that has only other versions": project(t, "r.txt", formatPip, "--extra-index-url "+url+"/extra\ntiny==1.0\n"),
		"uv": uvProject,
		"pylock": project(t, "lock.toml", formatPylock, fmt.Sprintf("lock-version='1.0'\ncreated-by='test'\n[[packages]]\nname='tiny'\nversion='1.0'\n"+
			"wheels=[{url='%s/%s', hashes={sha256='%s'}}]\n", url, old, sum(locked))),
		"recorded, with a Python release that is not here": {Python: "3.12.999", Packages: map[string]string{"tiny": "1.0", "r:yaml": "2"}},
		"poetry": {Locks: []Lock{{"poetry.lock", "poetry"}}, Packages: map[string]string{"tiny": "1.0", "pywin32": "306 (if needed)"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := built(t, o, "python3 -m tiny"); got != "tiny 1.0\n" {
				t.Errorf("got %q", got)
			}
		})
	}
	for content, want := range map[string]string{"tiny==3.0": "tiny==3.0", "tiny==1.0 --hash=sha256:" + sum("other"): sum(locked)} {
		o := project(t, "requirements.txt", formatPip, content)
		o.Prefix = t.TempDir()
		if _, err := Environment(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestBuildScriptsAreConfined(t *testing.T) {
	isolate(t, nil, "uv")
	t.Setenv("UV_PUBLISH_TOKEN", "secret")
	outside := filepath.Join(t.TempDir(), "written")
	o := project(t, "requirements.txt", formatPip, "./pkg")
	o.Prefix = t.TempDir()
	token := filepath.Join(o.Prefix, "token")
	testenv.Write(t, o.Dir, map[string]string{
		"pkg/pyproject.toml": "[build-system]\nrequires=[]\nbuild-backend='backend'\nbackend-path=['.']\n",
		"pkg/backend.py":     fmt.Sprintf("import os\nprint(os.getenv('UV_PUBLISH_TOKEN'), file=open(%q, 'w'), flush=True)\nopen(%q, 'w')\n", token, outside),
	})
	if _, err := Environment(t.Context(), o); err == nil || exists(outside) || string(testenv.Must(os.ReadFile(token))) != "None\n" {
		t.Errorf("got %v", err)
	}
}

func tarZst(files map[string]string) string {
	var out bytes.Buffer
	z, _ := zstd.NewWriter(&out)
	w := tar.NewWriter(z)
	for name, content := range files {
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
		fmt.Fprint(w, content)
	}
	w.Close()
	z.Close()
	return out.String()
}

func TestCondaAndPixi(t *testing.T) {
	const file, program = "tiny-1.0-0.conda", "#!/bin/sh\necho tiny 1.0\n"
	const index = `"name":"tiny","version":"1.0","build":"0","build_number":0,"depends":[],"subdir":"noarch","noarch":"generic"`
	pkg := zipOf(map[string]string{
		"metadata.json":          `{"conda_pkg_format_version":2}`,
		"pkg-tiny-1.0-0.tar.zst": tarZst(map[string]string{"bin/tiny": program}),
		"info-tiny-1.0-0.tar.zst": tarZst(map[string]string{
			"info/index.json": "{" + index + "}", "info/files": "bin/tiny\n",
			"info/paths.json": fmt.Sprintf(`{"paths_version":1,"paths":[{"_path":"bin/tiny","path_type":"hardlink","sha256":%q,"size_in_bytes":%d}]}`, sum(program), len(program)),
		}),
	})
	channel := isolate(t, map[string]string{
		"c/noarch/" + file:       pkg,
		"c/noarch/repodata.json": fmt.Sprintf(`{"info":{"subdir":"noarch"},"packages":{},"packages.conda":{%q:{%s,"sha256":%q,"size":%d}}}`, file, index, sum(pkg), len(pkg)),
	}, "micromamba", "pixi") + "/c"
	testenv.Write(t, os.Getenv("HOME"), map[string]string{".condarc": "channels: [" + channel + "]\n"})
	url := channel + "/noarch/" + file
	condaLock := "version: 1\nmetadata: {content_hash: {linux-64: x}, channels: [{url: c, used_env_vars: []}], platforms: [linux-64, linux-aarch64, osx-arm64], sources: [environment.yml]}\npackage:\n"
	for _, platform := range []string{"linux-64", "linux-aarch64", "osx-arm64"} {
		condaLock += fmt.Sprintf("- {name: tiny, version: '1.0', manager: conda, platform: %s, dependencies: {}, url: '%s', hash: {sha256: '%s'}, category: main, optional: false}\n", platform, url, sum(pkg))
	}
	pixi := project(t, "pixi.toml", "", "[workspace]\nname='p'\nchannels=['"+channel+"']\nplatforms=['linux-64','linux-aarch64','osx-arm64']\n[dependencies]\ntiny='*'\n")
	pixi.Locks = []Lock{{"pixi.lock", formatPixi}}
	if out, err := exec.Command("pixi", "lock", "--manifest-path", pixi.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, o := range []Options{
		project(t, "env", formatConda, "name: theirs\nprefix: /home/author/env\ndependencies: [tiny=1.0]\n"),
		project(t, "conda.lock", formatExplicit, "@EXPLICIT\n"+url+"\n"),
		project(t, "locked.yaml", formatCondaLock, condaLock),
		project(t, "list", formatCondaList, "# platform: linux-64\ntiny=1.0=0\n"),
		project(t, "table", formatCondaList, "# Name  Version  Build  Channel\ntiny    1.0      0      c\n"),
		pixi,
	} {
		t.Run(o.Locks[0].Format, func(t *testing.T) {
			if got := built(t, o, "tiny"); got != "tiny 1.0\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	escaping := project(t, "a", formatPip, "")
	escaping.Locks[0].Path = "../../a"
	for want, o := range map[string]Options{
		"needs uv, which is not on PATH":         project(t, "requirements.txt", formatPip, "tiny==1.0"),
		"needs micromamba, which is not on PATH": project(t, "environment.yml", formatConda, "dependencies: [tiny]"),
		"without the pixi.toml":                  project(t, "pixi.lock", formatPixi, ""),
		"no Python or conda lock":                project(t, "renv.lock", "renv", "{}"),
		"escapes":                                escaping,
	} {
		o.Prefix = t.TempDir()
		if _, err := Environment(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNothingIsInstalledWithoutASandbox(t *testing.T) {
	mock(t, "uv", "exit 0")
	t.Setenv("ARTIFACT_SANDBOX_WITHOUT", "namespaces,landlock,sandbox-exec")
	_, err := Environment(t.Context(), Options{Prefix: t.TempDir(), Packages: map[string]string{"tiny": "1"}})
	if !errors.Is(err, sandbox.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestRequirements(t *testing.T) {
	required, optional := requirements(map[string]string{
		"a": "1.0+cu118", "b": ">=1,<2", "c": "1 | 2", "d": "3 (if needed)", "e": "1\n--index-url x", "--pre": "1", "self": "local path", "": "",
	})
	if required != "a==1.0+cu118\nb>=1,<2\nc\ne\n" || optional != "d==3\n" {
		t.Errorf("got %q and %q", required, optional)
	}
}

func TestCondaListsOfPipPackages(t *testing.T) {
	conda, pip := splitCondaList("a=1=h0\nb=2.0=pypi_0\n-e=x=pypi_0")
	if conda != "a=1=h0\n" || pip != "b==2.0\n" {
		t.Errorf("got %q and %q", conda, pip)
	}
}

func TestPipConfig(t *testing.T) {
	got := pipConfig("[global]\r\n# x = y\r\nindex_url: https://example.org/a\r\nextra-index-url =\r\n  https://example.org/b\r\n[search]\r\nindex-url = no\r\n")
	if fmt.Sprint(got) != "map[extra-index-url: https://example.org/b index-url: https://example.org/a]" {
		t.Errorf("got %q", got)
	}
}

func FuzzInput(f *testing.F) {
	f.Add("tiny", "1.0")
	f.Add("[global]\na=b\n c", "git+https://example.org/a\n-e x")
	f.Add("example.org:5000/a:b@sha256:"+sum(""), "")
	f.Fuzz(func(t *testing.T, name, version string) {
		pipConfig(name)
		if required, _ := requirements(map[string]string{name: version}); strings.Count(required, "\n") > 1 || strings.HasPrefix(required, "-") {
			t.Errorf("got %q", required)
		}
		if img, err := parseImage(name); err == nil && img.name[0] == '-' {
			t.Errorf("got %q", img.name)
		}
	})
}
