//go:build unix

package source

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/artifact/artifact/internal/testenv"
)

// prelude gives scripts `new DIR [OPTIONS]`, which makes and enters a repository
// with one commit, and `save`, which commits everything.
const prelude = `set -e
save() { git add -A; git commit -qm "${1:-work}"; }
new() {
	dir=$1; shift; git init -q "$@" "$dir"; cd "$dir"; mkdir lib logs
	echo 'lr = 1' >train.py; echo model >lib/model.py; echo notes >notes.txt; echo 0.9 >logs/a.py
	save first
}
withsub() { (new dep; echo dep >dep.py; save); new p; git submodule -q add ../dep third/dep; save; }
`

// sandbox makes an empty folder that is also the home folder, so that no outer
// config or repository is seen.
func sandbox(t testing.TB) string {
	t.Helper()
	home := testenv.Write(t, t.TempDir(), map[string]string{".gitconfig": `[user]
name = Test Author
email = author@example.org
[init]
defaultBranch = main
[protocol "file"]
allow = always
[maintenance]
auto = false
`})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(home))
	return home
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", prelude+script)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// project runs a script in a sandbox, and returns the folder in which it ends.
func project(t testing.TB, script string) string {
	t.Helper()
	return sh(t, sandbox(t), "{\n"+script+"\n} >&2; pwd")
}

func mustOpen(t testing.TB, dir string) *Repo {
	t.Helper()
	r, err := Open(dir)
	if r == nil {
		t.Fatalf("Open: no repository, error %v", err)
	}
	t.Cleanup(r.Close)
	return r
}

// useNewGit puts first on the PATH a git that has reftable and LFS.
func useNewGit(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(testenv.Program(t, "git-lfs"))+":"+os.Getenv("PATH"))
}

// withAndWithoutGit runs check twice on one project.
func withAndWithoutGit(t *testing.T, check func(t *testing.T)) {
	t.Run("git", check)
	t.Run("no git", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		check(t)
	})
}

func notLogs(path string) bool { return !strings.HasPrefix(path, "logs/") }

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOpen(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		found  bool
	}{
		"no repository":       {"mkdir p; cd p", false},
		"an empty .git":       {"mkdir -p p/.git; cd p", false},
		"ignored":             {"new r; echo /p/ >.gitignore; mkdir -p p/q; cd p/q", false},
		"a home's dot files":  {"new r; echo '*' >.git/info/exclude; mkdir p; cd p", false},
		"ignored but tracked": {"new r; echo lib >.gitignore; cd lib", true},
		"not yet added":       {"new r; mkdir p; cd p", true},
		"mostly ignored":      {`new r; printf 'p/*\n!p/*.py\n' >.gitignore; mkdir p; cd p; touch a.py`, true},
		"through a link":      {"new r; ln -s r/lib ../link; cd ../link", true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := project(t, c.script)
			withAndWithoutGit(t, func(t *testing.T) {
				if r, err := Open(dir); err != nil || (r != nil) != c.found {
					t.Errorf("found %v, error %v; want found %v", r != nil, err, c.found)
				}
			})
		})
	}
}

func TestOpenExplains(t *testing.T) {
	dir := project(t, "new p; git worktree add -q ../w; rm -rf .git/worktrees")
	if _, err := Open(filepath.Join(dir, "../w")); err == nil || !strings.Contains(err.Error(), "git worktree repair") {
		t.Errorf("a broken work tree gave %v", err)
	}
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "safe.directory") {
		t.Errorf("another user's repository gave %v", err)
	}
}

func TestTrackedAndUntracked(t *testing.T) {
	dir := project(t, `withsub
		echo skip.py >.gitignore; echo local.py >.git/info/exclude
		mkdir -p ~/.config/git myenv/lib .venv; echo global.py >~/.config/git/ignore
		touch new.py result.json skip.py lib/skip.py local.py global.py myenv/pyvenv.cfg myenv/lib/x.py .venv/y.py third/dep/more.R
		(new cloned; touch extra.sh)`)
	withAndWithoutGit(t, func(t *testing.T) {
		tracked, err := mustOpen(t, dir).Tracked(t.Context())
		equal(t, "Tracked", []any{strings.Join(tracked, " "), err}, []any{".gitmodules lib/model.py logs/a.py notes.txt " +
			"third/dep/dep.py third/dep/lib/model.py third/dep/logs/a.py third/dep/notes.txt third/dep/train.py train.py", nil})
		untracked, err := mustOpen(t, dir).Untracked(t.Context())
		equal(t, "Untracked", []any{strings.Join(untracked, " "), err}, []any{
			"cloned/extra.sh cloned/lib/model.py cloned/logs/a.py cloned/train.py new.py third/dep/more.R", nil})
		lib := mustOpen(t, filepath.Join(dir, "lib"))
		tracked, _ = lib.Tracked(t.Context())
		untracked, _ = lib.Untracked(t.Context())
		equal(t, "in a subfolder", append(tracked, untracked...), []string{"model.py"})
	})
}

