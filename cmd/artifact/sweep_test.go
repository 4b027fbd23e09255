package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/render"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/tree"
	"github.com/artifact/artifact/internal/verify"
)

// contents are an artifact's files, by path.
type contents map[string]string

func contentsOf(t testing.TB, s *survey.Survey) contents {
	files := contents{}
	for _, e := range s.Listing {
		r, err := s.Opener(e.Path)
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(r)
		if files[e.Path] = string(data); errors.Join(err, r.Close()) != nil {
			t.Fatal(err)
		}
	}
	return files
}

// vectorContents returns the files of a valid vector, less the pages for people.
func vectorContents(t testing.TB, name string) contents {
	s, err := survey.Open(t.Context(), filepath.Join(vectorsDir, "valid", name+".zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	files := contentsOf(t, s)
	maps.DeleteFunc(files, func(name, _ string) bool {
		return name == "README.md" || name == "reproduce.sh" || name == "report.html"
	})
	return files
}

// seal writes the files as a ZIP and, unless they bring their own, with sums that fit, as a forger would.
func (c contents) seal(t testing.TB, path string, method uint16) {
	var zipped bytes.Buffer
	var listing tree.Listing
	w := zip.NewWriter(&zipped)
	add := func(name string, data []byte) {
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: method}) // a buffer takes every write
		_, _ = entry.Write(data)
		if !strings.HasPrefix(name, "attestations/") {
			listing = append(listing, tree.Entry{Path: name, Digest: tree.Sum(data)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		add(name, []byte(c[name]))
	}
	if _, given := c["SHA256SUMS"]; !given {
		add("SHA256SUMS", listing.Bytes())
	}
	if err := errors.Join(w.Close(), os.WriteFile(path, zipped.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// judged returns the ID and content of an artifact that passes, and nil for one that is refused.
func judged(t *testing.T, path string) (id string, files contents) {
	s, err := survey.Open(t.Context(), path)
	if _, refused := errors.AsType[*survey.Damage](err); refused {
		return "", nil
	} else if err != nil {
		t.Fatalf("neither a refusal nor a survey: %v", err)
	}
	defer s.Close()
	r, err := verify.Judge(t.Context(), s, verify.Options{})
	if err != nil || !r.OK {
		t.Fatalf("intact files failed: %v %v", err, r)
	}
	return r.ID, contentsOf(t, s)
}

func TestEveryFlipAndCutOfAnArtifact(t *testing.T) {
	t.Parallel()
	stride := testenv.Size(23, 1)
	path := filepath.Join(t.TempDir(), "a.zip")
	good, err := os.ReadFile(filepath.Join(vectorsDir, "valid/small.zip"))
	if err = errors.Join(err, os.WriteFile(path, good, 0o666)); err != nil {
		t.Fatal(err)
	}
	wantID, want := judged(t, path)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil || want == nil {
		t.Fatalf("the artifact does not open: %v", err)
	}
	defer file.Close()
	tried, harmless := 0, 0
	for i := 0; i < len(good); i += stride {
		_, flipErr := file.WriteAt([]byte{good[i] ^ 1<<(i%8)}, int64(i))
		if id, files := judged(t, path); files != nil {
			if harmless++; id != wantID || !maps.Equal(files, want) {
				t.Errorf("a flip at %d gave another artifact", i)
			}
		}
		if _, err := file.WriteAt(good[i:i+1], int64(i)); errors.Join(flipErr, err) != nil {
			t.Fatal(flipErr, err)
		}
		tried++
	}
	for n := len(good) - 1; n >= 0; n -= stride {
		if err := file.Truncate(int64(n)); err != nil {
			t.Fatal(err)
		}
		if _, files := judged(t, path); files != nil {
			t.Errorf("a cut at %d passed", n)
		}
	}
	t.Logf("%d cuts and %d flips were refused; %d flips left the ID and content alone", tried, tried-harmless, harmless)
}

// FuzzResealed replaces one file of a valid artifact and makes the sums again, so that every parser behind them is reached.
func FuzzResealed(f *testing.F) {
	type place struct {
		files contents
		name  string
	}
	var places []place
	for _, vector := range []string{"recorded", "built-in", "found", "trackers"} {
		files := vectorContents(f, vector)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !strings.HasPrefix(name, "configs/") && !strings.Contains(name, "/seed_") && !strings.HasSuffix(name, ".sh") && !strings.HasSuffix(name, ".md") {
				f.Add(uint8(len(places)), files[name])
				places = append(places, place{files, name})
			}
		}
	}
	path := filepath.Join(f.TempDir(), "a.zip")
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		at := places[int(which)%len(places)]
		files := maps.Clone(at.files)
		files[at.name] = text
		files.seal(t, path, zip.Store)
		r, err := verify.Artifact(t.Context(), path, verify.Options{})
		if err != nil {
			t.Fatalf("%s: an error, and no result: %v", at.name, err)
		}
		if text == at.files[at.name] && !r.OK {
			t.Errorf("the artifact fails as it is: %v", r.Findings)
		}
		for _, format := range render.Formats {
			if err := render.Result(io.Discard, r, format, render.Style{}); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
	})
}
