import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from audioeval.metrics.packaging import load_metric
from audioeval.metrics.rules.classification import class_tallies, count_classes
from audioeval.metrics.rules.errors import InputError

# Labels that hold one another, or pass for letters, numbers or answers.
NAMES = ["dog", "hot dog", "dogs", "dog_bark", "A", "B", "class 1", "class 10", "1", "one", "male", "female", "2.5"]
NAMES += ["Male speech, man speaking", "not dog", "hip-hop", "狗", "热狗"]
PAIRS = st.one_of(
    st.lists(st.tuples(labels, labels), min_size=1, max_size=12)
    for labels in (st.sampled_from(NAMES), st.integers(-1, 4))
)


def scores(result):
    return pytest.approx((result["precision"], result["recall"], result["f1"]))


def sklearn_scores(references, predictions, average, **settings):
    return precision_recall_fscore_support(references, predictions, average=average, zero_division=0, **settings)[:3]


@pytest.mark.parametrize("average", ["weighted", "macro"])
@given(pairs=PAIRS)
def test_plain_labels_agree_with_scikit_learn(average, pairs):
    references, predictions = zip(*pairs, strict=True)
    result = load_metric(f"{average}_f1").compute(predictions=predictions, references=references)
    assert scores(result) == sklearn_scores(references, predictions, average)
    classes = list(result["per_class"])
    assert set(classes) == {*references, *predictions}
    by_class = sklearn_scores(references, predictions, None, labels=classes)[2]
    assert [result["per_class"][label]["f1"] for label in classes] == pytest.approx(by_class)


def test_no_plain_label_is_read_as_another():
    module = load_metric("extract_accuracy")
    for reference in NAMES:
        others = [name for name in NAMES if name != reference]
        assert module.compute(predictions=others, references=[reference] * len(others))["accuracy"] == 0, reference


@given(pairs=st.lists(st.tuples(*[st.lists(st.sampled_from(NAMES[:5]), max_size=3)] * 2), max_size=8))
def test_lists_of_labels_agree_with_scikit_learn(pairs):
    references, predictions = zip(*pairs, (["dog"], ["cat"]), strict=True)
    binarize = MultiLabelBinarizer().fit(references + predictions).transform
    result = load_metric("macro_f1").compute(predictions=predictions, references=references)
    assert scores(result) == sklearn_scores(binarize(references), binarize(predictions), "macro")


@given(pairs=PAIRS)
def test_a_group_scores_as_its_items_would_alone(pairs):
    references, predictions = zip(*pairs, strict=True)
    keep = np.arange(len(pairs)) % 2 == 0
    group = {name: tally.only(keep).value() for name, tally in class_tallies(references, predictions).items()}
    assert group["accuracy"] == pytest.approx(accuracy_score(references[::2], predictions[::2]))
    for average in ("weighted", "macro"):
        assert group[f"{average}_f1"] == pytest.approx(sklearn_scores(references[::2], predictions[::2], average)[2])


def test_formulas_score_many_resamples_at_once():
    references, predictions = ["a", "a", "b"], ["a", None, "a"]
    weights = np.array([[1, 1, 1], [3, 0, 0], [0, 0, 0]])
    for tally, expected in (
        (class_tallies(references, predictions)["macro_f1"], [0.25, 1, np.nan]),
        (count_classes(references, predictions).f1("b"), [0, np.nan, np.nan]),
    ):
        np.testing.assert_allclose(tally.formula(weights @ tally.stats), expected)


@pytest.mark.parametrize(
    ("prediction", "references", "answer"),
    [
        (" Dog ", ["dog", "cat"], "dog"),
        ("Dog.", ["dog", "cat"], "dog"),
        ("a cat", ["dog", "cat"], "cat"),
        ("**cat**", ["dog", "cat"], "cat"),
        ("I hear a cat", ["dog", "cat"], "cat"),
        ("I hear a cow.", ["dog", "cat"], None),
        ("B.", ["dog", "cat"], None),
        ("", ["dog", "cat"], None),
        ("cow", ["dog", "cat"], "cow"),
        ("us", ["US", "us"], "us"),
        ("1", [0, 1], 1),
        (1, ["0", "1"], "1"),
        ("The answer is 1.", [0, 1], 1),
        ("Yes, clearly", ["No", "Yes"], "Yes"),
        ("No, there is none.", ["yes", "yes"], "no"),
        ("piano", ["yes", "no"], "piano"),
        ("No, only wind", ["Yes.", "No."], "No."),
        ("Yes.", [False, True], True),
        ("No, it is wind.", [1, 0], 0),
        ("no", ["True", "False"], "False"),
        (True, ["no", "yes"], "yes"),
        (0, ["no", "yes"], "no"),
        ("No, there is only rain.", ["rain", "no"], "no"),
        ("(B)", ["A", "B"], "B"),
        ("B) a kettle", ["A", "B"], "B"),
        ("The answer is C.", ["A", "B"], "C"),
        ("A kettle whistles.", ["A", "B"], None),
        ("B", ["(a)", "(b)"], "(b)"),
        ("C7", ["C", "D"], "C7"),
        ("e", ["c", "d"], "e"),
        ("J. Brahms", ["J. Bach", "F. Liszt"], None),
        ("It is (a) cat.", ["(a) dog", "(a) cat"], "(a) cat"),
        ("cat", ["(a) dog", "(b) cat"], "(b) cat"),
        ("Car horn", ["car_horn", "siren"], "car_horn"),
        ("[siren]", ["car_horn", "siren"], "siren"),
        ("two", [1, 2], 2),
        ("siren", [1, 2], None),
        (np.float32(1), [1.0, 2.0], 1),
    ],
)
def test_a_prediction_without_options_is_read_as(prediction, references, answer):
    result = load_metric("weighted_f1").compute(predictions=[prediction] * 2, references=references, return_items=True)
    assert result["items"][0]["answer"] == answer


