// Package testenv gives tests the outside programs and files that they need.
//
// A test that needs more than Go, git, make and Python 3, or that builds very
// large inputs, calls into this package. Without ARTIFACT_INTEGRATION it skips
// and says why. With it, as in CI, whatever is missing is a failure.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Integration skips the test unless integration tests were asked for.
func Integration(t testing.TB) {
	t.Helper()
	if os.Getenv("ARTIFACT_INTEGRATION") == "" {
		t.Skip("integration test: .ci/run installs what it needs and sets ARTIFACT_INTEGRATION")
	}
}

// Size returns a test's quick setting, or its thorough one where integration tests were asked for.
func Size(quick, thorough int) int {
	if os.Getenv("ARTIFACT_INTEGRATION") == "" {
		return quick
	}
	return thorough
}

// Program returns the path of a program that .ci/tools installs.
func Program(t testing.TB, name string) string {
	t.Helper()
	Integration(t)
	if tools := os.Getenv("ARTIFACT_TOOLS"); tools != "" {
		for _, env := range []string{"py", "cli", "r"} {
			if path, err := exec.LookPath(filepath.Join(tools, env, "bin", name)); err == nil {
				return path
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: run .ci/tools and export the folder that it prints as ARTIFACT_TOOLS", err)
	}
	return path
}

// Python returns an interpreter that has numpy, scipy, matplotlib, pandas,
// Hydra, bagit and jsonschema.
func Python(t testing.TB) string {
	t.Helper()
	return Program(t, "python3")
}

// Samples returns a path in the folder of real research files that
// ARTIFACT_SAMPLES names. They are other people's, so they are not kept here.
func Samples(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("ARTIFACT_SAMPLES")
	if root == "" {
		t.Skip("needs real sample files: set ARTIFACT_SAMPLES to their folder")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// Write makes files under dir, by slash-separated path, and returns dir.
func Write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
