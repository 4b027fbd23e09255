//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
	"github.com/artifact/artifact/internal/text"
)

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
}

// labelled makes files that each hold their own name.
func labelled(t *testing.T, names string) string {
	files := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		files[name] = name + " "
	}
	return testenv.Write(t, t.TempDir(), files)
}

// readable returns the names of those labelled files that a command can read.
func readable(t *testing.T, p Policy, dir, names string) string {
	t.Helper()
	return strings.TrimSpace(sh(t, p, "for f in "+names+"; do cat "+text.Shell(dir)+"/$f; done"))
}

func TestReadsOnlyWhatIsGranted(t *testing.T) {
	const open = "bin/tool data/d data/project/.venv/lib/m data/project/mounted/d .local/lib/python3.12/site-packages/m " +
		".pyenv/versions/3/lib/m .local/share/uv/python/cpython/lib/python3.12/os.py miniconda/conda-meta/history " +
		"R/x86_64-library/4.4/m .julia/packages/m texlive/texmf-dist/m"
	const shut = ".ssh/id notes .local/share/keyrings/k .cargo/credentials data/project/unpacked data/project/bin/x " +
		"miniconda/.condarc .julia/servers/auth R/analysis.R"
	home := labelled(t, open+" "+shut+" .pyenv/shims/x .cargo/bin/x miniconda/bin/x texlive/bin/linux/x "+
		".local/share/uv/python/cpython/bin/python3 data/project/.venv/pyvenv.cfg data/project/.venv/bin/x")
	link(t, "../share/uv/python/cpython/bin/python3", home+"/.local/bin/python3")
	link(t, "project", home+"/data/alias")
	path := "/usr/bin:/bin"
	for dir := range strings.FieldsSeq("bin .local/bin .cargo/bin .pyenv/shims miniconda/bin texlive/bin/linux data/project/.venv/bin data/project/bin") {
		path += ":" + filepath.Join(home, dir)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", path)
	p := Policy{Read: []string{home + "/data", home + "/data/project/mounted"}, Hide: []string{home + "/data/project"}}
	eachSetup(t, func(t *testing.T) {
		expect(t, readable(t, p, home, open+" "+shut+" data/alias/unpacked"), open)
		expect(t, sh(t, p, "cat ~/.local/lib/python3.12/site-packages/m"), ".local/lib/python3.12/site-packages/m ")
	})
	t.Run("with home or its parent on PATH", func(t *testing.T) {
		needSandbox(t)
		t.Setenv("PATH", "/usr/bin:/bin:/:"+home+":"+filepath.Dir(home))
		expect(t, readable(t, Policy{}, home, shut), "")
	})
}

// An environment that was built from a stranger's lock is on PATH.
func TestAnInstalledEnvironmentCannotWidenTheView(t *testing.T) {
	needSandbox(t)
	private, prefix := labelled(t, "key dir/key"), labelled(t, "env/pyvenv.cfg")
	link(t, private+"/key", prefix+"/env/bin/python3")
	link(t, private+"/dir", prefix+"/other/bin")
	p := Policy{Read: []string{prefix}, Path: []string{prefix + "/env/bin", prefix + "/other/bin"}}
	expect(t, readable(t, p, private, "key dir/key"), "")
	expect(t, readable(t, p, prefix, "env/pyvenv.cfg"), "env/pyvenv.cfg")
}

func TestWritesOnlyItsOwn(t *testing.T) {
	eachSetup(t, func(t *testing.T) {
		outside := labelled(t, "data/file other/file")
		before := snapshot(t, outside)
		expect(t, sh(t, Policy{Read: []string{outside + "/data"}}, `
			for d in `+text.Shell(outside)+`/data `+text.Shell(outside)+`/other; do
				echo x >>$d/file; touch $d/new; mkdir $d/dir; chmod 777 $d/file $d; touch -t 200101010000 $d/file
				ln -s $d/file soft; chmod 777 soft; ln $d/file hard && echo x >>hard; mv $d/file moved; rm -f $d/file soft
			done
			mkdir a b && echo 'echo ran' >a/x && mv a/x b && chmod +x b/x && b/x
			touch -t 200101010000 b/x && cp -p b/x y && touch z && test z -nt y && ./y
			echo home >~/f && echo tmp >$TMPDIR/f && cat ~/f $TMPDIR/f >/dev/stdout`), "ran\nran\nhome\ntmp\n")
		expect(t, snapshot(t, outside), before)
	})
}

func snapshot(t *testing.T, dir string) string {
	out, err := exec.Command("ls", "-lR", dir).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestRootBehindALink(t *testing.T) {
	eachSetup(t, func(t *testing.T) {
		alias := filepath.Join(t.TempDir(), "alias")
		link(t, t.TempDir(), alias)
		got, err := Run(t.Context(), Policy{}, Command{Script: "touch " + text.Shell(alias+"/x"), Root: alias, Dir: alias})
		if _, missing := os.Stat(alias + "/x"); err != nil || missing != nil {
			t.Errorf("got %+v, %v, %v", got, err, missing)
		}
	})
}

func TestRootInsideAReadableFolder(t *testing.T) {
	eachSetup(t, func(t *testing.T) {
		dir := labelled(t, "file tmp/x root/x")
		t.Setenv("TMPDIR", dir+"/tmp")
		var out strings.Builder
		_, err := Run(t.Context(), Policy{Read: []string{dir}}, Command{Script: "echo a >x; echo b >../file; cat x ../file", Root: dir + "/root", Stdout: &out})
		if err != nil || out.String() != "a\nfile " {
			t.Errorf("got %q, %v", &out, err)
		}
	})
}

func TestSystemSecretsAreOutOfView(t *testing.T) {
	v := newView(Policy{Network: true, GPU: true}, t.TempDir())
	for _, path := range []string{"/etc/shadow", "/etc/ssh", "/etc/ssl/private", "/run", "/proc/1", "/var/lib", userHome()} {
		if under(v.Read, path) {
			t.Errorf("%s is readable", path)
		}
	}
}

func TestVirtualEnvironmentInAHiddenProject(t *testing.T) {
	needSandbox(t)
	for _, name := range []string{".venv", "."} {
		project := labelled(t, "unpacked")
		venv := filepath.Join(project, name)
		if out, err := exec.Command("python3", "-m", "venv", "--without-pip", "--copies", venv).CombinedOutput(); err != nil {
			t.Skipf("no venv module: %v: %s", err, out)
		}
		testenv.Write(t, matching(venv, "lib/python*/site-packages")[0], map[string]string{"mine.py": "import json; print('mine')"})
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", venv+"/bin:/usr/bin:/bin")
			expect(t, sh(t, Policy{Hide: []string{project}}, "python3 -m mine; cat "+text.Shell(project+"/unpacked")), "mine\n")
		})
	}
}

