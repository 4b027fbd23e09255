package config

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/artifact/artifact/internal/testenv"
)

func encodings(s string) map[string][]byte {
	crlf := strings.ReplaceAll(s, "\n", "\r\n")
	units := utf16.Encode([]rune("\uFEFF" + crlf))
	little, _ := binary.Append(nil, binary.LittleEndian, units)
	big, _ := binary.Append(nil, binary.BigEndian, units)
	return map[string][]byte{"UTF-8": []byte(s), "BOM and CRLF": []byte("\uFEFF" + crlf), "UTF-16LE": little, "UTF-16BE": big}
}

func mustYAML(t testing.TB, s string) any {
	t.Helper()
	v, err := ParseYAML([]byte(s))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"a.jsonl", "\n \n{\"a\": NaN}\n{broken", `{"a":NaN}`},
		{"a.json", "{\"a\": 1}\n{\"a\": 2}\n", `{"a":1}`},
		{"a.json", `[0E0, "NaN", 1e999, "\ud800"]`, "[0.0,\"NaN\",Infinity,\"\uFFFD\"]"},
		{"a.yaml", "---\na: 1\n---\n", `{"a":1}`},
		{"a.yaml", "a: 'x'# note\nb: [-, +]#note\nc: [a:, b]", `{"a":"x","b":["-","+"],"c":["a:","b"]}`},
		{"a.yaml", "a: 1 # caf\xe9\n", `{"a":1}`},
		{"a.yaml", "a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 0, <<: [*a, *b]}\n'<<': 1", `{"<<":1,"a":{"x":1,"y":1},"b":{"x":2,"z":2},"c":{"x":1,"y":0,"z":2}}`},
		{"a.yaml", "[!!str 1, !!float 1, !!int '1', !!bool 'Yes', !!null '', !ref 1, !!set {a}, !!seq []]", `["1",1.0,1,true,null,{"!ref":"1"},{"!!set":{"a":null}},[]]`},
		{"a.yaml", "{1.50: a, ~: b, [1, 2]: c}", `{"1.5":"a","[1,2]":"c","null":"b"}`},
		{"a.yaml", "a: |\n  12\nb: >-\n  13", `{"a":"12\n","b":"13"}`},
		{"a.toml", "a = [0xff, 0o17, -0, +5, inf, 1979-05-27 07:32:00, {b = 07:32:00}]\n[[t]]\n1 = 2", `{"a":[255,15,0,5,Infinity,"1979-05-27 07:32:00",{"b":"07:32:00"}],"t":[{"1":2}]}`},
		{"a.gin", "include 'b.gin'\nf.x = \\\n  [1,  # one\n 0x10]\nf.y = (2)\nf.z = r'\\n'\nf.y = '''a\nb'''", `{"f.x":[1,16],"f.y":"a\nb","f.z":"\\n","include":["b.gin"]}`},
		{"args.txt", "{'a': None, 'b': (1, 2)}", `{"a":null,"b":[1,2]}`},
		{"args.txt", "a=None\nb=True", `{"a":null,"b":true}`},
		{"args.txt", "model:\n  lr: 1", `{"model":{"lr":1}}`},
	} {
		if v, err := Parse(c[0], []byte(c[1])); err != nil || Text(v) != c[2] {
			t.Errorf("%q: got %s, %v; want %s", c[1], Text(v), err, c[2])
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	var keys strings.Builder
	for i := range maxTOMLKeys + 1 {
		fmt.Fprintf(&keys, "k%d = 1\n", i)
	}
	for _, c := range [][3]string{
		{"a.json", "{\n\"a\": 1,\n}", "line 3: not JSON"},
		{"a.json", "{\n\"a\": 1", "line 2: the JSON is cut short"},
		{"a.json", "{}\n\nx\n", "line 3: not JSON: more text"},
		{"a.json", "[1NaN]", "not JSON"},
		{"a.json", "[-NaN]", "not JSON"},
		{"a.json", "[1E+Infinity]", "not JSON"},
		{"a.json", " ", "no settings"},
		{"a.json", "{\x00}\x00", "UTF-16"},
		{"a.jsonl", "\n\n{a}", "line 3: not JSON"},
		{"a.jsonl", "\n", "no settings"},
		{"a.yaml", "# nothing", "no settings"},
		{"a.yaml", "a: 1\nb: caf\xe9", "line 2: the text is not UTF-8"},
		{"a.yaml", "a: 1\nb: 2\na: 3", `line 3: the key "a" is given twice`},
		{"a.yaml", "a: &a\n  b: *a", "line 2: the alias *a"},
		{"a.yaml", "a:\n\tb: 1", "line 2: not YAML: found character that cannot start any token; indent with spaces"},
		{"a.yaml", "a: 1\n---\na: 2", "line 2: a second YAML document"},
		{"a.yaml", "<<: 1", "<< takes a mapping"},
		{"a.yaml", "a: !!int x", "is not a !!int"},
		{"a.toml", "a = 1\na = 2", "line 2: not TOML"},
		{"a.gin", "a = 1\nb = relu", "line 2: expected a Python literal"},
		{"a.gin", "a = 'x", "no closing quote"},
		{"a.txt", "just words", "no settings in JSON"},

		{"a.yaml", bomb, "expands to more than"},
		{"a.yaml", strings.Repeat("{? ", 60) + `'"'` + strings.Repeat("}", 60), "expands to more than"},
		{"a.yaml", strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1), "nested more than"},
		{"a.json", strings.Repeat("[", MaxDepth+1), "nested more than"},
		{"a.gin", "a = " + strings.Repeat("[", 1<<20), "nested more than"},
		{"a.toml", "a = " + strings.Repeat("[", MaxBytes-4), "nested"},
		{"a.toml", strings.Repeat("a.", MaxDepth) + "a = 1", "nested more than"},
		{"a.toml", "[" + strings.Repeat("k", 1<<20) + "]\n" + strings.Join(strings.SplitN(keys.String(), "\n", 21)[:20], "\n"), "expands to more than"},
		{"a.toml", keys.String(), "more than 20000 keys"},
		{"a.json", "[" + strings.Repeat("1,", MaxValues+1) + "1]", "more than 1000000 values"},
		{"a.yaml", "[" + strings.Repeat("1,", maxYAMLMarks) + "1]", "more than 1000000 values"},
		{"a.json", strings.Repeat(" ", MaxBytes+1), "larger than 16 MiB"},
		{"a.jsonl", strings.Repeat(" ", MaxBytes+1), "larger than 16 MiB"},
	} {
		_, err := Parse(c[0], []byte(c[1]))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %.40q: got %.200v, want %q", c[0], c[1], err, c[2])
		}
	}
	deepest := []byte(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth))
	for _, name := range []string{"a.json", "a.yaml"} {
		if _, err := Parse(name, deepest); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
	}
}

