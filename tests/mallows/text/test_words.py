from skstruct._mallows._text.words import fit_counts


def vocabulary(documents):
    return set(fit_counts(None, documents)[0].vocabulary_)


def test_stop_words_go_unless_they_are_most_of_the_corpus():
    assert vocabulary([["the cat sat", "on a mat"]]) == {"cat", "sat", "mat"}
    assert vocabulary([["a i a", "i x"], ["one two"]]) == {"a", "i", "x", "one", "two"}


def test_rare_words_go_unless_they_are_most_of_the_corpus():
    assert vocabulary([["cat dog", f"cat w{n}"] for n in range(40)]) == {"cat", "dog"}
    assert len(vocabulary([[f"v{n}", f"cat w{n}"] for n in range(40)])) == 81


def test_prose_loses_its_function_words_in_any_language_but_not_its_keywords():
    documents = [
        [f"der der {'klima' if unit < 40 else 'stadt'} w{n}x{unit}" for unit in range(120)]
        for n in range(9)
    ]
    vectorizer, _ = fit_counts(None, documents)
    assert vectorizer.binary
    assert {"der", "klima", "stadt"} & set(vectorizer.vocabulary_) == {"klima", "stadt"}


def test_words_keep_their_combining_marks_in_one_spelling():
    words = vocabulary([["हिन्दी भाषा", "cafe\u0301 caf\u00e9 水火"]])
    assert words == {"हिन्दी", "भाषा", "caf\u00e9", "水", "火"}
