package secrets

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/artifact/artifact/internal/testenv"
)

func TestValuesAsTheyAreWritten(t *testing.T) {
	for _, form := range []string{
		`export WANDB_API_KEY=${WANDB_API_KEY:-KEY}`, `api_key <- "KEY"`, `{"apiKey": "KEY"}`, `wandbKey = "KEY"`, `set_api_key("KEY")`,
		"os.environ[\"WANDB_API_KEY\"] = (\n        \"KEY\"\n)", `os.getenv("WANDB_KEY") or "KEY"`, `api_key: Optional[str] = "KEY"`,
		"wandb:\n  key: KEY", `{"wandb": {"key": "KEY"}}`, `cfg["wandb"]["key"] = "KEY"`,
		// As W&B saves a config and the command's arguments.
		"api_key:\r\n  desc: null\r\n  value: KEY", `"{\"api_key\": {\"value\": \"KEY\"}}"`, `"wandb_key": {"desc": null, "value": "KEY"}`,
		"\"--wandb_key\",\n    \"KEY\"", "args:\n- --api_key\n- KEY", "args:\n  - --wandb-token\n  - KEY",
	} {
		text := strings.Replace(form, "KEY}", hexed(40)+"}", 1)
		if at := strings.LastIndex(form, "KEY"); !strings.Contains(form, "KEY}") {
			text = form[:at] + hexed(40) + form[at+len("KEY"):]
		}
		if hits := scan("f", []byte(text), 7); len(hits) != 1 {
			t.Errorf("%q: %v", form, hits)
		} else if out := masked(t, "f", []byte(text)); string(out) != strings.Replace(text, hexed(40), "REDACTED"+strings.Repeat("x", 32), 1) {
			t.Errorf("%q: masked as %q", form, out)
		}
	}
}

func TestDigestsNearNamesAreHarmless(t *testing.T) {
	for _, form := range []string{"run,api_key\nID,", "api_key-ID.json", "wandb:\n  commit: ID", "wandb_key_id: ID", "WANDB_API_KEY=\nID", "api_key: null\n  sha: ID"} {
		if hits := scan("f", []byte(strings.Replace(form, "ID", hexed(40), 1)), 7); hits != nil {
			t.Errorf("%q: %v", form, hits)
		}
	}
}

func TestCometKeyWithItsServer(t *testing.T) {
	if hits := scan("f", []byte("[comet]\napi_key = "+mixed(25)+"*"+mixed(60)), 7); len(hits) != 1 {
		t.Error(hits)
	}
}

func TestWandbLog(t *testing.T) {
	for _, record := range []string{"\n\x07api_key\x82\x01*\"" + hexed(40) + `"`, "*\x0b--wandb_key*(" + hexed(40) + "2\x08train.py"} {
		if hits := scan("run.wandb", []byte(":W&B\xe1\xbe\x00"+record), 7); len(hits) != 1 {
			t.Errorf("%q: %v", record, hits)
		}
	}
}

func TestPickles(t *testing.T) {
	python := testenv.Python(t)
	const dump = `import pickle, sys
protocol, before, *rest = sys.argv[1:]
pairs = dict(zip(rest[::2], rest[1::2]))
sys.stdout.buffer.write(pickle.dumps([[str(i) for i in range(int(before))], pairs], int(protocol)))`
	pairs := []string{"wandb_key", hexed(40), "api_key", mixed(25), "aws_secret_access_key", mixed(40), "a", "AIza" + mixed(35), "b", "Bearer hf_" + mixed(34)}
	// The number of objects before them decides which bytes follow a string.
	for _, way := range [][]string{{"2", "0"}, {"2", "62"}, {"2", "300"}, {"4", "0"}} {
		data := testenv.Must(exec.Command(python, append(append([]string{"-c", dump}, way...), pairs...)...).Output())
		var out bytes.Buffer
		if n, err := Mask("args.pkl", bytes.NewReader(data), &out); n != len(pairs)/2 || err != nil {
			t.Errorf("%v: masked %d: %v", way, n, err)
		}
		load := exec.Command(python, "-c", "import pickle, sys; print(*pickle.load(sys.stdin.buffer)[1].values())")
		load.Stdin = &out
		if got, err := load.CombinedOutput(); err != nil || bytes.Count(got, []byte("REDACTED")) != len(pairs)/2 {
			t.Errorf("%v: loaded %s: %v", way, got, err)
		}
	}
}

func TestNewerPrefixes(t *testing.T) {
	for _, token := range []string{
		"hf_oauth_" + mixed(20) + "." + mixed(200) + "." + mixed(86), "hf_jwt_" + mixed(90), "AQ.Ab8" + mixed(47), "1//0" + mixed(99),
		"sk-service-a-" + mixed(48), "lsv2_pt_" + hexed(32) + "_" + hexed(10), "nvapi-" + mixed(64),
	} {
		masked(t, "f", []byte("x = "+token))
		masked(t, "f", []byte("x  = "+token))
	}
}
