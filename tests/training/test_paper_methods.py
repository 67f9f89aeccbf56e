import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC, OneClassSVM

from homehark_classify.sound.droghini import Background, Templates
from homehark_classify.sound.fitted import Threshold
from homehark_features.sound.cry_reason import FEATURE_OF_COLUMN
from homehark_shared.errors import HomeharkError
from homehark_training.papers.cheffena_table import compact
from homehark_training.papers.classifiers import CLASSIFIERS
from homehark_training.papers.novelty import crossing, fit_ordinary, two_in_a_row
from homehark_training.papers.sffs import sffs
from homehark_training.papers.svc import fit_svc, select
from homehark_training.papers.trial import NOT_CRYING, Outcome, against_chance, shuffle


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_the_svc_answers_as_scikit_learns_does(rng, classes):
    labels = rng.integers(classes, size=120).astype(str)
    vectors = rng.normal(size=(120, 90)) + 0.3 * labels.astype(int)[:, None]
    unseen = rng.normal(0.4, 1.2, size=(200, 90))
    svc = fit_svc(vectors, labels, ["peak", "rms"])
    reference = SVC(gamma="auto", class_weight="balanced")
    reference.fit((vectors[:, svc.columns] - svc.mean) / svc.scale, labels)
    expected = reference.predict((unseen[:, svc.columns] - svc.mean) / svc.scale)
    assert len(set(expected)) == classes
    assert (svc.predict(unseen) == expected).all()


def test_the_one_class_svm_decides_as_scikit_learns_does(rng):
    ordinary, unseen = rng.normal(size=(2, 100, 8))
    machine = fit_ordinary(ordinary, 0.2, 2)
    expected = OneClassSVM(nu=0.2, gamma=float(machine.gamma)).fit(ordinary).decision_function(unseen)
    np.testing.assert_allclose(machine.decide(unseen)[:, 0], expected, atol=0.01)


def test_supervectors_are_the_map_adapted_means_of_scikit_learns_mixture(rng):
    mixture = GaussianMixture(3, covariance_type="diag", random_state=0).fit(rng.normal(size=(300, 4)))
    event = rng.normal(1, 1, size=(50, 4))
    shares = mixture.predict_proba(event)
    adapted = []
    for share, mean in zip(shares.T, mixture.means_, strict=True):
        trust = share.sum() / (share.sum() + 16)
        adapted.append(trust * np.average(event, axis=0, weights=share) + (1 - trust) * mean)
    found = Background(mixture.weights_, mixture.means_, mixture.covariances_).supervectors(event[None])
    np.testing.assert_allclose(found[0] + mixture.means_.ravel(), np.ravel(adapted), atol=1e-5)


def test_only_the_nearest_template_counts():
    templates = np.array([[0.0, 0], [10, 0]])
    assert Templates(templates).distances(np.array([[7.0, 4]])) == [5]
    assert Templates(templates[:0]).distances(np.array([[7.0, 4]])) == [np.inf]


def test_the_template_threshold_is_where_the_distributions_cross(rng):
    distances = np.concatenate([rng.normal(5, 1, 1000), rng.normal(2, 1, 1000)])
    assert crossing(distances, np.arange(2000) < 1000) == pytest.approx(3.5, abs=0.25)


def test_popescus_baseline_needs_two_abnormal_windows_in_a_row():
    assert two_in_a_row(np.array([[1, 0, 1, 0], [0, 0, 1, 1]], bool)).tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "reference"), [("1-NN", KNeighborsClassifier(1)), ("LSM", NearestCentroid())]
)
def test_cheffenas_distance_classifiers_answer_as_scikit_learns_do(rng, name, reference):
    vectors, unseen = rng.normal(size=(2, 60, 5))
    falls = rng.random(60) < 0.5
    assert (
        CLASSIFIERS[name](vectors, falls, 0)(unseen) == reference.fit(vectors, falls).predict(unseen)
    ).all()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_of_cheffenas_classifiers_learns_classes_that_are_apart(rng, name):
    falls = np.arange(200) % 2 == 0
    vectors = 30 * (rng.normal(size=(200, 20)) + 2 * falls[:, None]) - 500
    assert (CLASSIFIERS[name](vectors[:100], falls[:100], 0)(vectors[100:]) == falls[100:]).all()


