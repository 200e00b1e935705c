"""The `armnn-py` command. Each subcommand lives in the module of its name, imported when it is used."""

from __future__ import annotations

import importlib
import warnings
from typing import Any

import click

from armnn_py import __version__
from armnn_py.errors import Error

_COMMANDS = ("demo", "run", "inspect", "bench", "compare", "evaluate", "validate", "graph", "serve")


class _OneLineError(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        from armnn_py.inspection import printable

        super().__init__(printable(" ".join(message.split("\n\t"))))
        self.exit_code = exit_code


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
            raise _OneLineError(str(error), 1) from None
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise _OneLineError(error.format_message(), error.exit_code) from None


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
    """Runs, inspects and measures TFLite models."""
