"""pandas, Polars and Arrow tables give the fit of their numbers, and keep their names."""

import datetime
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import snapline as sl
from support import assert_close, each_function, each_library, regression, scores

X, Y = regression(60, 3, noise=3)
COLUMNS = dict(zip(["age", "body mass", "c"], X.T, strict=True))


@each_function
@each_library
def test_columns_of_mixed_types_give_the_fit_of_the_array(model, classifies, table):
    columns = {"a": X[:, 0], "b": (10 * X[:, 1]).astype("i2"), "c": X[:, 2] > X[:, 2].mean()}
    array, y = np.column_stack(list(columns.values())), Y.mean() < Y if classifies else Y
    fit = model(table(columns), table({"t": y})["t"])
    assert fit.feature_names == ("a", "b", "c")
    shuffled = table({"text": ["x"] * 60} | dict(reversed(columns.items())))
    assert_close(scores(fit, shuffled), scores(model(array, y), array))
    with pytest.raises(ValueError, match="X lacks the column 'b'"):
        fit.predict(table({"a": X[:, 0], "c": X[:, 0]}))


@pytest.mark.parametrize("shape", [(9000, 70), (40, 300)])
@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: sl.ridge(X, y, method="svd").predict(X),
        lambda X, y: sl.ridge_cv(X, y, alphas=[9e3, 1e4], cv=3, rule="1se").cv_mean,
        lambda X, y: sl.lasso_cv(X, y, alphas=5, standardize=True).path.predict(X),
        lambda X, y: sl.bridge(X, y, q=1.5).coef,
        lambda X, y: sl.bayesian_ridge(X, y, noise_variance=1).predict_std(X),
        lambda X, y: sl.pca(X, 3).transform(X),
        lambda X, y: sl.lda(X, y > y.mean(), shrinkage=0.5).transform(X),
        lambda X, y: sl.logistic(X, y > y.mean(), alpha=0.1).predict_proba(X),
        lambda X, y: sl.logistic_path(X, y > y.mean(), alphas=3, eps=0.3).predict_proba(X),
    ],
)
@pytest.mark.filterwarnings("ignore::snapline.GridWarning")
def test_every_route_reads_columns_that_lie_apart(call, shape):
    X, y = regression(*shape)
    table = pa.table({f"c{j}": column.copy() for j, column in enumerate(X.T)})
    assert_close(call(table, y), call(X, y), 1e-8)


@pytest.mark.parametrize(
    "column",
    [
        pd.array(range(60), "Int8"),
        pd.array(range(60), "Float32"),
        pd.array(range(60), "int64[pyarrow]"),
        pd.arrays.SparseArray(np.arange(60.0)),
        np.array([Decimal(k) for k in range(60)]),
        pl.Series(range(60), dtype=pl.Int128),
        pl.Series(range(60)).cast(pl.Decimal(10, 2)),
        pl.concat([pl.Series(range(7)), pl.Series(range(7, 60))], rechunk=False).cast(pl.Float64),
        pa.chunked_array([np.arange(7.0), np.arange(7.0, 60)]),
        pa.array([Decimal(k) for k in range(60)]),
        pa.array(range(-5, 60))[5:],
    ],
    ids=lambda column: f"{type(column).__name__}-{getattr(column, 'dtype', '')}",
)
def test_any_column_of_numbers(column):
    library = type(column).__module__.partition(".")[0]
    table = {"polars": pl.DataFrame, "pyarrow": pa.table}.get(library, pd.DataFrame)
    expected = sl.ols(np.c_[X[:, 0], range(60)], Y)
    assert_close(sl.ols(table({"a": X[:, 0], "b": column}), Y), expected)
    assert_close(sl.ols(X, column), sl.ols(X, range(60)))


def test_a_record_batch_is_a_table_and_a_lazy_frame_is_not():
    assert sl.ols(pa.record_batch(COLUMNS), Y).feature_names == tuple(COLUMNS)
    with pytest.raises(TypeError, match="collect"):
        sl.ols(pl.LazyFrame(COLUMNS), Y)


@each_library
def test_each_column_is_judged_at_its_own_precision(table):
    a, b = X[:, 0].astype("f4"), X[:, 1].astype("f4")
    with pytest.warns(sl.RankWarning, match="columns 'a', 'b' and 'sum' are linearly dependent"):
        sl.ols(table({"a": a, "b": b, "sum": a + b, "c": X[:, 2]}), Y)


@each_library
@pytest.mark.parametrize("value", [1.5, 3, True])
def test_a_null_is_named(table, value):
    gappy = table(COLUMNS | {"c": [value] * 41 + [None] + [value] * 18})
    with pytest.raises(ValueError, match=r"row 41, column 'c'. Pass missing=.drop."):
        sl.ols(gappy, Y)
    with pytest.raises(ValueError, match=r"row 41, column 'c'. Fill it in, or fit with missing"):
        sl.ols(table(COLUMNS), Y).predict(gappy)


