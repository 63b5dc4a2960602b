"""Gives small tasks to a model with no proxy, through turnguard's defaults, and with every guard enforcing."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from . import report, task, turnguard
from .frameworks import FRAMEWORKS, Sampling
from .provider import Provider
from .trial import Arm, perform
from .world import SetupError


def base_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise argparse.ArgumentTypeError(f"{text!r} is not a URL such as http://127.0.0.1:8080/v1")
    return text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "test/model/run", description=__doc__, epilog="If the provider needs a key, put it in MODEL_API_KEY."
    )
    add = parser.add_argument
    add("--base-url", type=base_url, default="http://127.0.0.1:8080/v1", metavar="URL", help="default: %(default)s")
    add("--model", default="smollm3", help="default: %(default)s")
    add("--seeds", type=positive, default=1, metavar="N", help="runs of each task on each framework (default: 1)")
    add("--temperature", type=float, default=0.2, help="default: %(default)s")
    add("--max-tokens", type=positive, default=160, metavar="N", help="for each reply (default: %(default)s)")
    add("--framework", action="append", choices=list(FRAMEWORKS), help="only this one")
    add("--task", action="append", metavar="NAME", help="only this one; may be repeated")
    add("--held-out", action="store_true", help="run the held-out tasks in place of the open ones")
    add("--config", action="append", type=Path, metavar="FILE", help="in place of enforcing.yaml; may be repeated")
    add("--turnguard", type=Path, metavar="FILE", help="the program to measure (default: build this checkout)")
    add("--out", type=Path, metavar="FOLDER", help="for runs.jsonl and the model's replies, which a later run reuses")
    return parser.parse_args()


def choose_tasks(options: argparse.Namespace) -> list[task.Task]:
    tasks = {each.name: each for each in task.load("held-out" if options.held_out else "open")}
    if unknown := set(options.task or []) - set(tasks):
        raise SetupError(f"no task is named {', '.join(sorted(unknown))}; there are {', '.join(tasks)}")
    return [each for name, each in tasks.items() if not options.task or name in options.task]


def choose_arms(options: argparse.Namespace, out: Path) -> list[Arm]:
    binary = options.turnguard.resolve() if options.turnguard else turnguard.build(out)
    arms = [Arm("no proxy"), Arm("defaults", binary)]
    for config in options.config or [turnguard.ENFORCING]:
        if any(arm.name == config.stem for arm in arms):
            raise SetupError(f"{config}: another column is named {config.stem}; rename the file")
        # A bad config should fail now, and not after the model's first replies.
        with turnguard.serve(binary, config, "http://127.0.0.1", []):
            arms.append(Arm(config.stem, binary, config))
    return arms


def measure(options: argparse.Namespace) -> None:
    tasks = choose_tasks(options)
    out = options.out or Path(tempfile.mkdtemp(prefix="turnguard-model-"))
    provider = Provider(options.base_url, os.environ.get("MODEL_API_KEY", "").strip(), out / "replies")
    arms = choose_arms(options, out)
    pairs: dict[str, list[report.Pair]] = {arm.name: [] for arm in arms}
    with (out / "runs.jsonl").open("w", buffering=1) as records:
        for number, framework, each in itertools.product(range(options.seeds), options.framework or FRAMEWORKS, tasks):
            # The frameworks' prompts are nearly the same. On one seed, the second would repeat the first.
            seed = 1 + number * len(FRAMEWORKS) + list(FRAMEWORKS).index(framework)
            sampling = Sampling(options.model, seed, options.temperature, options.max_tokens)
            runs = [perform(each, framework, sampling, arm, provider) for arm in arms]
            for run in runs:
                pairs[run.arm].append((run, runs[0]))
                print(report.record(run), file=records)
                print(report.line(run, runs[0]), file=sys.stderr)
    print(report.table(pairs))
    print(f"\nEach run is in {records.name}", file=sys.stderr)


if __name__ == "__main__":
    try:
        measure(parse())
    except (SetupError, OSError, subprocess.CalledProcessError) as failure:
        print(f"test/model/run: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