func TestResolve(t *testing.T) {
	dir := project(t, "new p; git tag light; git tag -a v1 -m v1; git gc -q; echo 2 >train.py; save; git branch cafe; git branch v1")
	first, head := sh(t, dir, "git rev-parse HEAD~"), sh(t, dir, "git rev-parse HEAD")
	blob := sh(t, dir, "git rev-parse HEAD:train.py")
	withAndWithoutGit(t, func(t *testing.T) {
		r := mustOpen(t, dir)
		for _, rev := range []string{first, first[:7], strings.ToUpper(first[:9]), "v1", "light", "refs/tags/v1"} {
			if id, err := r.Resolve(rev); id != first {
				t.Errorf("Resolve(%q) = %q, %v", rev, id, err)
			}
		}
		for _, rev := range []string{"HEAD", "main", "cafe"} {
			if _, err := r.Resolve(rev); err == nil || !strings.Contains(err.Error(), head) || errors.Is(err, ErrNoCommit) {
				t.Errorf("Resolve(%q) gave %v", rev, err)
			}
		}
		for _, rev := range []string{"", "v2", "0123456", strings.Repeat("1", 40), blob, "--all", "../config", "a b", "x\n" + first, "@{upstream}", "a b c"} {
			if id, err := r.Resolve(rev); !errors.Is(err, ErrNoCommit) {
				t.Errorf("Resolve(%q) = %q, %v", rev, id, err)
			}
			if id, err := r.Resolve("v1"); id != first {
				t.Errorf("after %q, a tag gave %q, %v", rev, id, err)
			}
		}
	})
}

func TestResolveAmbiguous(t *testing.T) {
	dir := project(t, `git init -q p; cd p
		for i in $(seq 1500); do printf 'commit refs/heads/main\ncommitter A <a@example.org> %d +0000\ndata 0\n' $i; done | git fast-import --quiet`)
	short := sh(t, dir, "git rev-list main | cut -c1-4 | sort | uniq -d | head -1")
	withAndWithoutGit(t, func(t *testing.T) {
		if _, err := mustOpen(t, dir).Resolve(short); err == nil || !strings.Contains(err.Error(), "write more") {
			t.Errorf("Resolve(%q) gave %v", short, err)
		}
	})
}

func TestHistory(t *testing.T) {
	dir := project(t, `export GIT_COMMITTER_DATE='@1000000 +0000'; new p
		git remote add origin https://example.org/lab/p.git
		GIT_COMMITTER_DATE='@2000000 +0900'; git commit -q --allow-empty -m second -m 'Co-Authored-By: Co Author <co@example.org>' -m 'Co-authored-by: Tool <noreply@example.org>'
		git checkout -qb side; git commit -q --allow-empty -m side --author 'Other Author <other@example.org>'; git checkout -q main`)
	ids := strings.Fields(sh(t, dir, "git rev-parse main~ main side"))
	withAndWithoutGit(t, func(t *testing.T) {
		r := mustOpen(t, dir)
		for seconds, want := range map[int64]string{999999: "", 1000000: ids[0], 1999999: ids[0], 3000000: ids[1]} {
			if got, ok := r.CommitBefore(time.Unix(seconds, 0)); got != want || ok != (want != "") {
				t.Errorf("CommitBefore(%d) = %q, %v; want %q", seconds, got, ok, want)
			}
		}
		commits, err := r.Commits(t.Context())
		equal(t, "Commits", []any{commits, err}, []any{slices.Sorted(slices.Values(ids)), nil})
		names, err := r.Identities(t.Context())
		equal(t, "Identities", []any{names, err}, []any{
			[]string{"Co Author", "Other Author", "Test Author", "author@example.org", "co@example.org", "https://example.org/lab/p.git", "other@example.org"}, nil})
	})
}

func TestKeep(t *testing.T) {
	dir := project(t, "withsub; cd third/dep; echo 2 >dep.py; save; cd ../..; save")
	commit := sh(t, dir, "git rev-parse HEAD")
	r := mustOpen(t, dir)
	var launches sync.WaitGroup
	for range 200 {
		launches.Go(func() { r.Keep(t.Context(), commit) })
	}
	launches.Wait()
	sh(t, dir, `test -z "$(find .git -name '*.lock')"
		for repo in third/dep .; do (cd $repo; git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now); done
		git fsck`)
	x, err := mustOpen(t, dir).Export(t.Context(), commit, notLogs)
	if err != nil || x.Proof.Submodules["third/dep"].Proof == nil {
		t.Errorf("after a reset and gc: %+v, %v", x, err)
	}
}

func TestFileTypes(t *testing.T) {
	check := func(what string, is func(string) bool, yes, no string) {
		for name := range strings.FieldsSeq(yes + " " + no) {
			if want := slices.Contains(strings.Fields(yes), name); is(name) != want {
				t.Errorf("%s(%q) is not %v", what, name, want)
			}
		}
	}
	check("IsSourceType", IsSourceType, "a/b.py x.R Makefile Dockerfile.gpu requirements-dev.txt c.YAML job.sbatch",
		"a.json log.txt py a.py/b model.pt slurm-1.out .env")
	check("IsClutter", func(name string) bool { return IsClutter(strings.TrimSuffix(name, "/"), strings.HasSuffix(name, "/")) },
		".venv/ a/__pycache__/b.py .env .env.local .git .git/ a/.DS_Store a.py~ .a.py.swp p.egg-info/",
		"env/ envs/maze.py .env.example .gitignore .github/ venv cache/ train.py")
	check("IsLFSPointer", func(s string) bool { return IsLFSPointer([]byte(strings.NewReplacer("_", " ", "|", "\n").Replace(s))) },
		"version_https://git-lfs.github.com/spec/v1|oid_sha256:4d7a|size_1|", "version_1 version_https://git-lfs.github.com/spec/v1")
}
