"""Each command gives what the library gives."""

import io
import json
import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.preprocessing import StandardScaler

import skstruct
from skstruct import AdaptorGrammarSegmenter, Grammar, InfiniteHMM, MallowsTopicSegmenter, __main__
from skstruct._cli import jobs
from tests.cases import CASES
from tests.cli.helpers import handed, refusal, run, write
from tests.report.helpers import data_of, text_of

DOCUMENTS = pd.Series(CASES["mallows"].texts[:6], [f"{number}.txt" for number in range(6)])
LINES = ["thedog", "thecat", "adog", "acat"]
WORDS = ["walks", "walked", "talks", "talked"]
GRAMMAR = "Sentence -> Word+\n@Word -> Char+\nChar -> ."
FAULTY = {"normal.csv": {}, "faulty.csv": {"sep": ";", "decimal": ","}}
QUICK = {"n_iter": 2, "random_state": 0}
WORDS_COMMAND = "words text.txt --grammar grammar.txt --n-iter 2"


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    for name, text in DOCUMENTS.items():
        write(f"reports/{name}", text)
    write("text.txt", "\n".join(LINES))
    write("grammar.txt", GRAMMAR)
    recording().to_csv("sensors.csv")


def recording():
    noise = np.random.default_rng(0).normal(size=60)
    hours = pd.date_range("2026-01-01", periods=60, freq="h", name="time")
    return pd.DataFrame({"heat": (np.repeat([0, 20], 30) + noise).round(2)}, hours)


def assert_prints(result, frame):
    printed, expected = (
        pd.read_csv(io.StringIO(t)) for t in (result.stdout, frame.to_csv(index=False))
    )
    pd.testing.assert_frame_equal(printed, expected, atol=1e-6)


def spaced(structures):
    return "".join(" ".join(segments) + "\n" for segments in structures)


def test_sections():
    model = MallowsTopicSegmenter(3, **QUICK).fit(DOCUMENTS)
    result = run("sections reports --sections 3 --n-iter 2 --save model.skops")
    assert_prints(result, model.to_frame(DOCUMENTS))
    assert "Documents: 6." in result.stderr
    assert "sweep" not in result.stderr
    assert run("apply model.skops reports").stdout == result.stdout
    records = "\n".join(json.dumps({"id": name, "text": text}) for name, text in DOCUMENTS.items())
    assert run("apply model.skops -", records).stdout == result.stdout


def test_sections_in_columns_and_in_parts():
    model = MallowsTopicSegmenter(3, output="columns", **QUICK).fit(DOCUMENTS)
    result = run("sections reports --sections 3 --n-iter 2 --wide --save model.skops")
    table = pd.DataFrame(model.transform(DOCUMENTS), DOCUMENTS.index, model.get_feature_names_out())
    assert_prints(result, table.rename_axis("sample").reset_index())
    assert run("apply model.skops reports --wide").stdout == result.stdout
    parts = model.set_params(max_words=12).to_frame(DOCUMENTS)
    assert_prints(run("apply model.skops reports --max-words 12"), parts)
    assert_prints(run("sections reports --sections 3 --n-iter 2 --max-words 12"), parts)


def test_one_document():
    book = pd.Series({"book.txt": "\n\n".join(DOCUMENTS)})
    write("book.txt", book.iloc[0])
    assert_prints(
        run("sections book.txt"), MallowsTopicSegmenter(random_state=0).fit(book).to_frame(book)
    )


def test_headings_name_the_sections():
    units = DOCUMENTS.iloc[0].split("\n\n")
    write("reports/known/a.md", "\n\n".join(["# Start", *units[:2], "# End", *units[2:]]))
    result = run("sections reports --known reports/known --sections 2 --n-iter 2")
    frame = pd.read_csv(io.StringIO(result.stdout))
    assert set(frame["name"]) == {"Start", "End"}
    assert set(frame["sample"]) == set(DOCUMENTS.index)


@pytest.mark.compiled
def test_regimes():
    table = recording()
    model = InfiniteHMM(layout="series", **QUICK).fit(table)
    result = run("regimes sensors.csv --n-iter 2 --save model.skops -q")
    assert_prints(result, model.to_frame(table))
    assert not result.stderr
    table.assign(note="fine").to_parquet("new.parquet")
    assert run("apply model.skops new.parquet").stdout == result.stdout
    assert model.choice_ in run("regimes sensors.csv --n-iter 2").stderr
    named = model.set_params(emission="pattern", window=10).fit(table).to_frame(table)
    assert_prints(run("regimes sensors.csv --emission pattern --window 10 --n-iter 2"), named)
    assert "one file at a time" in run("apply model.skops reports", code=2).stderr


