package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gitobject "github.com/go-git/go-git/v5/plumbing/object"
)

// ErrNoCommit means that this clone does not hold a commit.
var ErrNoCommit = errors.New("no such commit in this clone")

func noCommit(rev string) error {
	return fmt.Errorf("%q: %w: check the id, or fetch it (a shallow clone needs `git fetch --unshallow`)", rev, ErrNoCommit)
}

// Keep makes the ref refs/artifact/COMMIT, so that the commit outlives rebases
// and garbage collection, and does the same in its submodules. It does what it
// can and reports nothing.
func (r *Repo) Keep(ctx context.Context, commit string) {
	if r.program == "" || formatOf(commit) == "" {
		return
	}
	ref := "refs/artifact/" + commit
	if _, err := os.Stat(filepath.Join(r.commonDir, ref)); err == nil {
		return
	}
	if _, err := r.git(ctx, "show-ref", "--verify", "--quiet", ref); err == nil {
		return
	}
	// Of many at once, one gets git's lock. It is not cancelled, lest it leave that lock behind.
	if _, err := r.git(context.WithoutCancel(ctx), "update-ref", ref, commit); err != nil {
		return
	}
	files, _ := r.committed(ctx, commit)
	for path, e := range files {
		if e.mode != modeSubmodule {
			continue
		}
		if sub := r.checkout(path); sub != nil {
			sub.Keep(ctx, e.id)
		}
	}
}

// Resolve returns the full id of the commit that an id, an abbreviated id or a
// tag names. It refuses names that move, such as HEAD and branches.
func (r *Repo) Resolve(rev string) (string, error) {
	rev = strings.TrimSpace(rev)
	ids, err := r.lookup("refs/tags/" + strings.TrimPrefix(rev, "refs/tags/"))
	if len(ids) == 1 {
		return ids[0], nil
	}
	if err == nil {
		ids, err = r.lookup(rev)
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", noCommit(rev)
	case len(ids) > 1:
		return "", fmt.Errorf("%q could be any of the commits %s: write more of the id", rev, strings.Join(ids, ", "))
	case !strings.HasPrefix(ids[0], lower(rev)):
		return "", fmt.Errorf("%q is a name that moves; now it points to %s: if the runs used that commit, write its id", rev, ids[0])
	}
	return ids[0], nil
}

// lookup returns the commits that rev may mean: none, one, or several if it is
// too short an id.
func (r *Repo) lookup(rev string) ([]string, error) {
	if rev == "" || rev[0] == '-' || rev[0] == '^' || strings.Contains(rev, "..") || strings.ContainsAny(rev, "\n\x00") {
		return nil, nil
	}
	if r.program == "" {
		return r.lookupWithoutGit(rev)
	}
	if id, err := r.objects.commitOf(rev); err == nil {
		return []string{id}, nil
	} else if !errors.Is(err, errAbsent) {
		return nil, err
	}
	if len(rev) < 4 || !isHex(lower(rev)) {
		return nil, nil
	}
	out, err := r.git(context.Background(), "rev-parse", "--disambiguate="+lower(rev))
	return slices.DeleteFunc(strings.Fields(out), func(id string) bool { return !r.objects.has(id) }), err
}

// walk calls visit once for each commit that the tips lead to in this clone.
func (r *Repo) walk(ctx context.Context, tips []string, visit func(id string, raw []byte)) error {
	seen := map[string]bool{}
	for ; len(tips) > 0 && ctx.Err() == nil; tips = tips[1:] {
		id := tips[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		raw, err := r.objects.read(id, "commit")
		if errors.Is(err, errAbsent) { // the edge of a shallow clone
			continue
		} else if err != nil {
			return err
		}
		visit(id, raw)
		tips = append(tips, headers(raw, "parent")...)
	}
	return ctx.Err()
}

func (r *Repo) walkAll(ctx context.Context, visit func(id string, raw []byte)) error {
	tips, err := r.tips(ctx)
	if err != nil {
		return err
	}
	return r.walk(ctx, tips, visit)
}

// tips returns the commits of HEAD and of all refs.
func (r *Repo) tips(ctx context.Context) ([]string, error) {
	if r.program == "" {
		return r.tipsWithoutGit()
	}
	out, err := r.git(ctx, "rev-list", "--all", "--no-walk")
	return strings.Fields(out), err
}

func signatures(commit []byte, role string) []gitobject.Signature {
	lines := headers(commit, role)
	list := make([]gitobject.Signature, len(lines))
	for i, line := range lines {
		list[i].Decode([]byte(line))
	}
	return list
}

// CommitBefore returns the newest commit in HEAD's history that was made no
// later than t.
func (r *Repo) CommitBefore(t time.Time) (string, bool) {
	var best string
	var bestTime time.Time
	head, _ := r.lookup("HEAD")
	err := r.walk(context.Background(), head, func(id string, raw []byte) {
		for _, s := range signatures(raw, "committer") {
			if !s.When.After(t) && s.When.After(bestTime) {
				best, bestTime = id, s.When
			}
		}
	})
	return best, err == nil && best != ""
}

// Commits returns the ids of all commits that HEAD or a ref leads to, sorted.
func (r *Repo) Commits(ctx context.Context) ([]string, error) {
	var ids []string
	err := r.walkAll(ctx, func(id string, _ []byte) { ids = append(ids, id) })
	slices.Sort(ids)
	return ids, err
}

// Identities returns, sorted, the names and e-mail addresses of all authors,
// co-authors and committers, the configured user.name and user.email, and the remotes' URLs.
func (r *Repo) Identities(ctx context.Context) ([]string, error) {
	found := map[string]bool{}
	for _, value := range r.settings(ctx) {
		found[value] = true
	}
	err := r.walkAll(ctx, func(_ string, raw []byte) {
		for _, s := range slices.Concat(signatures(raw, "author"), signatures(raw, "committer"), coAuthors(raw)) {
			found[s.Name], found[s.Email] = true, true
		}
	})
	delete(found, "")
	return slices.Sorted(maps.Keys(found)), err
}

// coAuthors reads a message's Co-authored-by lines. Coding assistants sign there
// too, and their names are ordinary words in a paper about models.
func coAuthors(commit []byte) (list []gitobject.Signature) {
	for line := range strings.Lines(string(commit)) {
		if key, value, _ := strings.Cut(line, ":"); lower(key) == "co-authored-by" {
			var s gitobject.Signature
			if s.Decode([]byte(strings.TrimSpace(value))); !strings.HasPrefix(s.Email, "noreply@") && s.Name != "Copilot" {
				list = append(list, s)
			}
		}
	}
	return list
}

func (r *Repo) settings(ctx context.Context) []string {
	if r.program == "" {
		return r.settingsWithoutGit()
	}
	// Git fails when no key matches.
	out, _ := r.git(ctx, "config", "-z", "--get-regexp", `^(user\.(name|email)|remote\..*\.(push)?url)$`)
	values := records(out)
	for i, record := range values {
		_, values[i], _ = strings.Cut(record, "\n")
	}
	return values
}
