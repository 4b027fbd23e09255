package jsonscan

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/artifact/artifact/internal/testenv"
)

// curveOf is a record of so many values.
func curveOf(values int) string { return `{"a":[` + strings.Repeat("0,", values-3) + "1]}" }

func TestLargeRecordsAgreeWithEncodingJSON(t *testing.T) {
	lines := []string{
		curveOf(manyValues - 1), curveOf(manyValues), curveOf(manyValues + 1), curveOf(manyValues + 2), curveOf(3),
		`{"z":[` + strings.Repeat(`{"a":[1,[2,{}],[]],"b":{"c":"d"}},`, manyValues) + `3],"y":` + curveOf(2*manyValues) + "}", curveOf(4),
	}
	s, rec := NewStream(strings.NewReader(strings.Join(lines, "\n"))), new(Record)
	for i, line := range lines {
		want, _ := reference(line)
		if err := s.Next(rec); err != nil || rec.Source != line || !reflect.DeepEqual(plain(&rec.Value), want) {
			t.Errorf("record %d came back otherwise: %v", i, err)
		}
	}
	if err := s.Next(rec); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
}

func TestMemoryOfALargeRecord(t *testing.T) {
	for name, c := range map[string]struct {
		text, refusal string
		kept          int
	}{
		"at the limit":    {curveOf(maxValues), "", maxValues},
		"past it":         {curveOf(maxValues + 1), "5,000,000 values", 0},
		"cut short":       {strings.TrimSuffix(curveOf(maxValues), "]}"), ErrCut.Error(), 0},
		"many small ones": {`{"a":[` + strings.Repeat("[0],", maxValues/2) + "1]}", "5,000,000 values", 0},
		"too long":        {"{" + strings.Repeat(" ", maxRecord) + "}", "256 MiB", 0},
	} {
		var err error
		took := testenv.Allocated(func() { err = NewStream(strings.NewReader(c.text)).Next(new(Record)) })
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
		if most := c.kept*int(unsafe.Sizeof(Value{})) + len(c.text)*3/2 + 64<<20; took > uint64(most) {
			t.Errorf("%s: took %d MiB, and %d should do", name, took>>20, most>>20)
		}
	}
}
