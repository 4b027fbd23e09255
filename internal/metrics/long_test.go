package metrics

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

// Past its first MiB a log is read on another core, which must change no answer and no error.
func TestLongLog(t *testing.T) {
	var b strings.Builder
	const lines = 30_000
	for i := range lines {
		fmt.Fprintf(&b, `{"step": %d, "train": {"loss": %d.5, "lr": 1e-3}, "split": "train"}`+"\n", 2*i, i)
	}
	log, src := b.String(), Source{Path: "m.jsonl"}
	all, err := NewLoader(files{src.Path: log}.open).Load([]Source{src}, "train.loss")
	loss := all["train.loss"]
	if err != nil || len(loss.Values) != lines {
		t.Fatal(len(loss.Values), err)
	}
	for i, v := range loss.Values {
		if v != float64(i)+0.5 || loss.Steps[i] != float64(2*i) || loss.Index[i] != i {
			t.Fatalf("point %d is %v at step %v", i, v, loss.Steps[i])
		}
	}
	damaged := strings.Replace(log, `20000.5, "lr": 1e-3`, `20000.5, "lr": 1e-`, 1)
	if got := show(t, src, damaged, "step"); !strings.HasPrefix(got, "20001: line 20001 is not valid JSON: expected a value") {
		t.Errorf("damage under a key that nobody asked for: %.100s", got)
	}
	failing := io.MultiReader(strings.NewReader(log), iotest.ErrReader(errors.New("the disk failed")))
	if err := Scan(src, failing, func(Record) error { return nil }); err == nil || !strings.Contains(err.Error(), "the disk failed") {
		t.Errorf("an error in reading: %v", err)
	}
}

func TestNestedNamesThatChangeFromLineToLine(t *testing.T) {
	const log = `{"a": {"bc": 1}}` + "\n" + `{"a": {"b": 2}}` + "\n" + `{"x": {"b": 3}}` + "\n" + `{"x": {"b": {"c": 4}}}` + "\n" + `{"x.b": {"d": 5}}` + "\n"
	last, err := NewLoader(files{"m.jsonl": log}.open).Last([]Source{{Path: "m.jsonl"}})
	if got := fmt.Sprint(last); err != nil || got != "map[a.b:2 a.bc:1 x.b:3 x.b.c:4 x.b.d:5]" {
		t.Errorf("got %s, %v", got, err)
	}
}

// FuzzLiteral holds that looking for a pattern's literal text first loses no match.
func FuzzLiteral(f *testing.F) {
	f.Add(`\d+ acc: (\S+)`, "1 acc: 2")
	f.Add(`(?i)acc (\S+)`, "ACC 2")
	f.Add(`loss (\S+)|acc`, "acc")
	f.Add(`(?:val )?acc* (\S+)`, "ac 2")
	f.Add(`\x{fffd} (\S+)`, "\xff 2")
	f.Fuzz(func(t *testing.T, pattern, line string) {
		if re, err := regexp.Compile(pattern); err == nil && re.MatchString(line) && !strings.Contains(line, literalIn(re)) {
			t.Fatalf("%q is not in the line", literalIn(re))
		}
	})
}
