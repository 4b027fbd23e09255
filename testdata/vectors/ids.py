"""Prints the artifact ID and the RunIDs of a vector, as docs/format.md and the pages that it links to define them.

It finds the runs and reads their inputs from the author's own files, and uses no digest or text that the tool derived.
README.md lists what it takes as given. It reads as much of each format as the vectors use, and no more.
"""

import hashlib
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import Any

Files = dict[str, bytes]
ROLES = ("reports", "checkpoints", "data", "logs", "eval", "src")
HASHED = ("os", "arch", "runtimes", "packages", "container", "accelerators", "driver", "cuda", "cudnn")
SOURCE = r"(.*/)?(.*\.(py|sh|yaml)|dockerfile|uv\.lock|renv\.lock|requirements.*\.txt)"
TRACKED = (".hydra/config.yaml", "config.json", "params", "files/config.yaml", "hparams.yaml")


def digest(data: str | bytes) -> str:
    return "sha256:" + hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()


def bare(value: str) -> str:
    return value.removeprefix("sha256:")


def listing(digests: dict[str, str]) -> str:
    return "".join(f"{bare(digests[name])}  {name}\n" for name in sorted(digests, key=str.encode))


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, indent=2, ensure_ascii=False) + "\n"


def environment(found: dict[str, Any]) -> str:
    return canonical({key: found[key] for key in HASHED if found.get(key)})


def parents(digests: list[str]) -> str:
    return "".join(bare(d) + "\n" for d in sorted(set(digests)))


def run_id(texts: dict[str, str]) -> str:
    """An empty text stands for none, and an absent one for unknown."""
    lines = "artifact-run-v1\n"
    for name in "commit", "config", "data", "environment", "seed", "parent":
        value = "unknown" if name not in texts else digest(texts[name]) if texts[name] else "none"
        lines += f"{name} {value}\n"
    return digest(lines)


def listed(value: Any) -> list[Any]:
    return [] if value == "none" else value if isinstance(value, list) else [value]


def scalar(text: str) -> Any:
    return json.loads(text) if re.fullmatch(r'".*"|true|false|-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?', text) else text


def flow(tokens: list[str]) -> Any:
    """Takes one value of YAML's flow style from the front of some tokens."""
    first, items = tokens.pop(0), []
    if first not in ("[", "{"):
        return scalar(first.strip())
    while tokens[0] not in ("]", "}"):
        items.append(flow(tokens))
    tokens.pop(0)
    return items if first == "[" else dict(zip(items[::2], items[1::2], strict=True))


def yaml(text: str) -> Any:
    """Reads block lists and mappings, and flow values of one line."""
    text = text.strip("\n")
    margin = len(text) - len(text.lstrip())
    text = "\n".join(line[margin:] for line in text.split("\n"))
    if text[0] in "[{":
        return flow(re.findall(r'"[^"]*"|[][{}]|[^][{},: ][^][{},:]*', text))
    entries = re.split(r"\n(?=\S)", text)
    if text.startswith("- "):
        return [yaml(" " + entry[1:]) for entry in entries]
    if re.match(r"[\w-]+:\s", text):
        return {key: yaml(value) for key, value in (entry.split(":", 1) for entry in entries)}
    return scalar(text)


def resolve(value: Any, root: Any) -> Any:
    if isinstance(value, dict):
        return {key: resolve(item, root) for key, item in value.items()}
    if isinstance(value, str) and (reference := re.fullmatch(r"\$\{(.*)}", value)):
        value = root
        for key in reference[1].split("."):
            value = value[key]
    return value


def config_and_seed(folder: str, group: dict[str, Any], project: Files) -> dict[str, str]:
    """Reads the config that a group names, or else a tracker's. The folder ends in a slash, or is empty."""
    names = [group["config"]] if "config" in group else TRACKED
    name = next(folder + n for n in names if any(f"{path}/".startswith(f"{folder}{n}/") for path in project))
    if name.endswith("/params"):
        config = {path[len(name) + 1 :]: scalar(data.decode()) for path, data in project.items() if path.startswith(name + "/")}
    else:
        config = json.loads(project[name]) if name.endswith(".json") else yaml(project[name].decode())
    if name.endswith("/files/config.yaml"):
        config = {key: item["value"] for key, item in config.items()}
    config = resolve(config, config)
    kept = {key: value for key, value in config.items() if key not in ["seed", *group.get("ignore", [])]}
    return {"config": canonical(kept), "seed": f"{int(config['seed'])}\n"}


