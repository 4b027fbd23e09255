package datameta

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/artifact/artifact/internal/finding"
)

const sum = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

var files = map[string][]Entry{
	"outs:\n- md5: a.dir\n  path: images\n  meta: {Licence: cc-by-4.0, source: 'https://example.org/i'}\n": {
		{Name: "images", Path: "d/images", Source: "https://example.org/i", License: "CC-BY-4.0"}},
	"wdir: ..\ndeps:\n- path: https://me:pw@example.org/a.csv?token=1\n  etag: x\nouts:\n- path: a.csv.gz\n": {
		{Name: "a", Path: "a.csv.gz", Source: "https://example.org/a.csv"}},
	"deps:\n- path: x/a.xml\n  repo: {url: 'git@example.org:lab/data.git', rev_lock: abc}\nouts:\n- path: a.xml\n": {
		{Name: "a", Path: "d/a.xml", Source: "ssh://example.org/lab/data.git"}},
	"deps:\n- path: /home/me/a\nouts:\n- path: ../../a\n": {{Name: "a"}},
	`schema: '2.0'
stages:
  get: {cmd: x, deps: [{path: "s3://bucket/raw.zip"}, {path: get.py}], outs: [{path: raw.zip}]}
  prepare: {cmd: x, deps: [{path: raw.zip}, {path: labels.csv}, {path: src}], outs: [{path: ready}]}
  train: {cmd: [x, y], deps: [{path: ready/a.csv}, {path: labels.csv}], params: {params.yaml: {seed: 1}}}
`: {{Name: "raw", Path: "d/raw.zip", Source: "s3://bucket/raw.zip"}, {Name: "labels", Path: "d/labels.csv"}},
	"train: {cmd: x, deps: [{path: a.csv}]}\n": {{Name: "a", Path: "d/a.csv"}},
	`{"@type": "sc:Dataset", "name": "birds", "version": 1.0, "url": "https://example.org/birds",
	  "license": ["https://creativecommons.org/licenses/by-sa/4.0/", {"@type": "sc:CreativeWork", "name": "MIT"}],
	  "distribution": [
	    {"@type": "cr:FileObject", "name": "train.csv", "contentUrl": "data/train.csv", "sha256": "` + sum + `"},
	    {"@type": "cr:FileObject", "@id": "repo", "contentUrl": "https://example.org/repo", "sha256": "main"},
	    {"@type": "cr:FileObject", "contentUrl": "inner.csv", "containedIn": {"@id": "repo"}}]}`: {
		{Name: "train", Path: "d/data/train.csv", Source: "https://example.org/birds", License: "CC-BY-SA-4.0 AND MIT"},
		{Name: "repo", Source: "https://example.org/repo", License: "CC-BY-SA-4.0 AND MIT"},
		{Name: "birds", Source: "https://example.org/birds", License: "CC-BY-SA-4.0 AND MIT"}},
	`{"@type": "sc:Dataset", "name": "a", "license": {"name": "MIT", "url": "https://example.org/~me/LICENSE.md"}}`: {{Name: "a", License: "MIT"}},
	`{"@type": "sc:Dataset", "name": "a", "license": {"name": "Other", "url": "https://example.org/terms"}}`:        {{Name: "a", License: "https://example.org/terms"}},
	"schema: '2.0'\nstages:\n  a: {cmd: x, deps: [{path: 'ds://dogs'}], outs: [{path: b.csv}]}\n":                   nil,
	`{"@graph": [{"@type": ["https://schema.org/Dataset"], "sc:name": {"@value": "fish"}}]}`:                        {{Name: "fish"}},
	`{"name": "some other metadata"}`: nil,
}

func TestParse(t *testing.T) {
	for content, want := range files {
		for i := range want {
			want[i].File = "d/file"
		}
		for _, variant := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
			got, err := Parse("d/file", []byte(variant))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", variant, err, diff)
			}
		}
	}
	for _, content := range []string{"{\n,}", "outs: 3", "a: [", "words"} {
		_, err := Parse("file", []byte(content))
		if f, ok := errors.AsType[finding.Finding](err); !ok || f.Path != "file" || f.Remedy == "" {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestLicenses(t *testing.T) {
	for written, want := range map[string]string{
		"https://creativecommons.org/publicdomain/zero/1.0/": "CC0-1.0", "http://creativecommons.org/licenses/by-nc/4.0/deed.en": "CC-BY-NC-4.0",
		"https://creativecommons.org/licenses/by/3.0/de/": "CC-BY-3.0-DE", "https://www.apache.org/licenses/LICENSE-2.0.txt": "Apache-2.0",
		"https://choosealicense.com/licenses/mit/": "MIT", "https://spdx.org/licenses/BSD-3-Clause.html": "BSD-3-Clause",
		"https://opendatacommons.org/licenses/by/1-0/": "ODC-By-1.0", "https://opendatacommons.org/licenses/odbl/": "ODbL-1.0",
		"https://cdla.dev/permissive-2-0/": "CDLA-Permissive-2.0", "CC BY 4.0": "CC-BY-4.0", "https://example.org/mit": "https://example.org/mit",
		"https://choosealicense.com/licenses/odc-by/": "ODC-By-1.0", "odbl": "ODbL-1.0", "https://choosealicense.com/licenses/gpl-3.0/": "GPL-3.0",
		"http://www.gnu.org/licenses/old-licenses/gpl-2.0.en.html": "GPL-2.0", "apache": "apache", "https://choosealicense.com/licenses/gpl/": "https://choosealicense.com/licenses/gpl/",
	} {
		if got := license(written); got != want {
			t.Errorf("%s is %s, want %s", written, got, want)
		}
	}
	for s, want := range map[string]bool{
		"MIT": true, "cc-by-4.0": true, "licenseref-Llama-3": true, "(mit or Apache-2.0) and CC0-1.0": true, "GPL-3.0": true,
		"gpl-2.0-or-later with classpath-exception-2.0": true, "GPL-2.0+": true,
		"": false, "free": false, "CC-BY": false, "MIT OR": false, "LicenseRef-": false, "(": false,
	} {
		if ValidLicense(s) != want {
			t.Errorf("ValidLicense(%q) is not %v", s, want)
		}
	}
}

func TestLikely(t *testing.T) {
	for file, want := range map[string]bool{"a/b.csv.dvc": true, "dvc.lock": true, "Croissant.json": true, ".dvc": false, "config.json": false} {
		if Likely(file) != want {
			t.Errorf("Likely(%q) is not %v", file, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for content := range files {
		f.Add(content)
	}
	f.Add("(MIT OR LicenseRef-a) AND GPL-2.0+ WITH b")
	f.Fuzz(func(t *testing.T, content string) {
		ValidLicense(content)
		entries, _ := Parse("d/file", []byte(content))
		for _, e := range entries {
			if e.Path != "" && !fs.ValidPath(e.Path) {
				t.Errorf("%q is outside the project", e.Path)
			}
		}
	})
}