@pytest.mark.compiled
def test_regimes_of_subjects_with_labels():
    table = recording().assign(truck=["a", "b"] * 30, door=np.repeat(["open", "shut"], 30))
    table = table[["truck", "heat", "door"]]
    table.to_csv("fleet.csv")
    model = InfiniteHMM(layout="series", group_by="truck", **QUICK).fit(table)
    result = run("regimes fleet.csv --group truck --emission auto --n-iter 2 --save model.skops")
    assert_prints(result, model.to_frame(table))
    assert run("apply model.skops fleet.csv").stdout == result.stdout


def test_apply_reads_a_file_as_the_fit_did():
    table = recording().assign(secs=np.arange(60.0) ** 1.1, spare=1)[["secs", "heat", "spare"]]
    write("fit.csv", ("°C\n" + table[::-1].to_csv(index=False)).encode("cp1252"))
    options = "--time secs --order time --ignore spare --encoding cp1252"
    result = run(f"regimes fit.csv {options} --emission gaussian --n-iter 2 --save model.skops")
    assert run("apply model.skops fit.csv").stdout == result.stdout
    write("new.csv", table.rename(columns=str.upper).assign(more="x").to_csv(index=False, sep=";"))
    assert run("apply model.skops new.csv").stdout == result.stdout
    assert "The model reads 'heat'" in refusal("apply model.skops -", "secs,cold\n1,2\n")
    trusted = skops.io.get_untrusted_types(file="model.skops")
    assert isinstance(skops.io.load("model.skops", trusted), InfiniteHMM)


def test_the_fit_settles_the_dates_of_a_later_file():
    table = recording()
    write("fit.csv", table.shift(20, "D").to_csv(date_format="%d/%m/%Y %H:%M", sep=";"))
    result = run("regimes fit.csv --emission gaussian --n-iter 2 --save model.skops")
    assert "Read with: semicolons between columns; dates as %d/%m/%Y." in result.stderr
    write("new.csv", table.shift(1, "D").to_csv(date_format="%d/%m/%Y %H:%M"))
    assert ",2026-01-02" in run("apply model.skops new.csv").stdout


def test_a_model_stored_without_the_command():
    model = InfiniteHMM(layout="series", emission="gaussian", **QUICK).fit(recording())
    skops.io.dump(model, "model.skops")
    recording().assign(note="fine").to_csv("new.csv")
    assert_prints(run("apply model.skops new.csv"), model.to_frame(recording()))


def test_repeated_and_absent_ids_name_different_documents():
    ids = ["a", "a", None, "a (2)", "a", 3]
    records = [{"id": name, "text": text} for name, text in zip(ids, DOCUMENTS)]
    result = run("sections - --sections 2 --n-iter 2", json.dumps(records))
    names = pd.read_csv(io.StringIO(result.stdout))["sample"].unique()
    assert list(names) == ["a", "a (3)", "3", "a (2)", "a (4)", "3 (2)"]


def test_a_stored_model_watches_and_forecasts():
    table = pd.concat([recording()] * 2, ignore_index=True).assign(truck=np.repeat([7, 9], 60))
    table.to_csv("fleet.csv", index=False)
    run("regimes fleet.csv --group truck --emission gaussian --n-iter 2 --save model.skops")
    table.loc[70, "heat"] = 500
    table.to_csv("fleet.csv", index=False)
    result = run("anomalies fleet.csv --model model.skops --rate 0.02")
    assert result.stdout.splitlines()[1].startswith("9,70,")
    assert "  row 70  heat" in result.stderr
    result = run("forecast fleet.csv --model model.skops --steps 1")
    assert [line.split(",")[:2] for line in result.stdout.splitlines()] == [
        ["truck", "step"],
        ["7", "60"],
        ["9", "120"],
    ]
    assert "for a model of documents" in run("apply model.skops fleet.csv --wide", code=2).stderr


def faulty():
    table = pd.concat([recording()] * 5).set_axis(pd.date_range("2026", periods=300, freq="h"))
    table["heat"] += np.random.default_rng(1).normal(size=300).round(2)
    table.rename_axis("time").round(2).to_csv("normal.csv")
    table.iloc[100] = 90.0
    table.rename_axis("time").round(2).to_csv("faulty.csv", sep=";", decimal=",")
    return [pd.read_csv(name, index_col=0, parse_dates=True, **how) for name, how in FAULTY.items()]


