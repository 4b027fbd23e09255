//go:build unix

package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

// FuzzAnswers has squeue and scontrol print anything. A task that runs must still be seen, and an array must hold a task.
func FuzzAnswers(f *testing.F) {
	f.Add("CLUSTER: east\ntask PENDING\r\n task COMPLETED\n")
	f.Add("MaxArraySize            = 0\nSchedulerParameters     = max_array_tasks=-5,x\n")
	dir := f.TempDir()
	for _, program := range []string{"squeue", "scontrol"} {
		testenv.OK(os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\nexec cat \"${0%/*}/answer\"\n"), 0o755))
	}
	f.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	f.Fuzz(func(t *testing.T, answer string) {
		testenv.Write(t, dir, map[string]string{"answer": answer + "\ntask RUNNING\ntask FAILED\n"})
		if left, err := Pending(t.Context(), "1"); err != nil || left < 1 || left > strings.Count(answer, "task ")+1 {
			t.Errorf("%d tasks are left: %v", left, err)
		}
		if size := largestArray(t.Context()); size < 1 {
			t.Errorf("an array may have %d tasks", size)
		}
	})
}
