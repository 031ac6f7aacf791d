"""Small inputs, with answers known in closed form, that break other SVM code."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from svmlib import KernelLogisticRegression, fit_sigmoid, kernels, losses

# One kernel, in the forms that take different routes through the code.
LINEAR_FORMS = [
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 1, "gamma": 1.0},
    {"kernel": kernels.linear},
]


def column(*values):
    return np.array(values, dtype=float)[:, None]


def assert_agreement(model, X):
    scores, predicted = model.decision_function(X), model.predict(X)
    best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    assert_array_equal(predicted, model.classes_[best])
    if hasattr(model, "predict_proba"):
        assert_array_equal(predicted, model.classes_[model.predict_proba(X).argmax(axis=1)])


class TestProbabilities:
    @pytest.mark.parametrize("estimator", ["platt", "klr"])
    def test_label_score_and_probability_agree_under_class_weights(self, estimator, platt):
        make = KernelLogisticRegression
        if estimator == "platt":
            make = partial(platt, weighted_calibration=True)
        X, y = column(*[-1] * 30, *[1] * 10), [0] * 36 + [1] * 4
        model = make(class_weight="balanced").fit(X, y)
        assert_agreement(model, column(*np.linspace(-2, 2, 81)))
        assert model.predict_proba([[1]])[0, 1] > 0.5

    @pytest.mark.parametrize("cv", [2, 5, 7])
    def test_scores_without_evidence_give_a_flat_probability(self, platt, cv):
        X, y = column(*range(14)), [0] * 7 + [1] * 7
        with pytest.warns(UserWarning, match="no evidence"):
            model = platt(kernel="rbf", gamma=50, C=10, cv=cv).fit(X, y)
        assert model.A_[0] == 0
        assert_allclose(model.predict_proba(X), 0.5)
        assert_agreement(model, X)

    def test_two_rows_are_calibrated_in_sample(self, platt):
        with pytest.warns(UserWarning, match="in-sample"):
            model = platt().fit(column(-2, 2), [0, 1])
        assert_allclose(model.predict_proba(column(-2, 2))[:, 1], [1 / 3, 2 / 3])

    def test_small_classes_get_fewer_folds(self, platt):
        X, y = column(-3, -2, -1, 1, 2, 3), [0, 0, 0, 1, 1, 1]
        assert platt(cv=5).fit(X, y).A_ == platt(cv=3).fit(X, y).A_ > 0

    def test_a_split_that_lacks_a_class_is_refused(self, platt):
        X, y = column(-3, -2, -1, 1, 2, 3), list("aaabbb")
        with pytest.raises(ValueError, match="Split 0 .* class 'b'"):
            platt(cv=[([0, 1, 2], [3, 4, 5])]).fit(X, y)

    @pytest.mark.parametrize("k", 10.0 ** np.arange(-9, 10, 3))
    def test_sigmoid_ignores_the_scale_of_the_scores(self, k):
        A, B = fit_sigmoid([-k] * 3 + [k] * 3, [-1] * 3 + [1] * 3)
        assert_allclose(losses.theta([B - A * k, B + A * k]), [0.2, 0.8], atol=1e-12)

    def test_sigmoid_of_equal_scores_is_the_mean_target(self):
        A, B = fit_sigmoid([0.7] * 4, [-1, -1, -1, 1])
        assert losses.theta(0.7 * A + B) == pytest.approx(0.316667, abs=1e-6)


class TestWeightsAndClasses:
    @pytest.mark.parametrize("form", [*LINEAR_FORMS, {"kernel": "precomputed"}])
    def test_a_row_of_zero_weight_keeps_its_index(self, svm, form):
        X = column(9, -1, 1, 3)
        given = X @ X.T if form["kernel"] == "precomputed" else X
        model = svm(C=10, **form).fit(given, [-1, -1, 1, 1], sample_weight=[0, 1, 1, 1])
        assert_allclose(model.decision_function(given), X[:, 0])
        assert_array_equal(model.support_, [1, 2])

    @pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
    def test_scale_counts_weights_as_repeats(self, svm, container):
        model = svm(kernel="rbf").fit(container(column(0, 1, 4)), [-1, 1, 1], [3, 1, 1])
        assert model.gamma_ == pytest.approx(5 / 12)
        assert model.decision_function([[2]])[0] == pytest.approx(0.6296, abs=5e-5)

    @pytest.mark.parametrize(
        ("y", "weight", "cause"),
        [
            ([0, 0, 1, 1], [1, -1, 1, 1], "negative in row 1"),
            ([0, 0, 1, 1], [0, 0, 0, 0], "sample_weight is zero"),
            ([1, 1, 1, 1], None, "one class"),
            ([0, 0, 1, 1], [1, 1, 0, 0], "one class"),
        ],
    )
    def test_unusable_weights_are_named(self, make, y, weight, cause):
        with pytest.raises(ValueError, match=cause):
            make().fit(column(0, 1, 2, 3), y, sample_weight=weight)

    def test_tied_votes_follow_the_decision_function(self, svm):
        rng = np.random.default_rng(3)
        model = svm().fit(rng.normal(size=(12, 2)), [0, 1, 2] * 4)
        grid = rng.normal(size=(5000, 2))
        assert (np.rint(model.decision_function(grid)) == 1).all(axis=1).any()
        assert_agreement(model, grid)


class TestScale:
    def test_a_huge_C_takes_few_iterations(self, svm):
        model = svm(C=1e10).fit(column(-1, 0, 1), [1, -1, 1])
        assert_allclose([model.coef_[0, 0], model.intercept_[0]], [0, 1], atol=1e-5)
        assert model.n_iter_[0] < 100

    @pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
    def test_data_far_from_the_origin(self, svm, container):
        X = container(100000 + column(-3, -1, 1, 3))
        assert_allclose(svm().fit(X, [-1, -1, 1, 1]).decision_function(X), [-3, -1, 1, 3])

    def test_data_far_from_the_origin_in_klr(self, klr):
        X, y = column(-3, -1, 1, 3), [-1, -1, 1, 1]
        near, far = (klr(kernel="linear").fit(Z, y).decision_function(Z) for Z in (X, X + 1e5))
        assert_allclose(far, near, atol=1e-6)

    @pytest.mark.parametrize("form", LINEAR_FORMS)
    @pytest.mark.parametrize("k", 10.0 ** np.arange(9))
    def test_large_features(self, svm, k, form):
        X = k * column(-3, -1, 1, 3)
        model = svm(**form).fit(X, [-1, -1, 1, 1])
        assert_allclose(model.decision_function(X), [-3, -1, 1, 3])
        assert_allclose(model.dual_coef_[0], np.array([-1, 1]) / (2 * k**2))

    def test_a_tiny_C_puts_every_alpha_at_the_bound(self, svm):
        model = svm(C=1e-9).fit(column(-3, -1, 1, 3), [-1, -1, 1, 1])
        assert_array_equal(np.abs(model.dual_coef_[0]), [1e-9] * 4)

    def test_a_high_degree(self, svm):
        X = column(-1000, 1000)
        model = svm(kernel="poly", gamma=1, degree=9).fit(X, [-1, 1])
        assert_allclose(model.decision_function(X), [-1, 1])

    def test_an_overflowing_kernel_is_named(self, make):
        with pytest.raises(ValueError, match="overflows at degree=61"):
            make(kernel="poly", gamma=1, degree=61).fit(column(-1e3, -1e3, 1e3, 1e3), [0, 0, 1, 1])

    def test_the_bias_is_not_averaged_over_bound_vectors(self, svm):
        model = svm().fit(column(-1, -1, 3, 1, 1, 1), [-1, -1, -1, 1, 1, 1])
        assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, 0], atol=1e-9)

    def test_without_a_free_vector_the_bias_is_mid_interval(self, svm):
        model = svm(C=0.01).fit(column(0, 1, 2, 7), [-1, -1, 1, 1])
        assert model.intercept_[0] == pytest.approx(-0.28)

    @pytest.mark.parametrize(
        ("K", "fault"), [([[0, 1], [1, 0]], "semidefinite"), ([[1, 0.5], [0, 1]], "not symmetric")]
    )
    def test_an_invalid_kernel_is_named(self, make, K, fault):
        with pytest.raises(ValueError, match=fault):
            make(kernel="precomputed").fit(K, [0, 1])
        with pytest.raises(ValueError, match=fault):
            make(kernel=lambda A, B: np.array(K)).fit(column(0, 1), [0, 1])


@pytest.mark.parametrize("fit_intercept", [True, False])
class TestKernelLogisticRegression:
    @pytest.mark.parametrize("form", LINEAR_FORMS)
    @pytest.mark.parametrize(("repeats", "score"), [(1, 0.6748316), (2, 1.0425969)])
    def test_a_singular_kernel(self, klr, fit_intercept, form, repeats, score):
        model = klr(lam=0.5, fit_intercept=fit_intercept, **form)
        model.fit(column(*[-1, 1] * repeats), [-1, 1] * repeats)
        assert model.decision_function([[1]])[0] == pytest.approx(score, abs=1e-7)

    @pytest.mark.parametrize("form", LINEAR_FORMS)
    def test_a_tiny_lambda(self, klr, fit_intercept, form):
        model = klr(lam=5e-7, fit_intercept=fit_intercept, **form).fit(column(-1, 1), [-1, 1])
        assert model.decision_function([[1]])[0] == pytest.approx(12.02192, abs=1e-5)
        assert model.predict_log_proba([[-1000]])[0, 1] == pytest.approx(-12021.92, abs=1e-2)

    def test_two_rows_under_the_gaussian_kernel(self, klr, fit_intercept):
        model = klr(lam=0.5, gamma=1, fit_intercept=fit_intercept).fit(column(0, 1), [-1, 1])
        assert model.decision_function([[1]])[0] == pytest.approx(0.2731593, abs=1e-7)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_identical_rows_give_the_base_rate(klr, kernel):
    model = klr(kernel=kernel).fit(column(2, 2, 2, 2), [0, 0, 0, 1])
    assert model.decision_function([[2]])[0] == pytest.approx(-np.log(3))