@pytest.mark.compiled
def test_anomalies():
    normal, table = faulty()
    model = InfiniteHMM(layout="series", **QUICK)
    result = run("anomalies faulty.csv --n-iter 2 --rate 0.01")
    assert_prints(result, model.fit(table).anomalies(table, 0.01))
    result = run("anomalies faulty.csv --n-iter 2 --normal normal.csv --save model.skops")
    assert_prints(result, model.fit(normal).anomalies(table))
    assert "  2026-01-05 04:00:00  heat" in result.stderr
    assert run("anomalies faulty.csv --model model.skops --report a.html").stdout == result.stdout
    assert (
        "its own --group"
        in run("anomalies faulty.csv --model model.skops --ignore a", code=2).stderr
    )
    assert "either" in run("anomalies faulty.csv --model model.skops --normal -", code=2).stderr
    write("wrong.csv", (table * 9 + 500).to_csv())
    assert ",-1,unknown,0,300," in run("apply model.skops wrong.csv").stdout


@pytest.mark.compiled
def test_forecast():
    table = recording()
    model = InfiniteHMM(layout="series", **QUICK).fit(table)
    result = run("forecast sensors.csv --steps 3 --n-iter 2 --save model.skops")
    assert_prints(result, model.forecast(table, 3, random_state=0).reset_index())
    assert "from 2026-01-03 12:00:00 to" in result.stderr
    again = run("forecast sensors.csv --steps 3 --model model.skops --report ahead.html")
    assert again.stdout == result.stdout
    run(f"{WORDS_COMMAND} --save words.skops")
    assert "not of a recording" in refusal("forecast sensors.csv --model words.skops")


@pytest.mark.parametrize(
    "command", ["regimes", "anomalies", "forecast", "apply", "words", "morphemes"]
)
def test_each_command_has_an_example(command):
    assert len(handed(f"{command} --example").X) > 500


def test_codes_stay_whole_numbers():
    table = pd.DataFrame({"code": [200, 404, 200, 500] * 5})
    table.to_csv("log.csv", index=False)
    model = InfiniteHMM(layout="series", emission="categorical", **QUICK).fit(table)
    assert_prints(run("regimes log.csv --emission categorical --n-iter 2"), model.to_frame(table))


def test_words_keep_their_lines():
    model = AdaptorGrammarSegmenter(n_iter=2, random_state=3).fit(LINES)
    result = run("words - --n-iter 2 --seed 3", "\n".join([*LINES[:2], "", *LINES[2:]]))
    assert result.stdout == spaced([*model.labels_[:2], [], *model.labels_[2:]])


def test_words_by_a_grammar_with_known_lines():
    write("known.txt", "th edog\n\nthe cow\n")
    known = [["th", "edog"], None, None, None, ["the", "cow"]]
    model = AdaptorGrammarSegmenter(Grammar.from_string(GRAMMAR), **QUICK)
    model.fit([*LINES, "thecow"], known=known)
    result = run(f"{WORDS_COMMAND} --known known.txt --save model.skops")
    assert result.stdout == spaced(model.labels_[:4])
    assert result.stdout.startswith("th edog\n")
    assert run("apply model.skops -", "acow").stdout == spaced(model.predict(["acow"]))


def test_a_grammar_with_another_name_for_a_word():
    expected = run(WORDS_COMMAND).stdout
    write("grammar.txt", GRAMMAR.replace("Word", "Piece"))
    assert "--unit" in run(WORDS_COMMAND, code=1).stderr
    assert run(f"{WORDS_COMMAND} --unit Piece").stdout == expected


def test_morphemes():
    write("list.txt", "".join(f"{count} {word}\n" for count, word in enumerate(WORDS, 1)))
    model = AdaptorGrammarSegmenter("morphemes", **QUICK).fit(WORDS, sample_weight=[1, 2, 3, 4])
    result = run("morphemes list.txt --counts --n-iter 2 --save model.skops")
    assert result.stdout == spaced(model.labels_)
    assert run("apply model.skops - --counts", "7 talk").stdout == spaced(model.predict(["talk"]))