func TestPythonOnPath(t *testing.T) {
	const script = `python3 -c 'import sys; print(sys.prefix)'` // through a shim, where there is one
	want, err := exec.Command("sh", "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	needSandbox(t)
	expect(t, sh(t, Policy{}, script+"; echo >m.py; python3 -c 'import m'; ls"), string(want)+"m.py\n")
}

func TestScientificPrograms(t *testing.T) {
	t.Setenv("PATH", strings.Join([]string{
		filepath.Dir(testenv.Python(t)), filepath.Dir(testenv.Program(t, "Rscript")), filepath.Dir(testenv.Program(t, "pdflatex")), "/usr/bin", "/bin",
	}, ":"))
	const script = `cat >a.py <<END
import multiprocessing
if __name__ == "__main__":
    import matplotlib.pyplot as plt, pandas
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            values = pool.map(abs, [-1, -3])
    pandas.Series(values).plot()
    plt.savefig("a.pdf")
    print(pandas.Series(values).mean())
END
		python3 a.py && Rscript -e 'pdf("r.pdf"); plot(1:3); x <- dev.off(); cat(sum(unlist(parallel::mclapply(1:3, abs))), "\n")' &&
		pdflatex -halt-on-error -jobname t '\documentclass{article}\begin{document}x\end{document}' >&2 && ls *.pdf`
	landlockCeiling = 4 // as on Ubuntu 24.04
	defer func() { landlockCeiling = 0 }()
	for _, without := range []string{"", "namespaces"} {
		t.Setenv(withoutVariable, without)
		needSandbox(t)
		expect(t, sh(t, Policy{}, script), "2.0\n6 \na.pdf\nr.pdf\nt.pdf\n")
	}
}
