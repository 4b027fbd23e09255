package tracker

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/artifact/artifact/internal/config"
)

// A wandbLog is what run-ID.wandb says. It is all that an offline run has, and
// the only record of how any run ended.
type wandbLog struct {
	config     map[string]any
	metadata   map[string]any // as in wandb-metadata.json
	identities []string
	started    time.Time
	seconds    float64
	ended      string
	damaged    bool
}

// The fields of W&B's Record message.
const (
	recordConfig      = 5
	recordRun         = 17
	recordExit        = 18
	recordEnvironment = 26
)

func readWandBLog(data []byte) wandbLog {
	if !bytes.HasPrefix(data, []byte(":W&B\xe1\xbe\x00")) {
		return wandbLog{}
	}
	log := wandbLog{config: map[string]any{}, metadata: map[string]any{}, ended: Incomplete}
	for record := range log.records(data) {
		for f := range fields(record) {
			switch f.number {
			case recordConfig:
				log.update(f.bytes)
			case recordRun:
				log.run(f.bytes)
			case recordExit:
				log.exit(f.bytes)
			case recordEnvironment:
				log.environment(f.bytes)
			}
		}
	}
	delete(log.config, "_wandb")
	if log.damaged {
		log.config = nil // later changes to it may be lost
	}
	return log
}

func (l *wandbLog) status() string {
	if l.damaged {
		return ""
	}
	return l.ended
}

// records yields the records of a LevelDB log: blocks of 32 KiB, filled with
// chunks that each have a checksum, a length and a type. A log that stops in
// mid-chunk is that of a killed run; a wrong checksum is damage.
func (l *wandbLog) records(data []byte) iter.Seq[[]byte] {
	const block, header, full, first, last = 32 << 10, 7, 1, 2, 4
	return func(yield func([]byte) bool) {
		var record []byte
		for at := header; at+header <= len(data); {
			if room := block - at%block; room < header {
				at += room
				continue
			}
			kind, end := data[at+6], at+header+int(binary.LittleEndian.Uint16(data[at+4:]))
			if end > len(data) {
				return
			}
			if binary.LittleEndian.Uint32(data[at:]) != crc32.ChecksumIEEE(data[at+6:end]) {
				l.damaged = true
				return
			}
			if kind == full || kind == first {
				record = record[:0]
			}
			record, at = append(record, data[at+header:end]...), end
			if (kind == full || kind == last) && !yield(record) {
				return
			}
		}
	}
}

// A field is one field of a protocol buffer.
type field struct {
	number  protowire.Number
	integer uint64
	bytes   []byte
}

func fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			f := field{number: number}
			switch kind {
			case protowire.VarintType:
				f.integer, _ = protowire.ConsumeVarint(rest[tag:])
			case protowire.BytesType:
				f.bytes, _ = protowire.ConsumeBytes(rest[tag:])
			}
			if rest = rest[length:]; !yield(f) {
				return
			}
		}
	}
}

// fieldOf returns the last field of that number, or the zero field.
func fieldOf(message []byte, number protowire.Number) (found field) {
	for f := range fields(message) {
		if f.number == number {
			found = f
		}
	}
	return found
}

func stringOf(message []byte, number protowire.Number) string {
	return string(fieldOf(message, number).bytes)
}

func stringsOf(message []byte, number protowire.Number) (all []string) {
	for f := range fields(message) {
		if f.number == number {
			all = append(all, string(f.bytes))
		}
	}
	return all
}

// update applies a ConfigRecord, whose items have a key or a path of keys, and JSON.
func (l *wandbLog) update(record []byte) {
	const set, remove, key, nestedKey, valueJSON = 1, 2, 1, 2, 16
	for item := range fields(record) {
		if item.number != set && item.number != remove {
			continue
		}
		keys := stringsOf(item.bytes, nestedKey)
		if keys == nil || len(keys) > config.MaxDepth {
			keys = []string{stringOf(item.bytes, key)}
		}
		at := l.config
		for _, k := range keys[:len(keys)-1] {
			if mapping(at[k]) == nil {
				at[k] = map[string]any{}
			}
			at = mapping(at[k])
		}
		if item.number == remove {
			delete(at, keys[len(keys)-1])
			continue
		}
		v, err := config.ParseJSON(fieldOf(item.bytes, valueJSON).bytes)
		at[keys[len(keys)-1]], l.damaged = v, l.damaged || err != nil
	}
}

func (l *wandbLog) run(record []byte) {
	const entity, settings, host, startTime, git = 2, 4, 13, 17, 21
	l.update(fieldOf(record, settings).bytes)
	l.identities = append(l.identities, stringOf(record, entity), stringOf(record, host))
	if at := fieldOf(record, startTime).bytes; at != nil && l.started.IsZero() {
		l.started = time.Unix(int64(fieldOf(at, 1).integer), int64(fieldOf(at, 2).integer))
	}
	l.git(fieldOf(record, git).bytes)
}

func (l *wandbLog) git(record []byte) {
	if len(record) > 0 {
		l.metadata["git"] = map[string]any{"remote": stringOf(record, 1), "commit": stringOf(record, 2)}
	}
}

func (l *wandbLog) exit(record []byte) {
	const exitCode, runtime, notComplete = 1, 2, 3
	l.ended = exitStatus(fieldOf(record, exitCode).integer == 0)
	if fieldOf(record, notComplete).integer != 0 {
		l.ended = "" // the run goes on in another process
	}
	l.seconds = float64(fieldOf(record, runtime).integer)
}

func (l *wandbLog) environment(record []byte) {
	const args, git, gpuCount = 5, 9, 19
	for number, key := range map[protowire.Number]string{
		1: "os", 2: "python", 4: "docker",
		10: "email", 12: "host", 13: "username", 18: "gpu", 25: "cudaVersion",
	} {
		if s := stringOf(record, number); s != "" {
			l.metadata[key] = s
		}
	}
	if n := fieldOf(record, gpuCount).integer; n > 0 {
		l.metadata["gpu_count"] = float64(n)
	}
	var list []any
	for _, arg := range stringsOf(record, args) {
		list = append(list, arg)
	}
	if list != nil {
		l.metadata["args"] = list
	}
	l.git(fieldOf(record, git).bytes)
}
