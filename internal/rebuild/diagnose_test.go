package rebuild

import (
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	for _, c := range []struct {
		text, name string
		want       bool
	}{
		{"No such file or directory: 'data'", "data", true},
		{"cannot open file 'data/rows.csv'", "data", true},
		{"ls: data: No such file", "data", true},
		{"cat: ../big/rows.csv: No such file", "big/rows.csv", true},
		{"KeyError: 'DATA'", "DATA", true},
		{"mean = sum(data) / len(data)", "data", false},
		{"cannot open 'metadata/rows.csv'", "data", false},
		{"cannot open 'big/rows.csv.gz'", "big/rows.csv", false},
	} {
		if mentions(c.text, c.name) != c.want {
			t.Errorf("%q mentions %s: got %v", c.text, c.name, !c.want)
		}
	}
}

func TestAnErrorThatWasHandledIsNotTheCause(t *testing.T) {
	c := &crash{said: "warning: No module named 'apex'\nTraceback (most recent call last):\n  File \"a.py\", line 1\nZeroDivisionError: division by zero\n"}
	if kind, name, _ := c.missing(); kind != "" {
		t.Errorf("got the %s %s", kind, name)
	}
}

func TestWhatGPULibrariesSayInTheSandbox(t *testing.T) {
	const torchrun = "\nE0102 failed (exitcode: 1) local_rank: 0\n" + traceback + "\n  raise ChildFailedError(\n" +
		"torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n====\nd.py FAILED\n"
	for said, remedy := range map[string]string{
		"RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 304: OS call failed":                "--allow-gpu",
		"CUDARuntimeError: cudaErrorOperatingSystem: OS call failed":                                         "--allow-gpu",
		"RuntimeError: Unable to initialize backend 'cuda'":                                                  "--allow-gpu",
		"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.":                      "--allow-gpu",
		traceback + "\nValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!" + torchrun:  "--allow-gpu",
		"torch.distributed.DistNetworkError: The server socket has failed to bind. port: 20052, name: EPERM": "Add --allow-loopback",
		traceback + "\nRuntimeError: CUDA error: device-side assert triggered" + torchrun:                    "",
	} {
		f := (&crash{said: withoutLauncher(said), place: &place{}}).grant(t.Context())
		if (f == nil) != (remedy == "") || f != nil && (!f.Here || !strings.Contains(f.Remedy, remedy)) {
			t.Errorf("got %+v for %s", f, said)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add("ModuleNotFoundError: No module named 'a.b'\n", "data")
	f.Add("sh: 1: x: not found\r\n  ^^^\n", "a/(b")
	f.Fuzz(func(t *testing.T, said, place string) {
		c := &crash{said: withoutLauncher(said)}
		mentions(said, strings.ToValidUTF8(place, ""))
		if _, name, _ := c.missing(); !strings.Contains(said, name) || strings.Contains(c.ending(), "\n") {
			t.Errorf("got %q and %q", name, c.ending())
		}
	})
}