def test_an_unparsed_prediction_is_no_class():
    result = load_metric("macro_f1").compute(predictions=["dog", "I cannot tell."], references=["dog", "dog"])
    assert result["per_class"] == {"dog": {"f1": 2 / 3, "precision": 1, "recall": 0.5, "support": 2}}
    assert result["unparsed_rate"] == 0.5


def test_the_exact_strategy_reads_no_free_text():
    inputs = {"predictions": ["It is a dog.", "Cat"], "references": ["dog", "cat"]}
    assert load_metric("extract_accuracy").compute(**inputs, strategy="exact")["accuracy"] == 0.5
    with pytest.raises(InputError, match="Did you mean 'exact'"):
        load_metric("extract_accuracy").compute(**inputs, strategy="exat")


def test_items_with_and_without_options_mix():
    result = load_metric("extract_accuracy").compute(
        predictions=["B", "Yes, it does.", 0, 7],
        references=["cat", "yes", "A", "A"],
        choices=[["dog", "cat"], None, ["dog", "cat"], ["dog", "cat"]],
    )
    assert result == {"accuracy": 0.75, "unparsed_rate": 0.25}


def test_lists_of_labels_may_name_options():
    result = load_metric("macro_f1").compute(
        predictions=[["A", "It is a cow.", "no idea"]],
        references=[[0, "C"]],
        choices=[["dog", "cat", "cow"]],
        return_items=True,
    )
    assert result["items"] == [{"reference": ["dog", "cow"], "answer": ["dog", "cow"], "unparsed": 1, "correct": False}]


@pytest.mark.parametrize(
    ("predictions", "references", "message"),
    [
        ([["dog"], "dog, cat"], [["dog"], ["dog", "cat"]], r"predictions\[1\] is not a list"),
        (["dog", "cat"], ["dog", ["cat"]], r"references\[1\] is a list"),
        (np.array([[1, 0, 0], [0, 1, 1]]), np.array([[0, 1, 1], [1, 0, 0]]), "0/1 indicators"),
        (np.array([[1.0, 0, 1], [0, 1, 0]]), [[0, 2], [1]], "predictions look like rows of 0/1"),
        ([["dog", None]], [["dog"]], r"predictions\[0\]\[1\] is None"),
    ],
)
def test_unclear_lists_of_labels_are_refused(predictions, references, message):
    with pytest.raises(InputError, match=message):
        load_metric("macro_f1").compute(predictions=predictions, references=references)


def test_spellings_of_yes_and_no_in_the_references_are_one_class():
    result = load_metric("weighted_f1").compute(predictions=["yes", "Yes", "No."], references=["Yes", "yes", "No"])
    assert (result["f1"], list(result["per_class"])) == (1, ["yes", "no"])


def test_the_options_yes_and_no_are_read_as_a_yes_no_question():
    result = load_metric("extract_accuracy").compute(
        predictions=["There is no bell.", "Yeah", True, "A"],
        references=["No", "Yes", "Yes", "No"],
        choices=[["No", "Yes"]] * 4,
    )
    assert result["accuracy"] == 1


def test_indices_are_not_scored_against_names():
    with pytest.raises(InputError, match=r"predictions\[0\] is 1, but the references are names"):
        load_metric("weighted_f1").compute(predictions=np.array([1, 0]), references=["dog", "cat"])


def test_labels_may_come_in_sets():
    assert load_metric("macro_f1").compute(predictions=[{"dog", "rain"}], references=[["rain", "dog"]])["f1"] == 1


@pytest.mark.parametrize("name", ["weighted_f1", "macro_f1", "extract_accuracy"])
def test_a_trainers_padding_is_refused_and_spoils_no_kept_rows(name):
    module = load_metric(name)
    module.add_batch(predictions=[0, 1], references=[0, 1])
    for call in (module.add_batch, module.compute):
        with pytest.raises(InputError, match="-100, which transformers uses"):
            call(predictions=[1, 1], references=[1, -100])
    scores = module.compute()
    assert scores.get("f1", scores.get("accuracy")) == 1
