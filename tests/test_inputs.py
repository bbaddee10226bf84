"""Data as users hold it gives the fit of a clean float64 array."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import snapline as sl
from support import MODELS, assert_close, each_model, regression, terms

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "q", "f2", "f4", "g", "O"]
DTYPES += [">f8", ">f4", ">i2"]


def in_packed_records(array):
    records = np.zeros(len(array), [("tag", "u1"), ("values", array.dtype, array.shape[1:])])
    records["values"] = array
    return records["values"]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "column-major": np.asfortranarray,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "every other": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "rows of a larger array": lambda array: np.repeat(array, 3, axis=0)[::3],
    "unaligned": in_packed_records,
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    "masked, with nothing hidden": np.ma.masked_invalid,
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(203, 19), (11, 43)], ids=str)
def test_every_real_dtype(dtype, order, shape, rng):
    low = 0 if np.dtype(dtype).kind in "bu" else -100
    X, y = (rng.integers(low, 2 if dtype == "?" else 100, size) for size in (shape, shape[0]))
    weights = np.abs(y) + (y == 0)
    fit = sl.ridge(X.astype(dtype, order), y.astype(dtype), sample_weight=weights.astype(dtype))
    expected = sl.ridge(X.astype(float), y.astype(float), sample_weight=weights.astype(float))
    np.testing.assert_array_equal(terms(fit), terms(expected))
    assert_close(fit.predict(X.astype(dtype, order)), X @ fit.coef + fit.intercept, 1e-14)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("name", "shape"),
    [*((name, (403, 11)) for name in MODELS), ("ridge", (13, 77)), ("lasso", (13, 77))],
    ids=str,
)
def test_every_layout_gives_the_same_bits_and_is_left_alone(layout, name, shape, rng):
    model, arrange = MODELS[name][0], LAYOUTS[layout]
    arrays = (*regression(*shape), rng.uniform(0, 2, shape[0]))
    X, y, weights = map(arrange, arrays)

    fit = model(X, y, sample_weight=weights)

    np.testing.assert_array_equal(terms(fit), terms(model(*arrays[:2], sample_weight=arrays[2])))
    assert_close(fit.predict(X), fit.predict(arrays[0]), 1e-14)
    for given, original in zip((X, y, weights), arrays, strict=True):
        np.testing.assert_array_equal(given, original)


def test_a_memory_mapped_file(tmp_path):
    X, y = regression(100, 3)
    np.save(tmp_path / "X.npy", X)
    assert_close(sl.ols(np.load(tmp_path / "X.npy", mmap_mode="r"), y), sl.ols(X, y), 0)


def test_broadcast_weights_and_decimals():
    fit = sl.ols([Decimal("0.5"), 1, 2], [2, 3, 5], sample_weight=np.broadcast_to(2.0, 3))
    assert_close(fit, [1, 2], 1e-15)


@each_model()
def test_one_dimension_is_one_column(model):
    X, y = regression(20, 1)
    np.testing.assert_array_equal(model(X[:, 0], y).predict(X[:, 0]), model(X, y).predict(X))


def test_predicting_no_rows():
    assert sl.ols(*regression(10, 2)).predict(np.empty((0, 2))).shape == (0,)


def test_a_frame_is_matched_by_name_at_prediction():
    X, y = regression(30, 3)
    X[:, 2] = np.round(X[:, 2])
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).astype({"b": "Float64", "c": "Int64"})
    fit = sl.ols(frame, pd.Series(y))
    assert fit.feature_names == ("a", "b", "c")
    assert_close(fit.predict(frame[["c", "a", "b"]].assign(note="text")), sl.ols(X, y).predict(X))
    with pytest.raises(ValueError, match="X lacks the column 'b'"):
        fit.predict(frame[["a", "c"]])


def test_labels_need_not_be_strings():
    X, y = regression(30, 3)
    frame = pd.DataFrame(X)
    fit = sl.ols(frame, y)
    assert fit.feature_names == ("0", "1", "2")
    assert_close(fit.predict(frame[[2, 0, 1]]), fit.predict(X), 1e-14)


def test_a_frame_with_dummies():
    X, y = regression(30, 2)
    frame = pd.get_dummies(pd.DataFrame(X).assign(kind=["a", "b", "c"] * 10), drop_first=True)
    assert_close(sl.ols(frame, y), sl.ols(frame.to_numpy(float), y), 0)
