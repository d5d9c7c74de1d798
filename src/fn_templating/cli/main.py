"""The entry point of `fn-templating`. With no subcommand it serves, since Crossplane starts it with no arguments."""

import atexit
import gc
import importlib
import sys

import click

from fn_templating.cli import terminal
from fn_templating.errors import Fault, did_you_mean

SUBCOMMANDS = {
    "init": "Start a project, with a Composition and its test.",
    "render": "Render a Composition for an XR, without Docker or a cluster.",
    "lint": "Find mistakes in Compositions and templates.",
    "test": "Run scenario files.",
    "plan": "Show what a change would do to every live XR.",
    "build": "Put template files into Compositions, for a cluster.",
    "convert": "Rewrite Go templates and patch-and-transform as Jinja.",
}


def _command(name: str) -> click.Command:
    command: click.Command = importlib.import_module(f"fn_templating.cli.{name}").command
    return command


def _collect_garbage_seldom() -> None:
    """Most of what a command loads lives until it exits, so searching that for cycles is time lost."""
    gc.set_threshold(100_000, 10, 50)
    # Python searches everything once more on its way out, except what is frozen.
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    name = "fn-templating"
    if arguments and arguments[0] in SUBCOMMANDS:
        _collect_garbage_seldom()
        command, name, arguments = _command(arguments[0]), f"{name} {arguments[0]}", arguments[1:]
    elif arguments and arguments[0].isalpha():
        hint = did_you_mean(arguments[0], SUBCOMMANDS) or f"they are {', '.join(SUBCOMMANDS)}; see --help"
        terminal.show_fault(Fault(f"there is no command '{arguments[0]}'", hint=hint))
        sys.exit(2)
    else:
        from fn_templating.server import tuning

        tuning.before_loading()
        command = _command("serve")
        command.epilog = "\b\nCommands:\n" + "\n".join(
            f"  {word:<9}{text}" for word, text in SUBCOMMANDS.items()
        )
    try:
        command.main(arguments, name, help_option_names=["-h", "--help"])
    except Fault as fault:
        terminal.show_fault(fault)
        sys.exit(1)
