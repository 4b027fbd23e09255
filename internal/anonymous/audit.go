package anonymous

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/pack"
	"github.com/artifact/artifact/internal/progress"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/redact"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tree"
)

// maxLikely is how many likely identifiers of one kind are listed.
const maxLikely = 100

// audit reads the sealed artifact as a stranger would, and holds it against the original.
func (c *copier) audit(ctx context.Context, sealed pack.Sealed) ([]finding.Finding, error) {
	found, err := c.search(ctx, sealed)
	// What the original left out cannot show in the copy.
	leftOut := slices.DeleteFunc(slices.Clone(c.Result.Findings), func(f finding.Finding) bool {
		return !slices.Contains([]string{"source-untracked", "link-outside", "submodule-missing"}, f.Code)
	})
	return slices.Concat(found, c.differences(sealed), c.changedData(), c.likely(), c.repositories(), c.references(), leftOut), err
}

// search looks for known identifiers in every name and byte of the artifact.
func (c *copier) search(ctx context.Context, sealed pack.Sealed) (found []finding.Finding, err error) {
	task := progress.Start(ctx, "Searching for identifiers", survey.Size(sealed.Listing))
	defer task.Done()
	var mu sync.Mutex
	err = onEach(ctx, sealed.Listing, func(e tree.Entry) error {
		in, err := sealed.Open(e.Path)
		if err != nil {
			return err
		}
		defer in.Close()
		content, release := buffer(ctx, task.Reader(in))
		defer release()
		err = c.redactor.Check(e.Path, content)
		if f, ok := errors.AsType[finding.Finding](err); ok {
			mu.Lock()
			defer mu.Unlock()
			found, err = append(found, f), nil
		}
		return err
	})
	return found, err
}

func (c *copier) differences(sealed pack.Sealed) (found []finding.Finding) {
	differs := func(path, format string, args ...any) {
		found = append(found, finding.New("anonymous-differs", path, format, args...))
	}
	for _, e := range c.Files.Listing {
		sum, _ := c.files[e.Path]() // it has been copied
		if packed, ok := sealed.Files.Listing.Find(c.redactor.String(e.Path)); !ok {
			differs(e.Path, "would not be packed under its new name")
		} else if packed.Digest != sum && !pack.IsRecord(e.Path) {
			found = append(found, finding.New("file-changed", e.Path, "changed while it was being packed").Remedied("Pack again once nothing writes to it."))
		}
	}
	before, after := c.Result, sealed.Result
	if before.Runs.Counted != after.Runs.Counted {
		differs("", "the project has %s, and its redacted copy %d", text.Count(before.Runs.Counted, "counted run"), after.Runs.Counted)
	}
	if before.Level.Supported != after.Level.Supported {
		differs("", "the project supports %s, and its redacted copy %s", before.Level.Supported, after.Level.Supported)
	}
	return found
}

// changedData names the files of data sets in which something was replaced.
func (c *copier) changedData() (found []finding.Finding) {
	for _, d := range c.Manifest.Data {
		if !d.Packed {
			continue
		}
		for _, e := range c.Files.At(d.Path) {
			if sum, _ := c.files[e.Path](); sum != e.Digest {
				found = append(found, finding.New("data-redacted", e.Path, "is data of %s, and identifiers or metadata in it were replaced", d.Name))
			} else if c.redactor.String(e.Path) != e.Path {
				found = append(found, finding.New("data-redacted", e.Path, "is data of %s, and was renamed", d.Name))
			}
		}
	}
	return found
}

func (c *copier) likely() (found []finding.Finding) {
	listed := map[string]int{}
	for _, l := range c.redactor.Remaining() {
		if listed[l.What]++; listed[l.What] > maxLikely {
			continue
		}
		f := finding.New("identifier-likely", l.Path, "%s: %s", l.What, l.Value)
		if l.Files > 1 {
			f.Message += " (also in " + text.Count(l.Files-1, "other file") + ")"
		}
		found = append(found, f)
	}
	for what, n := range listed {
		if n > maxLikely {
			found = append(found, finding.New("identifier-likely", "", "%s: %d more are not listed", what, n-maxLikely))
		}
	}
	return found
}

// repositories points out where the bare name of a remote repository is on show. It stays, as the code
// is often named after it, and a search for it leads to the authors.
func (c *copier) repositories() (found []finding.Finding) {
	for _, id := range c.ids {
		name := path.Base(strings.TrimSuffix(strings.TrimRight(id.Value, "/"), ".git"))
		if id.Kind != redact.Remote || c.redactor.String(name) != name {
			continue
		}
		word := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name) + `\b`)
		i := slices.IndexFunc(c.Files.Listing, func(e tree.Entry) bool {
			shown := e.Path
			if e.Path == project.FileName || strings.HasPrefix(strings.ToUpper(e.Path), "README") {
				data, _ := c.Files.Read(e.Path) // it has been copied
				shown = string(text.Decode(data))
			}
			return word.MatchString(c.redactor.String(shown))
		})
		if i >= 0 {
			found = append(found, finding.New("identifier-likely", c.Files.Listing[i].Path, "name of your repository left in place: %s", name).
				Remedied("If the repository is public, a search finds it. Add the name under anonymize in artifact.yaml."))
		}
	}
	return found
}

// references points out what a reviewer would fetch from elsewhere.
func (c *copier) references() (found []finding.Finding) {
	note := func(name, uri string) {
		message := "is held by reference, so it was not searched, and its address and digest are given"
		if c.redactor.String(uri) != uri {
			message = "is held by reference, at an address in which an identifier was replaced, so reviewers cannot fetch it"
		}
		found = append(found, finding.New("identifier-likely", name, "%s", message).Remedied("If it is your own, serve it from an address that does not point to you."))
	}
	for _, d := range c.Manifest.Data {
		if !d.Packed {
			note(d.Name, d.URI)
		}
	}
	for _, checkpoint := range c.Index.Checkpoints {
		if checkpoint.State == manifest.Referenced {
			note(checkpoint.Name, checkpoint.URI)
		}
	}
	return found
}
