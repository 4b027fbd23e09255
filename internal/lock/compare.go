package lock

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/manifest"
)

// A Mismatch is one thing on which two environments differ. Have is empty for
// something that is missing.
type Mismatch struct{ Name, Want, Have string }

// Compare lists where have differs from what want states. A version agrees with
// one that only says more: 3.11 with 3.11.7, and 1.7.0 with 1.7.0+cu92.
func Compare(want, have manifest.Environment) []Mismatch {
	return compare(want, have, agree, false)
}

// Contradictions lists only what both environments state and cannot both be
// true. It is for the few versions that a log prints, under names such as
// PyTorch, PIL or Python, held against a lock. Either may come first.
func Contradictions(want, have manifest.Environment) []Mismatch {
	return compare(asLogged(want), asLogged(have), compatible, true)
}

// compatible reports whether nothing shows that a and b differ. Two ranges, or
// a version and a URL, cannot be held against each other.
func compatible(a, b string) bool {
	return agree(a, b) || agree(b, a) || !ordered(a) && !ordered(b) || isSource(a) != isSource(b)
}

// ordered reports whether s starts as a version does, and not as a range.
func ordered(s string) bool { return strings.IndexAny(s, "<>=~!*") != 0 }

// isSource reports whether s names where a package came from, and no version.
func isSource(s string) bool {
	return strings.HasPrefix(s, localPath) || strings.HasPrefix(s, "commit ") || strings.Contains(s, "://")
}

func compare(want, have manifest.Environment, same func(want, have string) bool, stated bool) []Mismatch {
	var out []Mismatch
	check := func(name, w string, haves []string, same func(want, have string) bool) {
		h := cmp.Or(haves...)
		excused := h == "" && (stated || strings.HasSuffix(w, ifNeeded))
		if w != "" && !excused && !slices.ContainsFunc(haves, func(h string) bool { return h != "" && same(w, h) }) {
			out = append(out, Mismatch{name, strings.TrimSuffix(w, ifNeeded), strings.TrimSuffix(h, ifNeeded)})
		}
	}
	check("os", want.OS, []string{have.OS}, strings.EqualFold)
	check("arch", want.Arch, []string{have.Arch}, strings.EqualFold)
	check("container", want.Container, []string{have.Container}, strings.EqualFold)
	for _, name := range slices.Sorted(maps.Keys(want.Runtimes)) {
		check(name, want.Runtimes[name], []string{have.Runtimes[name]}, same)
	}
	for _, name := range slices.Sorted(maps.Keys(want.Packages)) {
		check(name, want.Packages[name], lookup(have.Packages, name), func(w, h string) bool {
			// A list may hold a package under two names, as it does scikit-learn and the empty sklearn.
			alias := stated && slices.ContainsFunc(lookup(want.Packages, name), func(w string) bool { return same(w, h) })
			return alias || same(w, h) || isSource(w) && !strings.HasPrefix(w, "commit ")
		})
	}
	check("accelerators", accelerators(want), []string{accelerators(have)}, strings.EqualFold)
	check("driver", want.Driver, []string{have.Driver}, same)
	check("cuda", want.CUDA, []string{have.CUDA}, same)
	check("cudnn", cudnn(want.CuDNN), []string{cudnn(have.CuDNN)}, same)
	return out
}

func accelerators(env manifest.Environment) string {
	var models []string
	for _, model := range slices.Sorted(maps.Keys(env.Accelerators)) {
		models = append(models, strconv.Itoa(env.Accelerators[model])+" × "+model)
	}
	return strings.Join(models, ", ")
}

// cudnn spells the number that cudnnGetVersion returns, 7603 or 90100, with dots.
func cudnn(s string) string {
	n, err := strconv.Atoi(s)
	if err != nil || n < 1000 {
		return s
	}
	major := 1000
	if n >= 90000 {
		major = 10000
	}
	return strconv.Itoa(n/major) + "." + strconv.Itoa(n%major/100) + "." + strconv.Itoa(n%100)
}

// synonyms groups the names that one package has on Python's index, in conda
// and in an import statement.
var synonyms = sync.OnceValue(func() map[string][]string {
	all := map[string][]string{}
	for _, group := range []string{
		"torch pytorch", "pillow pil", "scikit-learn sklearn", "scikit-image skimage", "pyyaml yaml",
		"opencv-python opencv-python-headless opencv-contrib-python py-opencv opencv cv2",
		"matplotlib matplotlib-base", "seaborn seaborn-base", "tzdata python-tzdata", "tables pytables",
		"msgpack msgpack-python", "xxhash python-xxhash", "graphviz python-graphviz", "brotli brotli-python",
		"flatbuffers python-flatbuffers", "fastjsonschema python-fastjsonschema", "lmdb python-lmdb",
		"pyqt5 pyqt6 pyqt", "triton torchtriton", "torch-geometric pyg", "hydra-core hydra",
		"antlr4-python3-runtime antlr-python-runtime", "tensorflow tensorflow-gpu tensorflow-cpu",
		"beautifulsoup4 bs4", "duckdb python-duckdb", "dask dask-core", "blosc2 python-blosc2",
	} {
		names := strings.Fields(group)
		for _, name := range names {
			all[name] = names
		}
	}
	return all
})

// lookup returns what packages holds under name, and then under its synonyms.
// conda puts python- before a name that is taken.
func lookup(packages map[string]string, name string) []string {
	var found []string
	for _, n := range append([]string{name, "python-" + name}, synonyms()[name]...) {
		if v := packages[n]; v != "" && !slices.Contains(found, v) {
			found = append(found, v)
		}
	}
	return found
}

// asLogged respells an environment so that a log's names meet a lock's. A log
// does not say which language a package is of, and lists runtimes among them.
func asLogged(env manifest.Environment) manifest.Environment {
	out := env
	out.Runtimes, out.Packages = map[string]string{}, map[string]string{}
	for _, stated := range []map[string]string{env.Runtimes, env.Packages} {
		for _, written := range slices.Sorted(maps.Keys(stated)) {
			v := stated[written]
			switch name := Normalize(written[strings.Index(written, ":")+1:]); {
			case strings.HasPrefix(written, condaPrefix): // a system library, which is not what a log means by that name
				out.Packages[written] = v
			case name == "python" || name == "r" || name == "julia":
				out.Runtimes[name] = v
			case name == "cuda":
				out.CUDA = cmp.Or(out.CUDA, v)
			case name == "cudnn":
				out.CuDNN = cmp.Or(out.CuDNN, v)
			case out.Packages[name] != "":
				out.Packages[name] = strings.TrimSuffix(out.Packages[name], ifNeeded) + alternatives + v
			default:
				out.Packages[name] = v
			}
		}
	}
	return out
}
