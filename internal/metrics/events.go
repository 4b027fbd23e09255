package metrics

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers, from TensorBoard's event.proto, summary.proto and tensor.proto.
const (
	eventStep, eventSummary                           = 2, 5
	summaryValue                                      = 1
	valueTag, valueSimple, valueTensor, valueMetadata = 1, 2, 8, 9
	tensorType, tensorShape, tensorContent            = 1, 2, 4
	tensorFloat, tensorDouble, tensorInt, tensorInt64 = 5, 6, 7, 10
	typeFloat, typeDouble, typeInt32, typeInt64       = 1, 2, 3, 9
)

// maxEvent is the size of the largest event, in bytes.
const maxEvent = 256 << 20

func maskedCRC(b []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
}

// events visits each event of a TFRecord file, and reports whether the last was
// cut short. Each is framed as its length, a checksum, itself and a checksum.
func events(path string, r io.Reader, visit func(n int, event []byte) error) (cut bool, err error) {
	var frame bytes.Buffer
	for n := 1; ; n++ {
		frame.Reset()
		if _, err = io.CopyN(&frame, r, 12); err != nil {
			break
		}
		length := binary.LittleEndian.Uint64(frame.Bytes())
		if maskedCRC(frame.Bytes()[:8]) != binary.LittleEndian.Uint32(frame.Bytes()[8:]) {
			return false, invalid(path, 0, "event %d has a wrong checksum: the file is damaged, or is no event file", n)
		}
		if length > maxEvent {
			return false, invalid(path, 0, "event %d is longer than 256 MiB", n).Remedied("Export the scalars as CSV.")
		}
		if _, err = io.CopyN(&frame, r, int64(length)+4); err != nil {
			break
		}
		event := frame.Bytes()[12 : 12+length]
		if maskedCRC(event) != binary.LittleEndian.Uint32(frame.Bytes()[12+length:]) {
			return false, invalid(path, 0, "event %d has a wrong checksum: the file was changed after it was written", n)
		}
		if !isMessage(event) {
			return false, invalid(path, 0, "event %d is not a protocol buffer", n)
		}
		if err := visit(n, event); err != nil {
			return false, err
		}
	}
	if errors.Is(err, io.EOF) {
		return frame.Len() > 0, nil
	}
	return false, fault(path, 0, err)
}

func writeEvent(out *bufio.Writer, event []byte) {
	head := binary.LittleEndian.AppendUint64(nil, uint64(len(event)))
	head = binary.LittleEndian.AppendUint32(head, maskedCRC(head))
	put(out, string(head), string(event), string(binary.LittleEndian.AppendUint32(nil, maskedCRC(event))))
}

// A wireField is one field of a protocol buffer. Its slices alias the message.
type wireField struct {
	number       protowire.Number
	kind         protowire.Type
	whole, value []byte
}

// nextField reads the first field of a message, if it is well formed.
func nextField(message []byte) (f wireField, ok bool) {
	number, kind, n := protowire.ConsumeTag(message)
	if n < 0 || kind == protowire.StartGroupType {
		return f, false
	}
	m := protowire.ConsumeFieldValue(number, kind, message[n:])
	if m < 0 {
		return f, false
	}
	f = wireField{number, kind, message[:n+m], message[n : n+m]}
	if kind == protowire.BytesType {
		f.value, _ = protowire.ConsumeBytes(f.value)
	}
	return f, true
}

func wireFields(message []byte) func(func(wireField) bool) {
	return func(yield func(wireField) bool) {
		for f, ok := nextField(message); ok && yield(f); f, ok = nextField(message) {
			message = message[len(f.whole):]
		}
	}
}

func isMessage(b []byte) bool {
	n := 0
	for f := range wireFields(b) {
		n += len(f.whole)
	}
	return n == len(b)
}

// at follows field numbers down, and returns the value there, or nil.
func at(message []byte, numbers ...protowire.Number) []byte {
	for _, number := range numbers {
		var found []byte
		for f := range wireFields(message) {
			if f.number == number {
				found = f.value
			}
		}
		message = found
	}
	return message
}

func varint(b []byte) int64 {
	v, _ := protowire.ConsumeVarint(b)
	return int64(v)
}

// values yields each value of an event's summary.
func values(event []byte) func(func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for f := range wireFields(at(event, eventSummary)) {
			if f.number == summaryValue && !yield(f.value) {
				return
			}
		}
	}
}

// floatBytes returns the 4 or 8 bytes of a value that is one float, or nil.
func floatBytes(value []byte) []byte {
	if simple := at(value, valueSimple); len(simple) == 4 {
		return simple
	}
	tensor := scalarTensor(value)
	size, list := 4, protowire.Number(tensorFloat)
	switch varint(at(tensor, tensorType)) {
	case typeFloat:
	case typeDouble:
		size, list = 8, tensorDouble
	default:
		return nil
	}
	for _, b := range [][]byte{at(tensor, tensorContent), at(tensor, list)} {
		if len(b) == size {
			return b
		}
	}
	return nil
}

// scalarTensor returns a value's tensor if it has one element. The hparams
// plugin writes a dummy one, which is no metric.
func scalarTensor(value []byte) []byte {
	const shapeDim, dimSize = 2, 1
	tensor := at(value, valueTensor)
	for dim := range wireFields(at(tensor, tensorShape)) {
		if dim.number == shapeDim && varint(at(dim.value, dimSize)) != 1 {
			return nil
		}
	}
	if bytes.HasPrefix(at(value, valueTag), []byte("_hparams_/")) {
		return nil
	}
	return tensor
}

func floatOf(b []byte) float64 {
	if len(b) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(b))
}

func scalarOf(value []byte) (float64, bool) {
	if b := floatBytes(value); b != nil {
		return floatOf(b), true
	}
	tensor := scalarTensor(value)
	switch kind, content := varint(at(tensor, tensorType)), at(tensor, tensorContent); {
	case kind == typeInt32 && len(content) == 4:
		return float64(int32(binary.LittleEndian.Uint32(content))), true
	case kind == typeInt64 && len(content) == 8:
		return float64(int64(binary.LittleEndian.Uint64(content))), true
	case kind == typeInt32:
		return float64(varint(at(tensor, tensorInt))), true
	case kind == typeInt64:
		return float64(varint(at(tensor, tensorInt64))), true
	}
	return 0, false
}

// scanEvents joins the scalars of one step, until a tag comes round again.
func scanEvents(in *input, visit func(*record) error) error {
	var rec record
	var step int64
	seen := map[string]bool{}
	flush := func() error {
		if len(rec.fields) == 0 {
			return nil
		}
		if !seen["step"] {
			rec.fields = append(rec.fields, numberField("step", float64(step)))
		}
		err := visit(&rec)
		rec.fields, seen = rec.fields[:0], map[string]bool{}
		return err
	}
	cut, err := events(in.path, in, func(_ int, event []byte) error {
		now := varint(at(event, eventStep))
		for value := range values(event) {
			number, ok := scalarOf(value)
			tag := string(at(value, valueTag))
			if !ok || tag == "hp_metric" && number == -1 { // Lightning's placeholder, which would win every min
				continue
			}
			if now != step || seen[tag] || len(seen) > maxMetrics {
				if err := flush(); err != nil {
					return err
				}
			}
			step, seen[tag], rec.fields = now, true, append(rec.fields, numberField(tag, number))
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err == nil && cut {
		err = visit(&record{cut: true})
	}
	return err
}