func TestReadTakesOnlyWhatItNeeds(t *testing.T) {
	broken := errors.New("read too far")
	stream := func(s string) io.Reader { return io.MultiReader(strings.NewReader(s), iotest.ErrReader(broken)) }
	if v, err := Read("a.jsonl", stream("{\"a\": 1}\n"+strings.Repeat("x", 1<<16))); err != nil || Text(v) != `{"a":1}` {
		t.Errorf("first line: %v, %v", v, err)
	}
	if _, err := Read("a.json", stream(strings.Repeat(" ", MaxBytes+1))); err == nil || errors.Is(err, broken) {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := Read("a.json", stream("{}")); !errors.Is(err, broken) {
		t.Errorf("a failed read: %v", err)
	}
}

func TestLiteral(t *testing.T) {
	for s, want := range map[string]string{
		"10": "10", "1e-05": "1e-05", "True": "true", "None": "null", "nan": "NaN", "(1, 'a')": `[1,"a"]`,
		"007": `"007"`, "1.10": `"1.10"`, "Total": `"Total"`, "[a]": `"[a]"`, "": `""`, "2021-10-11": `"2021-10-11"`,
	} {
		if got := Text([]any{Literal(s)}); got != "["+want+"]" {
			t.Errorf("Literal(%q) = %s, want %s", s, got, want)
		}
	}
}

func TestSamples(t *testing.T) {
	want := map[string]map[string]string{
		"ashleve.composed-config.yaml": {"seed": "12345", "logger.wandb.tags.0": "transformer", "paths.data_dir": "${oc.env:PROJECT_ROOT}/data/"},
		"ashleve.overrides.yaml":       {"": `["experiment=opt_test"]`},
		"ashleve.multirun.yaml":        {"hydra.sweep.subdir": "${hydra.job.num}"},
		"ashleve.defaults-list.yaml":   {"defaults.0": "_self_", "seed": "null"},
		"drqv2.defaults-list.yaml":     {"agent.lr": "0.0001", "agent.obs_shape": "???"},
		"drq.config.yaml":              {"agent.params.lr": "0.001", "agent.params.critic_cfg.params.encoder_cfg.params.feature_dim": "50"},
		"sncf-v0.hparams.yaml":         {"random_seed": "1", "loss.!!python/object:neuralforecast.losses.pytorch.MAE._non_persistent_buffers_set": `{"!!set":{}}`},
		"ivlabs.config.yaml":           {"batch_size.value": "64", "_wandb.value.t.4": "3.7.11"},
		"op-tie-breaking.config.json":  {"seed": "100", "hash_function_seeds.-1": "119"},
		"mistral.adapter_config.json":  {"lora_dropout": "0.0", "revision": "null"},
		"phi4.adapter_config.json":     {"base_model_name_or_path": "microsoft/Phi-4-mini-instruct"},
		"dreamerv3.configs.yaml":       {"defaults.agent.opt.lr": "4e-05", "defaults.replay.size": "5000000.0"},
	}
	files, _ := filepath.Glob(testenv.Samples(t, "configs", "*", "*"))
	if len(files) != len(want) {
		t.Fatalf("%d samples, and expectations for %d", len(files), len(want))
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		v, err := Parse(file, data)
		if err != nil || want[filepath.Base(file)] == nil {
			t.Fatalf("%s: %v", file, err)
		}
		v, _ = Resolve(v)
		for key, text := range want[filepath.Base(file)] {
			if got, ok := Get(v, key); !ok || Text(got) != text {
				t.Errorf("%s: %s is %s, want %s", file, key, Text(got), text)
			}
		}
		if bytes.Contains(Canonical(Scrub(v)), []byte(secretReference)) {
			t.Errorf("%s: something was taken for a secret", file)
		}
	}
}

func FuzzParse(f *testing.F) {
	names := []string{"a.json", "a.yaml", "a.toml", "a.gin", "a.jsonl", "a"}
	for _, vector := range vectors(f) {
		for i, name := range names {
			if name == "a."+vector[1] || name == "a" {
				f.Add(uint8(i), vector[2])
			}
		}
	}
	f.Fuzz(func(t *testing.T, format uint8, s string) {
		Key(Literal(s))
		v, err := Parse(names[int(format)%len(names)], []byte(s))
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%T: %v", err, err)
			}
			return
		}
		v, _ = Resolve(v)
		canonical := Canonical(Scrub(v))
		if again, err := ParseJSON(canonical); len(canonical) < MaxBytes && !bytes.Equal(Canonical(Scrub(again)), canonical) {
			t.Fatalf("%s does not read back: %v", canonical, err)
		}
	})
}

func BenchmarkJSONToCanonical(b *testing.B) {
	settings := map[string]any{}
	for i := range 20 {
		settings[fmt.Sprint("rate_", i)], settings[fmt.Sprint("name_", i)] = 0.001*float64(i), "data/some/folder"
	}
	data := Canonical(settings)
	for b.Loop() {
		v, _ := Parse("config.json", data)
		v, _ = Resolve(v)
		Canonical(Scrub(Without(v, "seed")))
	}
}
