package metrics

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/jsonscan"
	"github.com/artifact/artifact/internal/sheet"
)

// A jsonRecord is a record at the top of a file.
type jsonRecord struct {
	jsonscan.Record
	part map[string]string
	// oneOfMany says that the file is a list of records, or has one a line.
	oneOfMany bool
}

// jsonRecords visits the records of a file. It returns what follows the last,
// in which Source is a line that was cut short, if any.
func jsonRecords(in *input, columns []string, visit func(*jsonRecord) error) (rest jsonscan.Record, err error) {
	stream, rec := jsonscan.NewStream(in), jsonRecord{part: map[string]string{}}
	for rec.oneOfMany = extension(in.path) != ".json"; ; rec.oneOfMany = true {
		err = stream.Next(&rec.Record)
		oneLine := func() bool { return !strings.Contains(strings.TrimRight(rec.Source, "\x00"), "\n") }
		switch {
		case err == nil:
		case errors.Is(err, io.EOF), errors.Is(err, jsonscan.ErrCut) && rec.oneOfMany && !stream.InList && oneLine():
			return rec.Record, nil
		default:
			return rest, invalid(in.path, stream.Line, "line %d is not valid JSON: %v", stream.Line, err).
				Remedied("Restore the file from where the run wrote it or, if it mixes JSON with other text, read it with extract.")
		}
		rec.oneOfMany = rec.oneOfMany || stream.InList
		for _, name := range columns {
			v := lookup(&rec.Value, name)
			if v == nil {
				return rest, invalid(in.path, rec.Line, "the record on line %d has no key %q to split by", rec.Line, name).
					Remedied("Split by keys that every record has.")
			}
			if rec.part[name] = v.Text; v.Kind >= jsonscan.List {
				rec.part[name] = strings.Join(strings.Fields(rec.Source[v.Start:v.End]), " ")
			}
		}
		if err := visit(&rec); err != nil {
			return rest, err
		}
	}
}

// lookup finds a dotted path, whose keys may themselves hold dots.
func lookup(v *jsonscan.Value, path string) *jsonscan.Value {
	if found := v.Get(path); found != nil {
		return found
	}
	for i := range v.Items {
		if rest, ok := strings.CutPrefix(path, v.Items[i].Key+"."); ok && v.Kind == jsonscan.Object {
			if found := lookup(&v.Items[i], rest); found != nil {
				return found
			}
		}
	}
	return nil
}

func scanJSON(in *input, columns []string, visit func(*record) error) error {
	u := unfolder{path: in.path, rec: record{read: readJSON}, visit: visit}
	rest, err := jsonRecords(in, columns, func(top *jsonRecord) error {
		u.rec.line, u.rec.part, u.nameBytes = top.Line, top.part, 0
		return u.record(&top.Value, "", top.oneOfMany)
	})
	if err == nil && rest.Source != "" {
		return visit(&record{line: rest.Line, cut: true})
	}
	return err
}

// An unfolder turns one JSON value into records: its own scalars, then the
// points of its curves, then the records of its lists.
type unfolder struct {
	path  string
	rec   record
	visit func(*record) error
	// nameBytes bounds the dotted names, which repeat every key above them.
	nameBytes int
}

// A curve is a list of numbers or of records, under its dotted name.
type curve struct {
	name          string
	values, steps *jsonscan.Value
}

func (u *unfolder) record(v *jsonscan.Value, prefix string, oneOfMany bool) error {
	// Beside a step, a list is no curve: it holds a value for each class or head.
	oneStep := oneOfMany && (v.Kind == jsonscan.List || hasStep(v))
	u.rec.fields = u.rec.fields[:0]
	curves := u.flatten(v, prefix, oneStep, nil)
	if u.nameBytes > 256<<20 {
		return invalid(u.path, u.rec.line, "the dotted keys of one record take more than 256 MiB").Remedied("Log shorter keys.")
	}
	if prefix != "" && v.Get("step") != nil {
		u.add("step", cmp.Or(scalar(v.Get("step")), v.Get("step")))
	}
	if err := u.visit(&u.rec); err != nil || len(curves) == 0 {
		return err
	}
	var numbers []curve
	for _, c := range curves {
		if scalar(&c.values.Items[0]) != nil {
			numbers = append(numbers, c)
			continue
		}
		if c.name == "log_history" {
			c.name = ""
		}
		for i := range c.values.Items {
			if err := u.record(&c.values.Items[i], c.name, true); err != nil {
				return err
			}
		}
	}
	return u.points(numbers)
}

