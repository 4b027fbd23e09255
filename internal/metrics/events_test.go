package metrics

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/artifact/artifact/internal/config"
)

func message(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func integer(number protowire.Number, v uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), v)
}

func summary(step uint64, tag string, value ...[]byte) []byte {
	return append(integer(2, step), message(5, message(1, message(1, []byte(tag)), slices.Concat(value...)))...)
}

func simple(step uint64, tag string, v float32) []byte {
	return summary(step, tag, protowire.AppendFixed32(protowire.AppendTag(nil, 2, protowire.Fixed32Type), math.Float32bits(v)))
}

func tensor(step uint64, tag string, v float64) []byte {
	return summary(step, tag, message(8, integer(1, 2), message(2), message(4, binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)))))
}

func eventFile(events ...[]byte) string {
	var b strings.Builder
	out := bufio.NewWriter(&b)
	for _, e := range events {
		writeEvent(out, e)
	}
	out.Flush()
	return b.String()
}

// hparamsEvent leans on a Struct having the layout of a SessionStartInfo.
func hparamsEvent(t testing.TB, hparams map[string]any) []byte {
	s, err := structpb.NewStruct(hparams)
	if err != nil {
		t.Fatal(err)
	}
	start, _ := proto.MarshalOptions{Deterministic: true}.Marshal(s)
	return summary(0, "_hparams_/session_start_info", message(9, message(1, message(1, []byte("hparams")), message(2, message(3, start)))),
		message(8, integer(1, 1), message(4, make([]byte, 4))))
}

func TestOnlyScalarsAreMetrics(t *testing.T) {
	data := eventFile(
		hparamsEvent(t, map[string]any{"lr": 0.1}),
		summary(1, "count", message(8, integer(1, 9), message(10, []byte{7}))),
		summary(1, "vector", message(8, integer(1, 1), message(2, message(2, integer(1, 2))), message(5, make([]byte, 4)))),
		summary(1, "note", message(8, integer(1, 7), message(8, []byte("text")))),
	)
	last, err := NewLoader(files{"e.tfevents": data}.open).Last([]Source{{Path: "e.tfevents"}})
	if d := cmp.Diff(map[string]float64{"count": 7, "step": 1}, last); d != "" || err != nil {
		t.Error(d, err)
	}
}

func TestLightningsPlaceholderIsNoValue(t *testing.T) {
	data := eventFile(simple(0, "hp_metric", -1), simple(0, "reward", -1), simple(9, "hp_metric", 0.5))
	all, err := NewLoader(files{"e.tfevents": data}.open).Load([]Source{{Path: "e.tfevents"}})
	if err != nil || !slices.Equal(all["hp_metric"].Values, []float64{0.5}) || !slices.Equal(all["reward"].Values, []float64{-1}) {
		t.Error(all, err)
	}
}

func TestHParamsAndRewrite(t *testing.T) {
	file := func(user string) string {
		home := "/home/" + user + "/projects/a/long/path/to/the/data"
		return eventFile(
			hparamsEvent(t, map[string]any{"lr": 0.1, "seed": 3, "amp": true, "dir": home, "who": user}),
			simple(1, user+"/acc", 0.5),
			summary(1, "note", message(8, integer(1, 7), message(8, []byte(home)), message(8, []byte("\x1b[1m"+user)))),
			message(7, message(2, []byte(home))),
		)
	}
	// "hi" is also a valid message, of one integer field.
	for _, user := range []string{"alice", "hi"} {
		var out strings.Builder
		err := RewriteEvents(strings.NewReader(file(user)+"cut "+user), &out, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(user), []byte("anonymous")) })
		if err != nil || out.String() != file("anonymous") {
			t.Errorf("%s: got %q, %v", user, out.String(), err)
		}
	}
	got, err := HParams(strings.NewReader(file("x")))
	want := map[string]any{"lr": 0.1, "seed": config.Int("3"), "amp": true, "dir": "/home/x/projects/a/long/path/to/the/data", "who": "x"}
	if d := cmp.Diff(want, got); d != "" || err != nil {
		t.Error(d, err)
	}
}

// FuzzEvents frames its input itself, to get past the checksums.
func FuzzEvents(f *testing.F) {
	f.Add(tensor(1, "acc", 0.5))
	f.Add(hparamsEvent(f, map[string]any{"lr": 0.1, "name": "x"}))
	f.Fuzz(func(t *testing.T, event []byte) {
		data := eventFile(event)
		_, _ = NewLoader(files{"e.tfevents": data}.open).Last([]Source{{Path: "e.tfevents"}})
		_, _ = HParams(strings.NewReader(data))
		_, _ = Perturb("e.tfevents", strings.NewReader(data), io.Discard, nil)
		var out strings.Builder
		if err := RewriteEvents(strings.NewReader(data), &out, bytes.Clone); err == nil && out.String() != data {
			t.Fatal("a rewrite that changes nothing changed the file")
		}
	})
}
