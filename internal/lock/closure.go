package lock

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/artifact/artifact/internal/text"
)

// wellKnown gives, for common packages, some of what each release needs on
// every platform. A range after the name limits a line to those releases.
const wellKnown = `
accelerate: numpy torch pyyaml
aiohttp>=3.8: attrs multidict yarl frozenlist aiosignal
beautifulsoup4>=4.7: soupsieve
datasets: numpy pyarrow dill pandas requests tqdm xxhash
flask: werkzeug jinja2 itsdangerous click
flax: jax numpy msgpack
gym>=0.12: numpy cloudpickle
gymnasium>=0.28: numpy cloudpickle farama-notifications
h5py: numpy
huggingface-hub: filelock tqdm
hydra-core>=1: omegaconf antlr4-python3-runtime
imageio>=2.1: numpy pillow
ipython>=5: traitlets pygments prompt-toolkit decorator
jax: numpy opt-einsum
jinja2: markupsafe
lightgbm: numpy scipy
lightning>=2: torch torchmetrics lightning-utilities
matplotlib>=2.2: numpy cycler kiwisolver pyparsing python-dateutil
numba: numpy llvmlite
omegaconf: pyyaml
opencv-python: numpy
pandas: numpy python-dateutil
pydantic>=2: pydantic-core annotated-types typing-extensions
pytest>=6: pluggy iniconfig packaging
python-dateutil: six
pytorch-lightning>=1.3: torch torchmetrics tqdm pyyaml fsspec
requests>=2.16: certifi idna urllib3
rich: pygments
scikit-image>=0.16: scipy networkx pillow imageio
scikit-learn>=0.23: numpy scipy joblib threadpoolctl
scipy: numpy
seaborn: numpy pandas matplotlib
statsmodels: numpy scipy pandas patsy
sympy>=1: mpmath
tensorboard: numpy protobuf markdown werkzeug
tensorflow>=1.6: numpy absl-py gast grpcio protobuf termcolor
timm: torch torchvision
torch>=1.7,<2: typing-extensions
torch>=2: typing-extensions filelock jinja2 networkx sympy
torchaudio: torch
torchvision: torch numpy pillow
transformers>=2.4: numpy filelock regex tokenizers tqdm
wandb: click gitpython requests sentry-sdk
xgboost: numpy scipy
`

// standalone packages need nothing else on Linux.
const standalone = `absl-py attrs click cloudpickle cython dill einops filelock fsspec joblib markupsafe
mpmath networkx numpy packaging pillow pip protobuf psutil pygments pyparsing pytz pyyaml regex setuptools
six tabulate termcolor toml tomli tqdm typing-extensions tzdata wheel`

// supporting packages are ones that other packages bring in, and that a person
// who lists what they import leaves out.
const supporting = `aiosignal annotated-types antlr4-python3-runtime asttokens cachetools certifi cffi chardet
charset-normalizer contourpy cycler decorator executing farama-notifications filelock fonttools frozenlist
fsspec gast gitdb idna iniconfig itsdangerous jedi kiwisolver llvmlite markupsafe mdurl mpmath multidict
opt-einsum packaging parso patsy pluggy ptyprocess pyasn1 pycparser pydantic-core pyparsing python-dateutil pytz
six smmap soupsieve threadpoolctl traitlets typing-extensions tzdata urllib3 wcwidth werkzeug yarl zipp`

var supporters = sync.OnceValue(func() []string { return strings.Fields(supporting) })

type rule struct {
	releases string
	needs    []string
}

var rules = sync.OnceValue(func() map[string][]rule {
	all := map[string][]rule{}
	for name := range strings.FieldsSeq(standalone) {
		all[name] = []rule{{releases: anyVersion}}
	}
	for line := range strings.Lines(strings.TrimSpace(wellKnown)) {
		head, needs, _ := strings.Cut(line, ":")
		e, _ := requirement(Hold{}, head)
		all[e.name] = append(all[e.name], rule{e.version, strings.Fields(needs)})
	}
	return all
})

// unlisted returns the reasons to think that a plain list of pins leaves out
// what those packages need. Other locks of the environment supply elsewhere,
// and resolved holds the files that a resolver wrote.
func unlisted(entries []entry, elsewhere map[string]string, resolved map[string]bool) []Hold {
	listed := packages(entries)
	var holds, unknown []Hold
	absent, support := map[string]bool{}, 0
	for _, name := range supporters() {
		if listed[name] != "" {
			support++
		}
	}
	for _, e := range entries {
		needs, known := needsOf(e)
		needs = slices.DeleteFunc(needs, func(name string) bool {
			return listed[name] != "" || len(lookup(elsewhere, name)) > 0
		})
		for _, name := range needs {
			absent[name] = true
		}
		switch at := e.at; {
		case !e.exact():
		case len(needs) > 0:
			at.Why = fmt.Sprintf("%s needs %s, which the list leaves out", e.name, text.Some(needs, 4))
			holds = append(holds, at)
		case !known && !resolved[at.Path]:
			at.Why = "nothing shows that the packages which " + e.name + " needs are listed too"
			unknown = append(unknown, at)
		}
	}
	// A real environment can lack one dependency, after an install with --no-deps.
	if len(absent) > 1 || len(absent) == 1 && support < 10 {
		return holds
	}
	if support >= 5 || (support >= 2 || listed["pip"] != "") && inFreezeOrder(entries) {
		return nil
	}
	return unknown
}

func needsOf(e entry) (needs []string, known bool) {
	for _, r := range rules()[e.name] {
		if agree(r.releases, e.version) {
			return slices.Clone(r.needs), true
		}
	}
	return nil, slices.Contains(supporters(), e.name)
}

// inFreezeOrder reports whether entries are sorted as pip and uv sort them.
// Their releases differ in how they order the marks inside a name.
func inFreezeOrder(entries []entry) bool {
	return slices.IsSortedFunc(entries, func(a, b entry) int {
		x, _, _ := strings.Cut(a.name, "-")
		y, _, _ := strings.Cut(b.name, "-")
		if strings.HasPrefix(x, y) || strings.HasPrefix(y, x) {
			return 0
		}
		return strings.Compare(x, y)
	})
}
