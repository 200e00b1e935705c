"""The `armnn-py` command. Each subcommand lives in the module of its name, imported when it is used."""

from __future__ import annotations

import importlib
import io
import sys
import warnings
from typing import Any, NoReturn

import click

from armnn_py import __version__
from armnn_py.errors import Error
from armnn_py.formatting import printable

_COMMANDS = ("demo", "run", "inspect", "bench", "compare", "evaluate", "validate", "graph", "serve")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                # Pillow warns of pictures that `read_picture` then refuses with its own message.
                warnings.filterwarnings("ignore", module="PIL")
                return super().invoke(ctx)
        except Error as error:
            _fail(str(error), 1)
        except (click.exceptions.NoArgsIsHelpError, BrokenPipeError):
            raise
        except OSError as error:  # Files give `FileError`, so this is a stream, as on a full disk.
            _fail(str(error), 1)
        except click.UsageError as error:
            _fail(error.format_message().replace("\n\t", " "), error.exit_code)


def _fail(message: str, status: int) -> NoReturn:
    """Ends with one line."""
    click.echo(f"Error: {printable(message)}", err=True)
    raise click.exceptions.Exit(status)


def _normalized(token: str) -> str:
    return token.lower().replace("_", "-")


@click.group(
    "armnn-py",
    cls=_Commands,
    context_settings={
        "token_normalize_func": _normalized,
        "help_option_names": ["-h", "--help"],
        "max_content_width": 110,
    },
)
@click.version_option(__version__, prog_name="armnn-py")
def main() -> None:
    """Run, inspect and measure TFLite models."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
