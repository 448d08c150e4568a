import io
import shlex
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from click.testing import CliRunner
from sklearn.utils import Bunch

from skstruct import AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter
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


class Handed(BaseException):
    """Stops a command where it hands its data to the estimator."""


def handed(line, stdin=None):
    """Run a command as far as `fit`. Return its arguments, and the warnings so far."""

    def stop(model, X, y=None, **arguments):
        if isinstance(model, MallowsTopicSegmenter) and model.n_iter == 1:  # it counts the units
            return fit(model, X)
        found.update(X=X, model=model, **arguments)
        raise Handed

    found, fit = Bunch(), MallowsTopicSegmenter.fit
    with pytest.MonkeyPatch.context() as patch, CliRunner().isolation(stdin) as streams:
        for estimator in (AdaptorGrammarSegmenter, InfiniteHMM, MallowsTopicSegmenter):
            patch.setattr(estimator, "fit", stop)
        with pytest.raises(Handed):
            skstruct.main(shlex.split(line), "skstruct", standalone_mode=False)
        found.stderr = streams[1].getvalue().decode()
    return found


def refusal(line, stdin=None):
    """Return the message with which a command refuses a file."""
    return run(line, stdin, code=1).stderr


def workbook(**sheets):
    """Return a workbook with these rows."""
    file = io.BytesIO()
    formats = {"in_memory": True, "default_date_format": "yyyy-mm-dd hh:mm"}
    with xlsxwriter.Workbook(file, formats) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()