def test_compact_rows_keep_their_inner_products(rng):
    rows = rng.normal(size=(10, 500)).astype(np.float32)
    assert compact(rows).shape == (10, 10)
    np.testing.assert_allclose(compact(rows) @ compact(rows).T, rows @ rows.T, atol=1e-2)


def test_sffs_drops_the_best_single_feature_for_a_better_pair():
    merits = {"a": 5, "ab": 6, "ac": 6, "abc": 7, "bc": 9}
    assert sffs("abcd", lambda subset: merits.get("".join(sorted(subset)), 0)) == ["b", "c"]


@given(st.lists(st.integers(0, 5), min_size=32, max_size=32))
def test_sffs_ends_no_worse_than_any_single_feature_or_all_of_them(merits):
    def merit(subset):
        return merits[sum(1 << "abcde".index(name) for name in subset)]

    assert merit(sffs("abcde", merit)) >= max(map(merit, [*"abcde", "abcde"]))


def test_selection_finds_the_one_feature_that_tells(rng):
    labels = np.array(["a", "b"] * 20)
    vectors = rng.normal(size=(40, 90)) + 8 * np.outer(labels == "a", FEATURE_OF_COLUMN == "bandwidth")
    assert select(vectors, labels, np.arange(40) // 4) == ["bandwidth"]


def test_a_shuffle_keeps_a_group_of_one_label_to_one_label(rng):
    groups = np.repeat(range(8), [1, 2, 3, 4, 5, 6, 7, 8])
    labels = np.array(["hunger", "pain"])[groups % 2]
    shuffled = shuffle(labels, groups, rng)
    assert (shuffled != labels).any()
    assert all(len(set(shuffled[groups == group])) == 1 for group in range(8))


def test_many_right_answers_about_four_babies_do_not_beat_chance():
    groups = np.repeat(range(4), 50)
    labels = np.array(["hunger", "pain"])[groups % 2]
    assert against_chance(lambda _: labels, labels, groups, 0).trial().trusted() == []
    assert against_chance(lambda _: labels, labels, np.arange(200), 0).trial().trusted() == ["hunger", "pain"]


def test_telling_cries_from_other_sounds_does_not_beat_chance():
    labels = np.array(["hunger"] * 80 + ["pain"] * 20 + [NOT_CRYING] * 100)
    answers = np.where(labels == NOT_CRYING, NOT_CRYING, "hunger")
    outcome = against_chance(lambda _: answers, labels, np.arange(200), 0)
    assert (outcome.accuracy, outcome.trial().trusted()) == (0.5, [])


def test_a_reason_that_is_mostly_wrong_is_not_trusted_even_if_the_model_beats_chance():
    labels = np.array(["hunger"] * 20 + ["pain"] * 2)
    answers = np.array(["hunger"] * 15 + ["pain"] * 7)
    assert Outcome(labels, answers, 0.875, np.full(199, 0.5)).trial().trusted() == ["hunger"]


def test_a_threshold_scores_a_half_and_its_spread_spans_the_sensitivities():
    scores = Threshold(np.array(3.0), np.array(2.0)).scores(np.array([-np.inf, 1, 3, 5]))
    assert scores == pytest.approx([0, 0.1, 0.5, 0.9])


@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04 cut short", b"text"])
def test_a_damaged_model_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "threshold.npz").write_bytes(content)
    with pytest.raises(HomeharkError, match=r"threshold\.npz is missing or damaged"):
        Threshold.load(tmp_path)