def test_the_report_shows_the_result_and_the_warnings():
    write("text.txt", "thedog\n\nacat")
    result = run(f"{WORDS_COMMAND} --report words.html")
    data = data_of(Path("words.html").read_text(encoding="utf-8"))
    assert (data["names"], sum(data["texts"], [])) == (["1", "3"], result.stdout.split())
    write("reports/empty.txt", "")
    result = run("sections reports --sections 2 --n-iter 2 --report sections.html")
    page = Path("sections.html").read_text(encoding="utf-8")
    texts = ["\n\n".join(passages) for passages in data_of(page)["texts"]]
    assert texts == list(pd.read_csv(io.StringIO(result.stdout))["text"])
    assert "Left out as empty: empty.txt" in text_of(page)


@pytest.mark.compiled
def test_the_example_finds_the_headings_that_were_taken_out():
    result, corpus = run("sections --example"), skstruct.datasets.load_docstrings()
    truth = dict(zip(corpus.names, corpus.target))
    is_right = [
        corpus.target_names[heading] == row.name
        for row in pd.read_csv(io.StringIO(result.stdout)).itertuples()
        for heading in truth[row.sample][row.start : row.stop]
    ]
    assert len(is_right) > 3000
    assert sum(is_right) > 0.85 * len(is_right)
    assert "probability  text\n  Summary" in result.stderr


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("sections", 2, "either the data"),
        ("sections nowhere", 2, "does not exist"),
        ("sections reports --sections 0", 2, "neither a whole number"),
        ("sections sensors.csv", 1, "no column of texts"),
        ("regimes sensors.csv --encoding utf-9", 2, "is no encoding"),
        ("regimes sensors.csv --sep ab", 2, "is no separator"),
        ("regimes sensors.csv --drop-lines top", 2, "no list of lines"),
        ("regimes sensors.csv --time when", 1, "Its columns are 'time', 'heat'"),
        ("regimes sensors.csv --group time", 1, "leave --group out"),
        ("words - --known -", 2, "Only one file"),
        ("words text.txt --grammar sensors.csv", 1, "sensors.csv: "),
        ("apply sensors.csv sensors.csv", 1, "cannot be opened as a model"),
    ],
)
def test_a_mistake_is_named(line, code, message):
    assert message in run(line, code=code).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CASES["ihmm"].model(analyzer=json.loads), "holds json.loads"),
        (StandardScaler(), "no fitted model of skstruct"),
        (None, "Use it from Python"),
    ],
)
def test_apply_opens_only_our_models(content, message):
    skops.io.dump(content or CASES["ihmm"].fit(), "model.skops")
    assert message in run("apply model.skops text.txt", code=1).stderr


def test_quiet_holds_back_the_line_on_compiling(monkeypatch, caplog):
    monkeypatch.setattr(jobs, "run", lambda *_: logging.getLogger("skstruct").warning("compiling"))
    run("regimes sensors.csv")
    run("regimes sensors.csv -q")
    assert caplog.messages == ["compiling"]
    assert not logging.getLogger("skstruct").disabled


def test_the_advice_of_the_library_is_spelt_as_options(monkeypatch):
    def advise(job):
        raise ValueError(
            'window.csv has a unit. Lower window, try emission="trend" or n_iter=400.\x1b'
        )

    monkeypatch.setitem(jobs.JOBS, "regimes", advise)
    message = run("regimes sensors.csv", code=1).stderr
    assert (
        r"window.csv has a unit. Lower --window, try --emission trend or --n-iter 400.\x1b"
        in message
    )


def test_an_early_ctrl_c_gives_no_traceback():
    program = """
import runpy, signal, sys
class Interrupting:
    def find_spec(self, name, *_):
        if name == "click":
            signal.raise_signal(signal.SIGINT)
sys.meta_path.insert(0, Interrupting())
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("skstruct", run_name="__main__")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "\nInterrupted.\n")


def test_help_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "skstruct", "regimes", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Examples:" in result.stdout
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


def test_the_entry_point(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["skstruct", "--version"])
    with pytest.raises(SystemExit, match="0"):
        __main__.main()
    assert capsys.readouterr().out == f"skstruct {skstruct.__version__}\n"
    monkeypatch.setitem(sys.modules, "click", None)
    with pytest.raises(SystemExit, match='extra "cli"'):
        __main__.main()


def test_the_lazy_package_lists_its_names():
    assert {*skstruct.__all__, "metrics"} <= set(dir(skstruct))
    assert skstruct.__getattr__("metrics") is sys.modules["skstruct.metrics"]
    assert not hasattr(skstruct, "nothing")
