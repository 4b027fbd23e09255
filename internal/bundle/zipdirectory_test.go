package bundle

import (
	"os"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestEndRecordThatSpellsItsSignature(t *testing.T) {
	e := zipEntry{name: "a"}
	e.size = int64(le.Uint32([]byte(endSignature))) - e.headerLen()
	e.packed = e.size
	central, offset := e.appendCentral(nil), e.headerLen()+e.size
	end := directory{1, int64(len(central)), offset}.appendEnd(central)
	f := testenv.Must(os.OpenFile(save(t, e.appendLocal(nil)), os.O_RDWR, 0))
	defer f.Close()
	testenv.Must(f.WriteAt(end, offset))
	if members, err := (&zipFile{file: f, size: offset + int64(len(end))}).members(); err != nil || len(members) != 1 {
		t.Errorf("got %v, %v", members, err)
	}
}
