package runs

import (
	"path"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/glob"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/runid"
	"github.com/artifact/artifact/internal/text"
	"github.com/artifact/artifact/internal/tracker"
)

// usualConfigs are the files that hold a recorded run's config when none is named.
var usualConfigs = []string{"config.json", "config.yaml", "config.yml", "config.toml"}

// readConfig sets the config and the seed, which is cut out of it.
func (r *Run) readConfig(w *World) {
	value, from := r.rawConfig(w)
	resolved, unresolved := config.Resolve(value)
	r.Config = config.Scrub(resolved)
	r.readSeed(from)
	if value == nil && r.Record != nil && r.Reading.Config == nil {
		r.Config, from = map[string]any{"argv": r.placeholders()}, path.Join(r.Record.Dir, manifest.StartName(1))
	}
	if r.Config == nil {
		return
	}
	dropped := slices.Concat(r.SeedKeys, r.Reading.Ignore)
	if r.Reading.Config == nil {
		dropped = append(dropped, r.tracked().Volatile...)
	}
	hashed := config.Without(r.Config, dropped...)
	r.ConfigText = config.Canonical(hashed)
	r.Inputs.Config = known(r.ConfigText, r.basis(from), from)
	unresolved = slices.DeleteFunc(unresolved, func(key string) bool { _, ok := config.Get(hashed, key); return !ok })
	if len(unresolved) > 0 {
		r.Findings = append(r.Findings, finding.New("config-unresolved", from, "interpolations stay as written in %s", text.Some(unresolved, 3)))
	}
}

// basis says how well a file speaks for the run. One that the run did not
// write is only the author's word.
func (r *Run) basis(from string) manifest.Basis {
	if r.Record != nil {
		if _, wrote := r.Record.Outputs()[from]; wrote || glob.Within(from, r.Record.Dir) {
			return manifest.Captured
		}
	}
	if _, own := r.Files.Find(from); own || len(r.Files.Under(from)) > 0 { // MLflow's config is a folder
		return manifest.Recovered
	}
	return manifest.Declared
}

func (r *Run) rawConfig(w *World) (value any, from string) {
	names := r.Reading.Config
	switch {
	case r.Record != nil && r.Record.First().Config != nil:
		names = nil
		for _, name := range r.Record.First().Config {
			names = append(names, "/"+path.Join(r.Record.Dir, name))
		}
	case names != nil:
	case r.tracked().Config.File != "":
		return r.Tracker.Config.Value, path.Join(r.Dir, r.Tracker.Config.File)
	case r.Record != nil:
		if i := slices.IndexFunc(usualConfigs, func(name string) bool { return r.files(w, name) != nil }); i >= 0 {
			names = usualConfigs[i : i+1]
		}
	}
	parsed := map[string]any{}
	for i, name := range names {
		part, file := r.configPart(w, name, parsed)
		if part == nil {
			return nil, ""
		}
		if i == 0 {
			value, from = part, file
			continue
		}
		// Of merged files, the one that speaks least for the run gives the basis.
		if value = config.Merge(value, part); r.basis(file) == manifest.Declared {
			from = file
		}
	}
	return value, from
}

// configPart reads FILE or FILE#key.path. It returns nil, with a finding, if that holds nothing.
func (r *Run) configPart(w *World, spec string, parsed map[string]any) (any, string) {
	name, key, _ := strings.Cut(spec, "#")
	files := r.files(w, name)
	if name == "" {
		files = []string{r.File()}
	}
	if len(files) != 1 {
		f := finding.New("config-missing", r.Path, "%s must match one file, and matches %d", name, len(files))
		if len(files) == 0 {
			f.Message = "has no file " + name
		}
		r.Findings = append(r.Findings, f)
		return nil, ""
	}
	if parsed[files[0]] == nil {
		var err error
		if parsed[files[0]], err = r.value(w, files[0]); err != nil {
			r.fault("config-invalid", files[0], err)
			return nil, ""
		}
	}
	part, ok := config.Get(parsed[files[0]], key)
	switch m, isMap := part.(map[string]any); {
	case !ok:
		r.Findings = append(r.Findings, finding.New("config-missing", files[0], "has no key %s", key))
	case part == nil || isMap && len(m) == 0:
		r.Findings = append(r.Findings, finding.New("config-missing", files[0], "holds no settings"))
	case !isMap && key == "" && !isList(part):
		r.Findings = append(r.Findings, finding.New("config-invalid", files[0], "holds one piece of text, not keys and values"))
	default:
		return part, files[0]
	}
	return nil, ""
}

func isList(v any) bool { _, ok := v.([]any); return ok }

