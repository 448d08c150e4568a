"""Runs a command: check its files, do its job, and only then write."""

from collections.abc import Callable
from pathlib import Path

import click
import pandas as pd

import skstruct
import skstruct.report
from skstruct._cli import documents, formats, lines, models, recordings, targets, writing
from skstruct._cli.job import Job, Options, Result
from skstruct._cli.messages import tell
from skstruct._core.extras import require
from skstruct._input.files.text import STANDARD_INPUT, name_of


def run(command: str, given: Options, words: list[str], warnings: list[str]) -> None:
    """Do the job of a command, which was typed as `words`."""
    if given["output"] == STANDARD_INPUT:
        given["output"] = None
    output, report, save = given["output"], given["report"], given.get("save")
    targets.check_targets(given, words)
    formats.check_format(output)
    if report:
        require("report", "jinja2", "bokeh")

    job = Job(given, *models.load(given["model"])) if given.get("model") else Job(given)
    model, X, found, summary, for_report = JOBS[command](job)
    is_table = isinstance(found, pd.DataFrame)
    files = {output: (formats.of_table if is_table else formats.of_lines)(found, output)}
    if report:
        notes = [*(f"When the model was fitted: {note}" for note in job.memo.warnings), *warnings]
        page = skstruct.report.render(
            model, X, title=_title(job.sources), notes=notes, **for_report
        )
        files[report] = page.encode()
    if save:
        memo = job.memo if given.get("model") else job.memo._replace(warnings=warnings)
        files[save] = models.dumps(model.set_params(verbose=0), memo)
    writing.write_all(files)
    if not given["quiet"]:
        told = (line for line in summary.split("\n") if line not in warnings)
        tell(job.how_read() + "\n".join(told))


def apply(job: Job) -> Result:
    """Use a stored model, on data that are read as its own were."""
    if isinstance(job.model, skstruct.MallowsTopicSegmenter):
        return documents.apply(job)
    if job.given["wide"] or job.given["max_words"]:
        raise click.UsageError("--wide and --max-words are for a model of documents.")
    if job.sources[1:] or any(source.is_dir() for source in job.sources):
        raise click.UsageError(f"The model in {job.given['model']} reads one file at a time.")
    is_for_lines = isinstance(job.model, skstruct.AdaptorGrammarSegmenter)
    return lines.apply(job) if is_for_lines else recordings.apply(job)


JOBS: dict[str, Callable[[Job], Result]] = {
    "sections": documents.sections,
    "regimes": recordings.regimes,
    "anomalies": recordings.anomalies,
    "forecast": recordings.forecast,
    "words": lines.words,
    "morphemes": lines.morphemes,
    "apply": apply,
}


def _title(sources: list[Path]) -> str:
    """Name the data with no folder above them, since a report is passed on."""
    names = [
        name_of(Path(source.resolve().name) if source.exists() else source) for source in sources
    ]
    return f"{len(names):,} files" if len(names) > 3 else ", ".join(names) or "the example"
