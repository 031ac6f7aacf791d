import numpy as np
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from svmlib.book.figures.playground import four_models
from svmlib.book.playground import OPENING, picture

X, Y = np.array(OPENING.points)[:, :2], np.array(OPENING.points)[:, 2]


def test_the_svm_rings_its_support_vectors_and_klr_every_point():
    (svm, _), (_, klr) = four_models(OPENING.points, picture(**OPENING.scene))
    support = np.sort(SVC(C=5, gamma=1).fit(X, Y).support_)
    assert_allclose(svm.collections[-1].get_offsets(), X[support])
    assert_allclose(klr.collections[-1].get_offsets(), X)


def test_the_boundary_is_where_the_score_is_zero():
    (svm, _), _ = four_models(OPENING.points, picture(**OPENING.scene))
    (boundary,) = (drawn for drawn in svm.collections if list(getattr(drawn, "levels", [])) == [0])
    scores = SVC(C=5, gamma=1).fit(X, Y).decision_function(boundary.get_paths()[0].vertices)
    assert_allclose(scores, 0, atol=0.03)