func (r *Run) readSeed(configFile string) {
	r.SeedKeys = r.Reading.Seed
	switch {
	case project.IsNone(r.SeedKeys):
		r.SeedKeys = nil
	case r.SeedKeys != nil:
	case r.Reading.Config == nil && r.tracked().SeedKeys != nil:
		r.SeedKeys = r.Tracker.SeedKeys
	default:
		r.SeedKeys = []string{"seed"}
	}
	seeds, basis, from := r.findSeeds(configFile)
	switch {
	case project.IsNone(seeds):
		r.Inputs.Seed = none(basis)
	case seeds != nil:
		r.Seeds, r.Inputs.Seed = seeds, known(runid.Seed(seeds), basis, from)
	}
	if seeds == nil && r.Config != nil && r.Reading.Seed != nil {
		r.checkSeedKeys()
	}
	if declared := r.Reading.Declare.Seed; declared != "" && r.Seeds != nil && config.SeedText(declared) != r.Seeds[0] {
		r.conflict(from, "seed", declared, r.Seeds[0])
	}
}

// checkSeedKeys tells a key that is misspelt from a seed that was not saved.
func (r *Run) checkSeedKeys() {
	for _, key := range r.SeedKeys {
		if _, ok := config.Get(r.Config, key); !ok {
			f := finding.New("seed-key-missing", r.Path, "has no key %q in its config", key)
			if likely := tracker.SeedKeys(r.Config); likely != nil {
				f = f.Remedied("Write `seed: %s` in %s, if that is its seed.", likely[0], project.FileName)
			}
			r.Findings = append(r.Findings, f)
		}
	}
}

func (r *Run) findSeeds(configFile string) (seeds []string, basis manifest.Basis, from string) {
	seeds, labelled := r.keyedSeeds(configFile)
	if r.Record != nil && r.Record.First().Seeds != nil {
		flag := seedTexts(r.Record.First().Seeds...)
		if seeds == nil || labelled || slices.Contains(seeds, flag[0]) && len(seeds) == 1 {
			return flag, manifest.Captured, ""
		}
		if !slices.Contains(seeds, flag[0]) {
			r.conflict(configFile, "seed", flag[0], seeds[0])
		}
	}
	switch {
	case seeds != nil && !labelled:
		return seeds, r.basis(configFile), configFile
	case r.logged.seed != "":
		return seedTexts(r.logged.seed), r.basis(r.logged.file), r.logged.file
	case r.tracked().Seed.File != "":
		return []string{config.SeedText(r.Tracker.Seed.Value)}, manifest.Recovered, path.Join(r.Dir, r.Tracker.Seed.File)
	}
	if r.Record != nil && len(r.SeedKeys) > 0 {
		if v, ok := Argument(r.Record.First().Argv, r.SeedKeys[0]); ok {
			return []string{config.SeedText(v)}, manifest.Captured, ""
		}
	}
	switch {
	case seeds != nil:
		return seeds, manifest.Recovered, r.File()
	case r.Reading.Declare.Seed != "":
		return seedTexts(r.Reading.Declare.Seed), manifest.Declared, ""
	case project.IsNone(r.Reading.Seed):
		return r.Reading.Seed, manifest.Declared, ""
	}
	return nil, "", ""
}

// randomSeeds ask for a seed to be drawn, as null does, and so do not say which was used.
var randomSeeds = []string{"-1", "None", "none", ""}

// namesSeed reports whether a value says which seed was used.
// An interpolation that stayed as written does not: it reads the same whatever the seed was.
func namesSeed(value any) bool {
	seed := config.SeedText(value)
	return value != nil && !slices.Contains(randomSeeds, seed) && !strings.Contains(seed, "${")
}

// keyedSeeds returns the values of the seed keys if all have one, and whether any is only a label.
func (r *Run) keyedSeeds(configFile string) (seeds []string, labelled bool) {
	for _, key := range r.SeedKeys {
		value, ok := config.Get(r.Config, key)
		// A config that the run did not write may serve many seeds, so the run's own name wins.
		if label, isLabel := r.Labels[key]; isLabel && (!ok || value == nil || r.basis(configFile) == manifest.Declared) {
			if ok {
				r.Config = config.Set(r.Config, key, config.Literal(label))
			}
			value, ok, labelled = label, true, true
		}
		if !ok {
			return nil, false
		}
		items, many := value.([]any)
		if !many {
			items = []any{value}
		}
		for _, item := range items {
			if namesSeed(item) {
				seeds = append(seeds, config.SeedText(item))
			}
		}
	}
	return seeds, labelled
}

func seedTexts(words ...string) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = config.SeedText(word)
	}
	return texts
}

func (r *Run) conflict(from, input, declared, logged string) {
	if from == "" {
		from = r.Path
	}
	r.Findings = append(r.Findings, finding.New("input-conflict", from, "the %s is given as %s, and the run says %s", input, declared, logged))
}
