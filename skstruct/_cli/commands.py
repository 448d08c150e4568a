"""The commands and their help. Nothing slow is imported until one runs."""

from typing import Any

import click

from skstruct import __version__
from skstruct._cli import options
from skstruct._cli.messages import library_log, told_failures, told_warnings

EMISSIONS = (
    "auto dynamics pattern level trend "
    "gaussian student autoregressive poisson negative_binomial categorical"
).split()


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


class _Command(click.Command):
    """Keeps the words as typed, whose order shows a slip of the shell."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)


def _run(given: dict[str, Any]) -> None:
    context = click.get_current_context()
    if "source" in given:
        given["sources"] = tuple(filter(None, [given.pop("source")]))
    if bool(given["sources"]) == given["example"]:
        raise click.UsageError("Give either the data, such as a file, or --example.")
    with told_failures(), library_log(given["quiet"]), told_warnings() as warnings:
        from skstruct._cli import jobs

        jobs.run(str(context.command.name), given, context.meta["words"], warnings)


@click.group(
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=_examples(
        "skstruct sections reports/ -o sections.csv --report sections.html",
        "skstruct regimes sensors.csv --save machine.skops",
        "skstruct anomalies today.csv --model machine.skops",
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


skstruct.command_class = _Command


@skstruct.command(
    epilog=_examples(
        "skstruct sections reports/ -o sections.csv --report sections.html",
        "skstruct sections reports/ --known corrected.xlsx --wide -o by_section.xlsx",
        "skstruct sections book.pdf --max-words 300 -o chunks.jsonl",
        "skstruct sections --example -o sections.csv --report sections.html",
    )
)
@click.argument("sources", metavar="DOCUMENTS...", nargs=-1, type=options.SOURCE)
@options.example("scikit-learn's help, with the headings of five texts as --known")
@options.auto_option("--sections", "n_components", help="How many kinds of section there are.")
@click.option(
    "--known",
    type=options.SOURCE,
    help="A corrected copy of the result, or documents whose headings name their sections.",
)
@click.option(
    "--split",
    type=click.Choice(["auto", "paragraph", "line", "sentence"]),
    default="auto",
    help="The units of which sections are made.",
)
@click.option("--embedder", metavar="MODEL", help="A Hugging Face model's name or folder.")
@options.sections_table
@options.results
@options.fitting
@options.field
@options.layout
def sections(**given: Any) -> None:
    """Find the sections that documents share, or those of one document.

    DOCUMENTS is a folder or files of plain text, PDF, Word or HTML; or JSON or a table with a
    column of texts. The result has a row per section.
    """
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct regimes sensors.csv -o regimes.csv --report regimes.html",
        "skstruct regimes fleet.xlsx --group truck --ignore driver",
        "skstruct regimes sensors.csv --known corrected.csv --save machine.skops",
    )
)
@click.argument("source", metavar="TABLE", type=options.SOURCE_FILE, required=False)
@options.example("four weeks of a simulated pump")
@click.option("--known", type=options.SOURCE_FILE, help="A corrected copy of the result.")
@click.option(
    "--emission",
    type=click.Choice(EMISSIONS),
    default="auto",
    metavar="KIND",
    help=f"What a regime is, which is otherwise chosen: {', '.join(EMISSIONS[1:5])}. For states "
    f"of single steps: {', '.join(EMISSIONS[5:])}.",
)
@options.auto_option("--window", help="About the shortest regime to look for, in rows.")
@click.option(
    "--min-duration", type=click.IntRange(1), metavar="N", help="No run has fewer rows than this."
)
@options.results
@options.fitting
@options.columns
@options.table
@options.layout
def regimes(**given: Any) -> None:
    """Find the regimes of a recording, and when they change.

    TABLE is delimited text, a spreadsheet or Parquet, with a row per step. The result has a row
    per run of one regime.
    """
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct anomalies sensors.csv --report anomalies.html",
        "skstruct anomalies today.csv --normal last_month.csv",
        "skstruct anomalies today.csv --model machine.skops --rate 0.0001",
    )
)
@click.argument("source", metavar="TABLE", type=options.SOURCE_FILE, required=False)
@options.example("four weeks of a simulated pump")
@click.option("--normal", type=options.SOURCE_FILE, help="A table of what is normal.")
@options.stored_model
@click.option(
    "--rate",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.001,
    show_default=True,
    metavar="SHARE",
    help="The share of normal rows that may be flagged.",
)
@options.results
@options.fitting
@options.columns
@options.table
@options.layout
def anomalies(**given: Any) -> None:
    """Find the unusual moments of a recording.

    They are unusual beside --normal, beside --model, or else beside the rest of TABLE. The result
    has a row per event, the most surprising first.
    """
    if given["normal"] and given["model"]:
        raise click.UsageError("Give either --normal or --model.")
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct forecast demand.csv --steps 48 -o forecast.csv --report forecast.html",
        "skstruct forecast today.csv --steps 12 --model machine.skops",
    )
)
@click.argument("source", metavar="TABLE", type=options.SOURCE_FILE, required=False)
@options.example("four weeks of a simulated pump")
@click.option(
    "--steps",
    type=click.IntRange(1, 100_000),
    default=24,
    show_default=True,
    metavar="N",
    help="How many rows ahead.",
)
@options.stored_model
@options.results
@options.fitting
@options.columns
@options.table
@options.layout
def forecast(**given: Any) -> None:
    """Forecast the rows that follow a recording.

    The result has a row per step ahead, with each channel's mean and the two quantiles between
    which nine in ten readings should fall.
    """
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct words unspaced.txt -o spaced.txt",
        "skstruct words unspaced.txt --known segmented.txt --save words.skops",
        "cat phonemes.txt | skstruct words - --grammar syllables.txt",
    )
)
@click.argument("source", metavar="TEXT", type=options.SOURCE_FILE, required=False)
@options.example("scikit-learn's and SciPy's help with its spaces taken out")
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
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct morphemes wordlist.txt -o morphemes.txt",
        "skstruct morphemes frequencies.csv --known segmented.txt",
    )
)
@click.argument("source", metavar="WORDLIST", type=options.SOURCE_FILE, required=False)
@options.example("the words of scikit-learn's and SciPy's help")
@options.counts
@click.option("--known", type=options.SOURCE_FILE, help="Words with spaces between their parts.")
@options.results
@options.fitting
@options.layout
def morphemes(**given: Any) -> None:
    """Split words into prefixes, stems and suffixes.

    WORDLIST has a word on each line, which is written back with spaces between its parts.
    """
    _run(given)


@skstruct.command(
    epilog=_examples(
        "skstruct apply reports.skops new_reports/ -o sections.csv",
        "skstruct apply machine.skops today.csv --report today.html",
        "echo thedogbarks | skstruct apply words.skops -",
    )
)
@click.argument("model", metavar="MODEL", type=options.MODEL, required=False)
@click.argument("sources", metavar="NEW...", nargs=-1, type=options.SOURCE)
@options.example("the example of MODEL's command or, with no MODEL, a pump's last week")
@options.sections_table
@options.results
@options.field
@options.counts
@options.table
@options.layout
def apply(**given: Any) -> None:
    """Use a model that --save kept on new data.

    NEW is read, and the result is written, as by the command that made MODEL.
    """
    _run(given)
