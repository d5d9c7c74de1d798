"""Record Go's answer to every case in tests/templates/go/functions/recorded.

A case is a line: a pipeline or a whole template, then ` ==> `, then Go's text as JSON or the word `error`.
To add one, write the pipeline alone and run this. ORACLE_COMMAND reads JSON lines of {"template", "data"},
and answers each with {"text"} or {"error"} from text/template, sprig and function-go-templating's functions.
"""

import argparse
import json
import os
import shlex
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "tests/templates/go/functions/recorded"
DATA = json.loads((FOLDER / "data.json").read_bytes())
ARROW = " ==> "
ERROR = "error"


def lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")


def is_case(line: str) -> bool:
    return bool(line) and not line.startswith("#")


def template_of(line: str) -> str:
    source = line.partition(ARROW)[0]
    return source if source.startswith("{{") else f"{{{{ {source} }}}}"


def record(path: Path, oracle: list[str]) -> None:
    lines = lines_of(path)
    cases = [index for index, line in enumerate(lines) if is_case(line)]
    questions = "".join(json.dumps({"template": template_of(lines[at]), "data": DATA}) + "\n" for at in cases)
    environment = os.environ | {"TZ": "UTC"}
    run = subprocess.run(oracle, input=questions.encode(), capture_output=True, check=True, env=environment)
    for at, answer in zip(cases, map(json.loads, run.stdout.splitlines()), strict=True):
        result = json.dumps(answer["text"], ensure_ascii=False) if "text" in answer else ERROR
        lines[at] = lines[at].partition(ARROW)[0] + ARROW + result
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle", metavar="ORACLE_COMMAND", type=shlex.split)
    oracle = parser.parse_args().oracle
    for path in sorted(FOLDER.glob("*.txt")):
        record(path, oracle)


if __name__ == "__main__":
    main()