func hasStep(v *jsonscan.Value) bool {
	for i := range v.Items {
		if m := &v.Items[i]; m.Kind == jsonscan.Number && stepRank(m.Key) > 0 && m.Key != "steps" {
			return true
		}
	}
	return false
}

// scalar returns v, or the number that jsonpickle wrapped in it, or nil.
func scalar(v *jsonscan.Value) *jsonscan.Value {
	if v.Kind < jsonscan.List {
		return v
	}
	return unpickled(v)
}

func unpickled(v *jsonscan.Value) *jsonscan.Value {
	if inner := v.Get("value"); inner != nil && inner.Kind == jsonscan.Number && v.Get("py/object") != nil {
		return inner
	}
	return nil
}

func dotted(prefix, key string) string {
	if prefix == "" {
		return key
	}
	return prefix + "." + key
}

// dotted is the function [dotted] for the next field. Records tend to have the
// same keys, so the name that was in its place before saves making a new one.
func (u *unfolder) dotted(prefix, key string) string {
	if fields := u.rec.fields; len(fields) < cap(fields) {
		old, dot := fields[:len(fields)+1][len(fields)].name, len(prefix)
		if end := dot + 1 + len(key); end <= len(old) && old[dot] == '.' && old[dot+1:end] == key && old[:dot] == prefix {
			return old[:end]
		}
	}
	return dotted(prefix, key)
}

func isList(v *jsonscan.Value, length int) bool {
	return v != nil && v.Kind == jsonscan.List && len(v.Items) == length
}

// flatten adds the scalars under v to the record, and its lists to curves.
func (u *unfolder) flatten(v *jsonscan.Value, name string, oneStep bool, curves []curve) []curve {
	if u.nameBytes += len(name); u.nameBytes > 256<<20 {
		return nil
	}
	if s := scalar(v); s != nil {
		u.add(cmp.Or(name, "value"), s)
		return curves
	}
	if v.Kind == jsonscan.List && !oneStep && len(v.Items) > 0 {
		return append(curves, curve{name: name, values: v})
	}
	// Sacred keeps each metric as steps, timestamps and values.
	if name != "" {
		if values := v.Get("values"); values != nil && len(values.Items) > 0 && values.Kind == jsonscan.List && isList(v.Get("steps"), len(values.Items)) {
			return append(curves, curve{name, values, v.Get("steps")})
		}
	}
	for i := range v.Items {
		key := v.Items[i].Key
		if v.Kind == jsonscan.List {
			key = strconv.Itoa(i)
		}
		if name != "" {
			key = u.dotted(name, key)
		}
		curves = u.flatten(&v.Items[i], key, oneStep, curves)
	}
	return curves
}

// points visits the curves, reading side by side those with the same steps or,
// lacking steps, the same length.
func (u *unfolder) points(curves []curve) error {
	var order []string
	groups := map[string][]curve{}
	for _, c := range curves {
		var key strings.Builder
		key.WriteString(strconv.Itoa(len(c.values.Items)))
		for i := 0; c.steps != nil && i < len(c.steps.Items); i++ {
			key.WriteString(" " + c.steps.Items[i].Text)
		}
		if groups[key.String()] == nil {
			order = append(order, key.String())
		}
		groups[key.String()] = append(groups[key.String()], c)
	}
	for _, key := range order {
		group := groups[key]
		if group[0].steps != nil {
			group = append(group, curve{name: "step", values: group[0].steps})
		}
		for i := range group[0].values.Items {
			u.rec.fields = u.rec.fields[:0]
			for _, c := range group {
				u.add(c.name, cmp.Or(scalar(&c.values.Items[i]), &c.values.Items[i]))
			}
			if err := u.visit(&u.rec); err != nil {
				return err
			}
		}
	}
	return nil
}

// add adds a field, which is read only if someone asks for it.
func (u *unfolder) add(name string, v *jsonscan.Value) {
	f := u.rec.add()
	f.name, f.text, f.kind = name, v.Text, v.Kind
}

func readJSON(f *field) {
	f.value, f.number = 0, true
	switch {
	case f.kind == jsonscan.Null:
		f.value = math.NaN()
	case f.kind == jsonscan.Bool && f.text == "true":
		f.value = 1
	case f.kind == jsonscan.Number:
		f.value, _ = strconv.ParseFloat(f.text, 64) // one out of range is infinite
	case f.kind != jsonscan.Bool:
		// Some loggers quote their numbers, but "none" is a word.
		f.value, f.number = sheet.Float(f.text)
		f.number = f.number && (f.value == f.value || strings.EqualFold(f.text, "nan"))
	}
}
