package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/disk"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
)

// workingDir returns the current folder, with no links in its path.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// projectDir returns the project that the current folder lies in.
func projectDir() (string, error) {
	dir, err := workingDir()
	if err != nil {
		return "", err
	}
	root, ok := project.Find(dir)
	if !ok {
		return "", usagef("there is no %s in %s; run `artifact init` to write one", project.FileName, dir)
	}
	return root, nil
}

// folderInRepository returns the project's path from the root of its git repository, if it is in one.
func folderInRepository() string {
	dir, err := projectDir()
	if err != nil {
		return ""
	}
	for root := dir; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return strings.Trim(filepath.ToSlash(strings.TrimPrefix(dir, root)), "/")
		}
	}
	return ""
}

// mustExist refuses, as wrong usage, a file that the command line names and that is not there.
func mustExist(name string) error {
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return usagef("%s does not exist", name)
	}
	return nil
}

// outputPath returns where a new file or folder will lie, spelt as the project's folder is.
func outputPath(name string) (string, error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(abs))
	if err != nil {
		return "", usagef("there is no folder %s to write %s in", filepath.Dir(name), filepath.Base(name))
	}
	return filepath.Join(parent, filepath.Base(abs)), nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// isArtifact reports whether a name looks like that of an artifact, whole or not.
// A run or a project may well have a file or two of the same names.
func isArtifact(name string) bool {
	has := disk.In(name)
	markers := []string{"SHA256SUMS", manifest.ManifestFile, manifest.LockFile, manifest.IndexFile}
	return len(slices.DeleteFunc(markers, has)) <= 1 || has("artifact/SHA256SUMS") || strings.EqualFold(filepath.Ext(name), ".zip")
}
