"""Bad input gets an error that names the argument, the rule and the place."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import snapline as sl
from support import each_model, regression

X, Y = regression(12, 3)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def with_value(array, index, value, dtype=float):
    array = np.array(array, dtype)
    array[index] = value
    return array


@each_model()
@pytest.mark.parametrize(("value", "word"), [(np.nan, "a NaN"), (-np.inf, "an infinity")])
@pytest.mark.parametrize("shape", [(9, 3), (40_000, 20), (9, 700)], ids=str)
def test_the_first_value_that_is_not_finite_is_named(model, value, word, shape):
    X, y = regression(*shape)
    row = len(y) - 3
    bad = np.asfortranarray(with_value(X, ([row, row + 1], [2, 0]), value))
    for weights in (None, with_value(np.ones(len(y)), [row, row + 1], 0)):
        with pytest.raises(ValueError, match=rf"^X has {word} in row {row}, column 2\."):
            model(bad, y, sample_weight=weights)
    with pytest.raises(ValueError, match=rf"^y has {word} in row {row}\."):
        model(X, with_value(y, row, value))
    with pytest.raises(ValueError, match=rf"^sample_weight has {word} in row {row}\."):
        model(X, y, sample_weight=with_value(np.ones(len(y)), row, value))


@pytest.mark.parametrize("method", ["qr", "svd"])
@pytest.mark.parametrize("row", [0, 11])
def test_qr_finds_them_too(method, row):
    with pytest.raises(ValueError, match=f"row {row}, column 1"):
        sl.ols(with_value(X, (row, 1), np.nan, np.float32), Y, method=method)


BAD_DATA = [
    ({"X": X[:0], "y": Y[:0]}, ValueError, "X has no rows"),
    ({"X": X[:, :0]}, ValueError, "X has no columns"),
    ({"y": X[:, :0]}, ValueError, "y has no columns"),
    ({"y": Y[:5]}, ValueError, "y has 5 rows, but X has 12"),
    ({"X": X[None]}, ValueError, r"X must have one or two dimensions, but has shape \(1, 12, 3\)"),
    ({"y": 3.0}, ValueError, "y must have a value for each row"),
    ({"X": [[1, 2], [3]]}, ValueError, "X must be an array with rows of equal length"),
    ({"y": None}, TypeError, "y must be given"),
    ({"y": scipy.sparse.csr_array(X)}, TypeError, "y must be a dense array, not csr_array"),
    ({"X": np.arange(12).astype("M8[D]")}, TypeError, "its dtype is datetime64"),
    ({"X": with_value(X, (4, 1), "2.5", object)}, ValueError, "the text '2.5' in row 4, column 1"),
    ({"X": [[1, "red"]] * 12}, ValueError, "X has the text 'red' in row 0, column 1"),
    ({"X": with_value(X, (4, 1), None, object)}, ValueError, "row 4, column 1"),
    ({"X": with_value(X, (4, 1), np.complex64(1j), object)}, ValueError, "row 4, column 1"),
    ({"y": with_value(Y, 7, pd.NA, object)}, ValueError, "y has a null in row 7"),
    ({"y": with_value(Y, 7, 10**400, object)}, ValueError, "y has 1000.* in row 7"),
    (
        {"y": pa.chunked_array([pa.array([1, 2, None] * 4).dictionary_encode()])},
        ValueError,
        "y holds categories",
    ),
    ({"y": pd.Series([1, 2, None] * 4, dtype="Int64")}, ValueError, "y has .* in row 2"),
    ({"X": np.ma.masked_equal(X, X[5, 2])}, ValueError, "X has a masked value in row 5, column 2"),
    ({"X": list(np.ma.masked_equal(X, X[5, 2]))}, ValueError, "masked value in row 5, column 2"),
    ({"X": pd.DataFrame(X, columns=list("aab"))}, ValueError, "more than one column named 'a'"),
    ({"X": FRAME.assign(b="red")}, ValueError, r"X\['b'\] has the text 'red' in row 0"),
    ({"X": FRAME.assign(b=pd.Timestamp(0))}, ValueError, r"X\['b'\] holds dates"),
    ({"X": FRAME.astype({"c": "category"})}, ValueError, r"X\['c'\] holds categories"),
    ({"X": pd.DataFrame(X), "y": pd.Series(Y)[::-1]}, ValueError, "indexes of X and y differ"),
    ({"sample_weight": np.ones(3)}, ValueError, "sample_weight has 3 rows, but X has 12"),
    ({"sample_weight": np.ones((12, 2))}, ValueError, "sample_weight must have one column"),
    ({"sample_weight": np.zeros(12)}, ValueError, "sample_weight is zero in every row"),
    ({"sample_weight": with_value(np.ones(12), 6, -2)}, ValueError, "negative, but is -2 in row 6"),
    ({"fit_intercept": "no"}, TypeError, "fit_intercept must be True or False, not str"),
]


@each_model()
@pytest.mark.parametrize(("changes", "error", "message"), BAD_DATA, ids=[c[2] for c in BAD_DATA])
def test_bad_data(model, changes, error, message):
    with pytest.raises(error, match=message):
        model(**{"X": X, "y": Y, **changes})


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (sl.ols, {"method": "lu"}, ValueError, '"qr", "svd" or "gradient", but is "lu"'),
        (sl.ols, {"method": None}, TypeError, "method must be a string, not NoneType"),
        (sl.tls, {"method": "qr"}, ValueError, '"auto", "eigen" or "svd", but is "qr"'),
        (
            sl.dls,
            {"method": "svd"},
            ValueError,
            'must be "alternating" or "gradient", but is "svd"',
        ),
        (sl.ridge, {"alpha": -1}, ValueError, "alpha must be finite and at least 0, but is -1"),
        (sl.ridge, {"alpha": "1"}, TypeError, "alpha must be a number, not str"),
        (sl.ridge, {"alpha": [1, 2]}, TypeError, "alpha must be a number, not list"),
        (sl.ridge, {"alpha": 10**400}, ValueError, "alpha is beyond the range of float64"),
        (sl.lasso, {"alpha": np.nan}, ValueError, "alpha must be finite"),
        (sl.lasso, {"alpha": np.inf}, ValueError, "alpha must be finite"),
        (sl.lasso, {"tol": -1e-3}, ValueError, "tol must be finite and at least 0"),
        (sl.lasso, {"max_iter": 2.5}, TypeError, "max_iter must be an integer, not float"),
        (sl.dls, {"max_iter": 0}, ValueError, "max_iter must be at least 1, but is 0"),
        (sl.elastic_net, {"l1_ratio": 1.5}, ValueError, "l1_ratio must be from 0 to 1, but is 1.5"),
        (sl.elastic_net, {"l1_ratio": np.nan}, ValueError, "l1_ratio must be from 0 to 1"),
    ],
)
def test_bad_options(model, options, error, message):
    with pytest.raises(error, match=message):
        model(X, Y, **options)


def test_numpy_scalars_are_options_too():
    fit = sl.lasso(X, Y, alpha=np.float32(0.5), fit_intercept=np.False_, max_iter=np.int64(500))
    assert (fit.alpha, fit.intercept) == (0.5, 0)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X[:, :2], "X has 2 columns, but the fit has 3"),
        (X[0], r"For a single row, pass X\[\[i\]\]"),
        (with_value(X, (3, 2), np.nan), "X has a NaN in row 3, column 2"),
        (with_value(X, (3, 2), np.inf, np.float32), "X has an infinity in row 3, column 2"),
        (np.ma.masked_equal(X, X[5, 2]), "masked value in row 5, column 2"),
        (np.full((1, 3), 1e308), "a prediction is beyond the range of float64"),
    ],
)
def test_bad_rows_at_prediction(rows, message):
    fit = sl.lasso(X, 100 * X[:, 0], alpha=10)
    assert fit.coef[2] == 0
    with pytest.raises(ValueError, match=message):
        fit.predict(rows)


def test_what_cannot_be_allocated_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"8e\+06 GB for the predictions"):
        sl.ols(X, Y).predict(np.broadcast_to(1.0, (10**15, 3)))