def read_lock(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the runtimes and the packages of a lock."""
    if text.startswith("{"):
        renv = json.loads(text)
        return {"r": renv["R"]["Version"]}, {f"r:{name}": p["Version"] for name, p in renv["Packages"].items()}
    if text.startswith("@EXPLICIT"):
        packages = dict(re.findall(r"/([^/]+)-([^-/]+)-[^-/]+\.conda", text))
        return {"python": packages["python"]}, packages
    if python := re.search(r'requires-python = "(.*)"', text):  # uv.lock, with no project in it that needs its packages
        return {"python": python[1]}, {n: f"{v} (if needed)" for n, v in re.findall(r'name = "(.*)"\nversion = "(.*)"', text)}
    return dict(re.findall(r"(?m)^(python)-([\d.]+)$", text)), dict(re.findall(r"(?m)^([\w-]+)==(\S+)", text))


def found_environment(folder: str, locks: list[str], project: Files) -> dict[str, Any]:
    found: dict[str, Any] = {"runtimes": {}, "packages": {}}
    if metadata := project.get(folder + "files/wandb-metadata.json"):
        system, python = (json.loads(metadata)[key] for key in ("os", "python"))
        found |= {"os": system.split("-")[0].lower(), "arch": "amd64" if "x86_64" in system else "", "runtimes": {"python": python}}
        locks = [folder + "files/requirements.txt"]
    for name in locks:
        runtimes, packages = read_lock(project[name].decode())
        found["runtimes"] |= runtimes
        found["packages"] |= packages
    return found


def declared_commit(name: str, files: Files, source: Files) -> str:
    if name == "tree":
        return "tree\n" + listing({path: digest(data) for path, data in source.items() if re.fullmatch(SOURCE, path.lower())})
    facts = json.loads(files["manifest.json"])
    if not facts.get("redacted"):
        return f"commit {name}\ndirty unknown\n"
    named = next(bare(state["files"]) for state in facts["sources"] if name in state["names"])
    return "tree\n" + files[f"provenance/listings/{named}.txt"].decode()


def found_runs(spec: dict[str, Any], files: Files, project: Files, source: Files) -> dict[str, str]:
    runs = {}
    for group in listed(spec.get("runs", [])):
        pattern, declared = re.escape(group["glob"]).replace(r"\*", "[^/]*"), group.get("declare", {})
        for path in {match[0] for name in project if (match := re.match(pattern, name))}:
            folder = path[: path.rfind("/") + 1]
            texts = config_and_seed(folder, group, project)
            if any((found := found_environment(folder, listed(declared.get("environment", [])), project)).values()):
                texts["environment"] = environment(found)
            if "commit" in declared:
                texts["commit"] = declared_commit(declared["commit"], files, source)
            if "data" in declared:
                texts["data"] = listing({name: digest(project[spec["data"][name]["path"]]) for name in listed(declared["data"])})
            if "parent" in declared:
                texts["parent"] = parents([digest(uri) for uri in listed(declared["parent"])])
            runs[bare(digest(path.rstrip("/")))[:16]] = run_id(texts)
    return runs


def recorded_runs(spec: dict[str, Any], project: Files) -> dict[str, str]:
    runs = {}
    for start in (json.loads(data) for name, data in project.items() if name.endswith("/.record/start-1.json")):
        source, argv = start["source"], start["argv"]
        state = f"commit {source['commit']}\n{source['dirty']}\n" if "commit" in source else "tree\n"
        texts = {
            "commit": state + listing(source.get("files", {})),
            "data": listing(start["data"]),
            "environment": environment(start["environment"]),
            "parent": parents([digest(p["name"]) if p["name"].startswith("hf://") else p["digest"] for p in start.get("parents", [])]),
        }
        if "config" in spec.get("record", {}):
            texts |= config_and_seed(start["out"] + "/", spec["record"], project)
        else:
            texts["seed"] = ""
            if "--seed" in argv:
                at = argv.index("--seed") + 1
                texts["seed"], argv[at] = f"{int(argv[at])}\n", "{seed}"
            texts["config"] = canonical({"argv": argv})
        runs[start["attempt"]] = run_id(texts)
    return runs


def of_artifact(path: str) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        files = {name.removeprefix("artifact/"): archive.read(name) for name in archive.namelist()}
    undoubled = json.loads(files["manifest.json"])["layout"].get("undoubled", [])
    project: Files = {}
    source: Files = {}
    for name, data in files.items():
        role, _, rest = name.partition("/")
        if role in ROLES and name != "checkpoints/INDEX.json":
            place = name if role in undoubled else rest
            project[place] = data
            if role in ("src", "eval") and place != "artifact.yaml":
                source[place] = data
    spec = yaml(project["artifact.yaml"].decode())
    summed = {n: digest(data) for n, data in files.items() if n != "SHA256SUMS" and not n.startswith("attestations/")}
    return {"id": digest(listing(summed)), "runs": found_runs(spec, files, project, source) | recorded_runs(spec, project)}


def of_records(path: str) -> dict[str, Any]:
    parts = re.split(r"(?m)^-- (.*) --\n", Path(path).read_text(encoding="utf-8"))
    return {"runs": recorded_runs({}, {name: text.encode() for name, text in zip(parts[1::2], parts[2::2], strict=True)})}


if __name__ == "__main__":
    print(json.dumps((of_artifact if sys.argv[1].endswith(".zip") else of_records)(sys.argv[1])))
