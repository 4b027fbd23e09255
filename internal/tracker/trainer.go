package tracker

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/manifest"
)

func (r *reader) trainer() {
	checkpoint := r.lastCheckpoint()
	// saved finds a file at the top or, if the program saved none there, in the last checkpoint.
	saved := func(name string) string { return r.file(name, path.Join(checkpoint, name)) }
	cardFile := r.file("README.md")
	card := readCard(r.text(cardFile))

	file := saved("training_args.bin")
	settings := mapping(config.Without(readTrainingArguments(r.bytes(file)), processState...))
	if len(settings) == 0 {
		settings, file = card.settings, cardFile
	}
	modelFile := cmp.Or(saved("adapter_config.json"), saved("config.json"))
	model := mapping(r.parse(modelFile))
	// The library writes these sets in an order that changes with each process.
	for _, key := range []string{"target_modules", "exclude_modules", "feedforward_modules"} {
		slices.SortFunc(listAt(model, key), func(a, b any) int { return cmp.Compare(config.Text(a), config.Text(b)) })
	}
	if parent := parentOf(config.Flatten(model), nil); parent != "" {
		r.run.Parent.fill(parent, modelFile)
	}
	if card.base != "" {
		r.run.Parent.fill(modelURI(card.base, ""), cardFile)
	}
	// The model's settings are a part of a config, but alone they are none.
	if len(settings) > 0 && model != nil {
		settings[strings.TrimSuffix(path.Base(modelFile), ".json")] = config.Without(model, "transformers_version", "peft_version")
	}
	r.config(settings, file)
	r.environment(card.environment, cardFile)

	state := saved("trainer_state.json")
	r.trainerState(state, settings["enable_jit_checkpoint"] == true)
	if state != "" {
		r.run.Metrics = append(r.run.Metrics, state)
	}
	r.metrics("all_results.json", "eval_results.json", "test_results.json", "train_results.json")
}

// processState is what TrainingArguments holds that is no argument.
var processState = []string{"distributed_state", "deepspeed_plugin", "hf_deepspeed_config", "__cached__setup_devices", "_frozen"}

// lastCheckpoint returns the site's checkpoint folder of the highest step, or "".
func (r *reader) lastCheckpoint() string {
	last := ""
	for _, name := range r.under("checkpoint-") {
		folder, file, _ := strings.Cut(strings.TrimPrefix(name, r.prefix("")), "/")
		if file == "trainer_state.json" && (last == "" || natural(folder, last) > 0) {
			last = folder
		}
	}
	return cmp.Or(last, "last-checkpoint")
}

var trainRuntime = pattern(`^"train_runtime":\s*([0-9.e+]+)`)

// trainerState reads how the run ended. A preemptible one answers SIGTERM by
// stopping just as it would stop early of its own accord.
func (r *reader) trainerState(file string, preemptible bool) {
	data := r.bytes(file)
	state := r.parseBytes(file, withoutHistory(data))
	results := r.file("train_results.json")
	seconds := numberAt(r.parse(results), "train_runtime")
	// The Trainer logs its runtime when train() returns, even after stopping early.
	runtime := trainRuntime().FindSubmatch(data[max(0, bytes.LastIndex(data, []byte(`"train_runtime"`))):])
	steps := numberAt(state, "max_steps")
	if runtime != nil {
		seconds, _ = strconv.ParseFloat(string(runtime[1]), 64)
	}
	reached := steps > 0 && numberAt(state, "global_step") >= steps
	switch {
	case preemptible && steps > 0 && !reached && !stoppedEarly(state):
		r.run.Status.fill(Incomplete, file)
	case runtime != nil, reached,
		get(state, "stateful_callbacks.TrainerControl.args.should_training_stop") == true:
		r.run.Status.fill(Finished, file)
	case seconds > 0:
		r.run.Status.fill(Finished, results)
	case steps > 0 && (parent(file) == r.dir || r.file("config.json", "adapter_config.json") == ""):
		// With a model saved at the top, the run may well have gone past its last checkpoint.
		r.run.Status.fill(Incomplete, file)
	}
	r.timing(r.run.Started, seconds)
}

func stoppedEarly(state any) bool {
	callback := get(state, "stateful_callbacks.EarlyStoppingCallback")
	patience := numberAt(callback, "args.early_stopping_patience")
	return patience > 0 && numberAt(callback, "attributes.early_stopping_patience_counter") >= patience
}

// withoutHistory empties log_history, which may be far larger than any config.
func withoutHistory(state []byte) []byte {
	const opening = "\n  \"log_history\": ["
	before, history, _ := bytes.Cut(state, []byte(opening))
	if _, after, ok := bytes.Cut(history, []byte("\n  ]")); ok && !bytes.HasPrefix(history, []byte("]")) {
		return slices.Concat(before, []byte(opening+"]"), after)
	}
	return state
}

// A card is what the Trainer wrote in README.md.
type card struct {
	settings    map[string]any
	environment manifest.Environment
	base        string
}

func readCard(markdown string) card {
	c := card{settings: map[string]any{}}
	section := ""
	for line := range strings.Lines(markdown) {
		line = strings.TrimSpace(line)
		item, listed := strings.CutPrefix(line, "- ")
		switch {
		case strings.HasPrefix(line, "#"):
			section = strings.TrimLeft(line, "# ")
		case section == "" && strings.HasPrefix(line, "base_model: "):
			c.base = strings.Trim(strings.TrimPrefix(line, "base_model: "), `'"`)
		case listed && section == "Training hyperparameters":
			if key, value, ok := strings.Cut(item, ": "); ok {
				c.settings[key] = config.Literal(value)
			}
		case listed && section == "Framework versions":
			if parts := strings.Fields(strings.ToLower(item)); len(parts) == 2 && strings.Contains(digits, parts[1][:1]) {
				addPackage(&c.environment, strings.Replace(strings.TrimSuffix(parts[0], ":"), "pytorch", "torch", 1), parts[1])
			}
		}
	}
	return c
}
