"""Record function-go-templating's answer to every case in tests/templates/go/functions/recorded.

A case is a line: a pipeline or a whole template, then ` ==> `, then Go's text as JSON or the word `error`.
To add one, write the pipeline alone and run this.
"""

import argparse
import json
from pathlib import Path

from tools import go_peer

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


def record(path: Path, peer: go_peer.Peer) -> None:
    lines = lines_of(path)
    for at, line in enumerate(lines):
        if is_case(line):
            answer = peer(template_of(line), DATA)
            result = json.dumps(answer["text"], ensure_ascii=False) if "text" in answer else ERROR
            lines[at] = line.partition(ARROW)[0] + ARROW + result
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    go_peer.add_program_argument(parser)
    with go_peer.started(parser.parse_args().program) as peer:
        for path in sorted(FOLDER.glob("*.txt")):
            record(path, peer)


if __name__ == "__main__":
    main()
