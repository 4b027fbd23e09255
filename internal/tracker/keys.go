package tracker

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/artifact/artifact/internal/config"
)

// words spells a dotted key in lower case, with _ between words and a dot between levels.
func words(key string) string {
	var out strings.Builder
	afterLower := false
	for _, r := range key {
		switch {
		case r == '/':
			r = '.'
		case r == '-' || r == ' ':
			r = '_'
		case 'A' <= r && r <= 'Z' && afterLower:
			out.WriteByte('_')
		}
		afterLower = 'a' <= r && r <= 'z'
		out.WriteRune(r)
	}
	return strings.ToLower(out.String())
}

// lastLevel is the last part of a key, in [words].
func lastLevel(key string) string { return words(key[strings.LastIndexAny(key, "./")+1:]) }

// SeedKeys returns the keys of cfg that look like seeds, with the one that names
// the replicate first. A seed must be a whole number that is not negative: null
// and -1 ask for a random one, and so do not say which was used.
func SeedKeys(cfg any) []string {
	resolved, _ := config.Resolve(cfg)
	return seedKeys(config.Flatten(resolved))
}

var (
	seedName    = pattern(`(^|_)(seed|randomseed|manualseed)$|^seed_(everything|value|id|idx|index)$|^random_state$`)
	notSeedName = pattern(`^(n|num|number_of|nb|max|min|use|fix|set|no)_|_per_`)
)

func seedKeys(flat map[string]any) []string {
	var keys, unset []string
	for key, v := range flat {
		name := lastLevel(key)
		_, isSwitch := v.(bool)
		switch {
		case !seedName().MatchString(name) || notSeedName().MatchString(name):
		case isSeed(v):
			keys = append(keys, key)
		case seedRank(key) == mainSeed && !isSwitch:
			unset = append(unset, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int {
		return cmp.Or(cmp.Compare(seedRank(a), seedRank(b)), shallower(a, b))
	})
	// Beside seed: null, a split's seed says nothing of which replicate this is.
	if len(keys) > 0 && slices.ContainsFunc(unset, func(key string) bool { return outranks(key, keys[0]) }) {
		return nil
	}
	return keys
}

// outranks reports whether seed key a is the better by name or by depth, and the worse by neither.
func outranks(a, b string) bool {
	byName, byDepth := seedRank(b)-seedRank(a), levels(b)-levels(a)
	return byName >= 0 && byDepth >= 0 && byName+byDepth > 0
}

func levels(key string) int { return strings.Count(key, ".") + strings.Count(key, "/") }

func shallower(a, b string) int {
	return cmp.Or(cmp.Compare(strings.Count(a, "."), strings.Count(b, ".")), cmp.Compare(a, b))
}

const mainSeed = 1

func seedRank(key string) int {
	switch lastLevel(key) {
	case "trial_seed", "replicate_seed": // beside these, seed is often derived from all the settings
		return 0
	case "seed", "seed_everything", "random_seed", "manual_seed", "global_seed", "run_seed":
		return mainSeed
	}
	return 2
}

func isSeed(v any) bool {
	s := config.SeedText(v)
	return s != "" && strings.Trim(s, digits) == ""
}

// A key that might be an input, such as checkpoint_dir or exp_name, is not
// volatile: ignoring it could make two experiments repeats of one.
var (
	volatileName = pattern(`^((out|output|outputs|save|log|logs|logging|result|results|run|work|working|exp|experiment|tb|tensorboard|wandb|cache|tmp|default_root)` +
		`_?(dir|directory|folder|root)|(out|output|save|log|result|results)_?(path|file)|out|dirpath` +
		`|(run|wandb|wandb_run|mlflow_run)_(id|name)|job_?id|slurm_\w*(id|nodelist)|uuid|timestamp|created_at|pid` +
		`|host_?name|user_?name|master_(addr|port)|dist_url|local_rank|wandb_entity)$`)
	volatileOfTracker = pattern(`(^|\.)(wandb|mlflow|comet|neptune)\.(init_args\.)?(id|name|dir|entity|tracking_uri)$`)
	identityKey       = pattern(`(^|\.)((wandb_)?entity|host_?name|user_?name|e_?mail)$`)
)

// VolatileKeys returns the keys of cfg whose names show that they say nothing
// about the experiment: output folders, run ids and host names. They are sorted.
func VolatileKeys(cfg any) []string {
	var keys []string
	for key, v := range config.Flatten(cfg) {
		name := lastLevel(key)
		if _, isText := v.(string); name == "out" && !isText { // a layer's width
			continue
		}
		if volatileName().MatchString(name) || volatileOfTracker().MatchString(words(key)) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

var (
	checkpointKeys = []string{"resume_from_checkpoint", "init_checkpoint", "pretrained_checkpoint", "pretrained_ckpt"}
	// ownCheckpoints stand for one that the run itself saved.
	ownCheckpoints = []string{"last", "best", "latest", "hpc"}
	modelKeys      = []string{"model_name_or_path", "pretrained_model_name_or_path", "base_model_name_or_path", "_name_or_path"}

	hubName   = pattern(`^[A-Za-z0-9][\w.-]*(/\w[\w.-]*)?$`)
	localName = pattern(`^(outputs?|out|results?|runs?|models?|saves?|checkpoints?|ckpts?|weights|logs?)(/|$)|checkpoint-\d+$|\.(pt|pth|ckpt|bin|safetensors)$`)
)

// parentOf returns what a flattened config says that the run started from, or "".
func parentOf(flat map[string]any, ownKeys []string) string {
	names := slices.Concat(ownKeys, checkpointKeys, modelKeys)
	rank := map[string]int{}
	for key, v := range flat {
		s, _ := v.(string)
		if s == "" || s == "???" || strings.Contains(s, "${") || !strings.HasPrefix(config.Key(s), `"`) {
			continue
		}
		if i := slices.Index(names, lastLevel(key)); i >= 0 && !slices.Contains(ownCheckpoints, s) {
			rank[key] = i
		}
	}
	if len(rank) == 0 {
		return ""
	}
	key := slices.MinFunc(slices.Collect(maps.Keys(rank)), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), shallower(a, b))
	})
	name, _ := flat[key].(string)
	if !slices.Contains(modelKeys, names[rank[key]]) {
		return name
	}
	level := key[:strings.LastIndexAny(key, "./")+1]
	return modelURI(name, cmp.Or(stringAt(flat, level+"model_revision"), stringAt(flat, level+"revision")))
}

// modelURI names a model on the hub, or returns a local path as it is.
func modelURI(name, revision string) string {
	switch {
	case !hubName().MatchString(name) || localName().MatchString(name):
		return name
	case revision == "" || revision == "main" || revision == "master": // a branch moves
		return "hf://" + name
	}
	return "hf://" + name + "@" + revision
}