@each_library
def test_warnings_errors_and_summaries_name_columns(table):
    twice = table(COLUMNS | {"column 1": X[:, 0]})
    with pytest.warns(sl.RankWarning, match="columns 'age' and 'column 1' are") as caught:
        sl.ols(twice, Y)
    assert caught[0].filename == __file__
    with pytest.raises(sl.NoSolutionError, match="columns 'age' and 'column 1' are"):
        sl.tls(twice, Y)
    with pytest.raises(sl.NoSolutionError, match="separated by column 'body mass'"):
        sl.logistic(table({"body mass": X[:, 1]}), X[:, 1] > X[:, 1].mean())
    with pytest.raises(ValueError, match="is -1 for column 'c'"):
        sl.lasso(table(COLUMNS), Y, penalty_factor=[1, 1, -1])
    with pytest.raises(ValueError, match="y has an infinity in row 0, column 'v'"):
        sl.ols(table(COLUMNS), table({"u": Y, "v": Y * np.inf}))
    assert "target v" in sl.ols(table(COLUMNS), table({"u": Y, "v": -Y})).summary()


def test_a_long_list_of_columns_keeps_its_count():
    frame = pd.DataFrame(np.ones((60, 40))).add_prefix("k")
    with pytest.warns(sl.RankWarning, match=r"columns 'k0', 'k1', .*' and \d+ more are constant"):
        sl.ols(frame, Y)


def test_a_named_series_is_a_named_column():
    frame = pd.DataFrame(COLUMNS)
    fit = sl.ols(frame["c"], Y)
    assert fit.feature_names == ("c",)
    assert_array_equal(fit.predict(frame), fit.predict(frame["c"]))
    assert_array_equal(fit.predict({"c": X[0, 2]}), fit.predict(X[:1, 2]))
    with pytest.raises(ValueError, match="lacks the column 'c'"):
        fit.predict(frame["age"])
    with pytest.raises(ValueError, match=r'sl.ols\("y ~ C\(g\)", frame'):
        sl.ols(pd.Series(["u", "v"] * 30, name="g"), Y)


DAYS = [datetime.date(2020, 1, 1) + datetime.timedelta(k**2) for k in range(60)]
KINDS = ["u", "v", "w"] * 20


@pytest.mark.parametrize(
    ("frame", "term"),
    [
        *(
            (table(COLUMNS | {"g": KINDS}), "C(g)")
            for table in (pd.DataFrame, pl.DataFrame, pa.table)
        ),
        *(
            (table(COLUMNS | {"g": DAYS}), "days(g)")
            for table in (pd.DataFrame, pl.DataFrame, pa.table)
        ),
        (pd.DataFrame(COLUMNS | {"g": pd.Categorical([1, 2, 3] * 20)}), "C(g)"),
        (pd.DataFrame(COLUMNS | {"g": pd.to_datetime(DAYS, utc=True)}), "days(g)"),
        (pl.DataFrame(COLUMNS | {"g": pl.Series(KINDS, dtype=pl.Categorical)}), "C(g)"),
        (pa.table(COLUMNS | {"g": pa.array([1, 2, 3] * 20).dictionary_encode()}), "C(g)"),
    ],
)
def test_other_columns_are_refused_with_a_formula_that_works(frame, term):
    with pytest.raises(ValueError, match=r"X\['g'\]") as caught:
        sl.ridge(frame, pd.Series(Y, name="price"))
    formula = re.search(r'sl.ridge\("(.*)", frame\)', str(caught.value))[1]
    assert formula == f"price ~ age + `body mass` + c + {term}"
    assert len(sl.ridge(formula.replace("price", "I(age * c)"), frame).coef) > 3


@pytest.mark.parametrize("argument", ["y", "sample_weight", "cluster"])
@pytest.mark.parametrize("missing", ["raise", "drop"])
def test_misaligned_indexes_are_refused(argument, missing):
    frame = pd.DataFrame(COLUMNS)
    frame.loc[3, "c"] = np.nan
    arguments = {"y": pd.Series(Y), argument: pd.Series(np.arange(60.0))[::-1]}
    with pytest.raises(ValueError, match=f"indexes of X and {argument} differ"):
        sl.ols(frame, missing=missing, **arguments)


def test_a_splitter_gets_the_frame_itself():
    class ByAge:
        def split(self, X, y):
            yield X["age"] < X["age"].median(), X["age"] >= X["age"].median()

    young = X[:, 0] < np.median(X[:, 0])
    expected = sl.lasso_cv(X, Y, cv=[(young, ~young)])
    assert_close(sl.lasso_cv(pd.DataFrame(COLUMNS), Y, cv=ByAge()).cv_mean, expected.cv_mean)
