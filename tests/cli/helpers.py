import shlex
from pathlib import Path

from click.testing import CliRunner

from skstruct._cli.commands import skstruct


def run(line, stdin=None, code=0):
    """Run a command. A traceback, or another exit code, fails the test."""
    result = CliRunner().invoke(skstruct, shlex.split(line), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.stderr
    return result


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
