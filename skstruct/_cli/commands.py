"""The commands and their help. Nothing slow is imported until one runs."""

from pathlib import Path
from typing import Any

import click

from skstruct import __version__
from skstruct._cli import options
from skstruct._cli.messages import library_log, told_failures, told_warnings

EMISSIONS = (
    "pattern level trend auto gaussian student autoregressive poisson negative_binomial categorical"
).split()


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _run(job: str, given: dict[str, Any]) -> None:
    with told_failures(), library_log(given["quiet"]), told_warnings() as warnings:
        from skstruct._cli import jobs

        jobs.run(getattr(jobs, job), given, warnings)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples(
        "skstruct sections reports/ -o sections.csv --report sections.html",
        "skstruct regimes sensors.csv --save machine.skops",
        "skstruct apply machine.skops today.csv",
    )
    + "\n\nExit codes: 0 done, 1 a file cannot be used, 2 a wrong command, 130 interrupted.",
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def skstruct() -> None:
    """Find hidden structure in documents, recordings and text, with no labels.

    The result goes to standard output, and progress to standard error. A file named - is standard
    input.
    """


@skstruct.command(
    epilog=_examples(
        "skstruct sections reports/ -o sections.csv --report sections.html",
        "skstruct sections reports/ --known labelled/",
        "skstruct sections --example -o sections.csv --report sections.html",
        "skstruct sections abstracts.jsonl --field abstract --sections 5",
    )
)
@click.argument("sources", metavar="DOCUMENTS...", nargs=-1, type=options.SOURCE)
@click.option(
    "--example", is_flag=True, help="In place of DOCUMENTS, read scikit-learn's and SciPy's help."
)
@options.auto_option("--sections", "n_components", help="How many kinds of section there are.")
@click.option(
    "--known", type=options.SOURCE, help="Documents whose Markdown headings name their sections."
)
@click.option(
    "--split",
    type=click.Choice(["auto", "paragraph", "line", "sentence"]),
    default="auto",
    help="The units of which sections are made.",
)
@click.option("--embedder", metavar="MODEL", help="A Hugging Face model's name or folder.")
@options.results
@options.fitting
@options.field
@options.encoding
def sections(**given: Any) -> None:
    """Find the sections that documents of one kind share.

    DOCUMENTS is a folder of .txt or .md files, such files, or JSON lines. The result is CSV with a
    row per section.
    """
    if bool(given["sources"]) == given["example"]:
        raise click.UsageError("Give either DOCUMENTS, such as a folder, or --example.")
    _run("sections", given)


@skstruct.command(
    epilog=_examples(
        "skstruct regimes sensors.csv -o regimes.csv --report regimes.html",
        "skstruct regimes fleet.parquet --time time --group truck --emission level",
        "skstruct regimes export.csv --sep ';' --decimal , --encoding cp1252",
    )
)
@click.argument("source", metavar="TABLE", type=options.SOURCE_FILE)
@click.option("--group", metavar="COLUMN", help="The column that names each row's subject.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="COLUMN",
    help="A column of readings to use. May be repeated. By default all are used.",
)
@click.option(
    "--emission",
    type=click.Choice(EMISSIONS),
    default="pattern",
    metavar="KIND",
    help="What a regime is: a pattern (the default), a level or a trend. For states of single "
    f"steps: {', '.join(EMISSIONS[3:])}.",
)
@options.auto_option("--window", help="About the shortest regime to look for, in rows.")
@click.option(
    "--min-duration", type=click.IntRange(1), metavar="N", help="No run has fewer rows than this."
)
@options.results
@options.fitting
@options.table
@options.sep
@options.drop_lines
@options.encoding
def regimes(**given: Any) -> None:
    """Find the regimes of a recording, and when they change.

    TABLE is a CSV, TSV or Parquet file with a row per step. The result is CSV with a row per run
    of one regime.
    """
    _run("regimes", given)


@skstruct.command(
    epilog=_examples(
        "skstruct words unspaced.txt -o spaced.txt",
        "skstruct words unspaced.txt --known segmented.txt --save words.skops",
        "cat phonemes.txt | skstruct words - --grammar syllables.txt",
    )
)
@click.argument("source", metavar="TEXT", type=options.SOURCE_FILE)
@click.option("--grammar", type=options.SOURCE_FILE, help="A grammar of your own.")
@click.option("--unit", default="auto", metavar="NAME", help="The grammar's name for a word.")
@click.option("--known", type=options.SOURCE_FILE, help="Lines with spaces between their words.")
@options.results
@options.fitting
@options.drop_lines
@options.encoding
def words(**given: Any) -> None:
    """Find the words of text that has no spaces.

    Each line of TEXT is written back with spaces between its words.
    """
    _run("words", given)


@skstruct.command(
    epilog=_examples(
        "skstruct morphemes wordlist.txt -o morphemes.txt",
        "skstruct morphemes frequencies.csv --counts --sep , --drop-lines 1",
        "skstruct morphemes wordlist.txt --known segmented.txt",
    )
)
@click.argument("source", metavar="WORDLIST", type=options.SOURCE_FILE)
@options.counts
@click.option("--known", type=options.SOURCE_FILE, help="Words with spaces between their parts.")
@options.results
@options.fitting
@options.sep
@options.drop_lines
@options.encoding
def morphemes(**given: Any) -> None:
    """Split words into prefixes, stems and suffixes.

    WORDLIST has a word on each line, which is written back with spaces between its parts.
    """
    _run("morphemes", given)


@skstruct.command(
    epilog=_examples(
        "skstruct apply reports.skops new_reports/ -o sections.csv",
        "skstruct apply machine.skops today.csv --report today.html",
        "echo thedogbarks | skstruct apply words.skops -",
    )
)
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("sources", metavar="NEW...", nargs=-1, required=True, type=options.SOURCE)
@options.results
@options.field
@options.counts
@options.table
@options.sep
@options.drop_lines
@options.encoding
def apply(**given: Any) -> None:
    """Use a model that --save kept on new data.

    NEW is read, and the result is written, as by the command that made MODEL.
    """
    _run("apply", given)
