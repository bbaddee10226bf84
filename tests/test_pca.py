import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA

import reference
import snapline as sl
from support import HARD_DESIGNS, assert_close, hard_design, regression


@pytest.mark.parametrize("shape", [(50, 1), (300, 9), (500, 230), (40, 300)], ids=str)
@pytest.mark.parametrize("count", [1, 9, 0.8])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_it_agrees_with_scikit_learn(shape, count, layout):
    X = regression(*shape)[0]
    count = min(count, shape[1])
    fit, expected = sl.pca(layout(X), count), PCA(count, svd_solver="full").fit(X)
    assert fit.n_components == expected.n_components_
    for name in (
        "components",
        "explained_variance",
        "explained_variance_ratio",
        "singular_values",
        "mean",
    ):
        assert_close(getattr(fit, name), getattr(expected, f"{name}_"), 1e-9)
    scores = fit.transform(layout(X))
    assert_close(scores, expected.transform(X), 1e-9)
    assert_close(fit.inverse_transform(scores), expected.inverse_transform(scores), 1e-9)


@pytest.mark.parametrize("kind", [*HARD_DESIGNS, "constant"])
@pytest.mark.parametrize("shape", [(90, 24), (20, 60)], ids=str)
def test_all_components_are_orthonormal_and_restore_the_rows(kind, shape, rng):
    X = np.ones(shape) if kind == "constant" else hard_design(kind, *shape, rng)
    fit = sl.pca(X)
    assert_close(fit.components @ fit.components.T, np.eye(min(X.shape)), 1e-9)
    assert_close(fit.inverse_transform(fit.transform(X)), X, 1e-9)
    values = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    assert_close(fit.singular_values, values, 1e-9)
    assert_close(sl.pca(X, 2).singular_values, values[:2], 1e-9)


@given(offset=st.integers(0, 10**12), power=st.integers(-400, 400))
def test_offsets_and_a_common_unit_change_nothing(offset, power):
    X = np.round(100 * regression(30, 4)[0])
    plain, fit = sl.pca(X), sl.pca((X + offset) * 2.0**power)
    assert_close(fit.components, plain.components, 1e-12)
    assert_allclose(fit.explained_variance / 4.0**power, plain.explained_variance, rtol=1e-12)


def test_a_small_variance_beside_a_huge_one_keeps_its_digits():
    X = regression(100, 2)[0]
    residual = sl.ols(X[:, 0], X[:, 1]).rss / 99
    assert_allclose(sl.pca(X * [1e15, 1e-15]).explained_variance[1], 1e-30 * residual, rtol=1e-12)


def test_weights_and_standardising(rng):
    X, y = regression(40, 4)
    counts = rng.integers(4, size=40)
    fit = sl.pca(X * [1, 1e9, 1e-9, 1], sample_weight=counts, standardize=True)
    A = reference.centre(X, y, counts)[0]
    values, vectors = np.linalg.eigh(np.corrcoef(np.repeat(X, counts, axis=0).T))
    assert_allclose(fit.explained_variance_ratio, values[::-1] / 4)
    assert_close(np.abs(fit.components), np.abs(vectors.T[::-1]))
    assert_allclose(
        fit.scale / [1, 1e9, 1e-9, 1], np.linalg.norm(A, axis=0) / np.sqrt(counts.sum())
    )
    rows = X * [1, 1e9, 1e-9, 1]
    assert_allclose(fit.inverse_transform(fit.transform(rows)), rows, rtol=1e-11)


def test_frames_are_matched_by_name():
    frame = pd.DataFrame(regression(20, 3)[0], columns=list("abc"))
    fit = sl.pca(frame, 2)
    np.testing.assert_array_equal(fit.transform(frame[list("cab")]), fit.transform(frame))


X = regression(10, 3)[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sl.pca(X, 4), "n_components must be from 1 to 3"),
        (lambda: sl.pca(X, 1.5), "a share above 0 and below 1"),
        (lambda: sl.pca(X[:1]), "needs at least 2"),
        (lambda: sl.pca(np.r_[X, [[0, np.nan, 0]]]), "NaN in row 10, column 1"),
        (lambda: sl.pca(X).transform([[0, np.nan, 0]]), "NaN in row 0, column 1"),
        (lambda: sl.pca(X).transform(X[:, :2]), "X has 2 columns, but the fit has 3"),
        (lambda: sl.pca(X, 2).inverse_transform(X), "Z has 3 columns, but there are 2 components"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
