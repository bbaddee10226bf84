"""Data frames beside their arrays, and formulas beside statsmodels'."""

import numpy as np

import peers
import snapline as sl
from case import Case, shaped

# A fit on a frame may take 1.3 times as long as on its array.
FRAME_TARGET = 0.77
TABLES = {
    "pandas": lambda columns: peers.find("pandas", "DataFrame")(columns),
    "pandas, a block per column": lambda columns: peers.find("pandas", "DataFrame")(
        columns, copy=False
    ),
    "Polars": lambda columns: peers.find("polars", "DataFrame")(columns),
    "Arrow": lambda columns: peers.find("pyarrow", "table")(columns),
}


def columns_of(X):
    return {f"x{j}": column.copy() for j, column in enumerate(X.T)}


def on_array(X, y, **_):
    return sl.ridge(X, y).coef


def frame(rows, columns, library):
    label, problem = shaped(rows, columns)
    table = TABLES[library]
    return Case(
        f"ridge {label}, {library}",
        problem,
        FRAME_TARGET,
        lambda X, y, data, target: sl.ridge(data, target),
        on_array,
        {"snapline on the array": on_array},
        lambda X, y: {"data": table(columns_of(X)), "target": table({"y": y})["y"]},
        slow=frozenset(["snapline"] if rows > 10**5 else []),
    )


def by_statsmodels(X, y, text, data):
    return (
        peers.find("statsmodels.formula.api", "ols")(text, data, missing="drop")
        .fit()
        .params.to_numpy()[1:]
    )


def formula(rows):
    """Five columns, a product, a text column of 12 levels, and a gap in one row of a hundred."""

    def options(X, y):
        labels = np.array(list("abcdefghijkl"))[np.arange(rows) % 12]
        data = TABLES["pandas"](columns_of(X) | {"y": y, "g": labels})
        data.loc[::100, "x0"] = np.nan
        return {"text": "y ~ g + x0 + x1 + x2 + x3 + x4 + x0:x1", "data": data}

    return Case(
        f"OLS by formula, {rows:,} rows",
        shaped(rows, 5)[1],
        2,
        lambda X, y, text, data: sl.ols(text, data, missing="drop"),
        by_statsmodels,
        {"statsmodels": by_statsmodels},
        options,
        slow=frozenset(["snapline"] if rows > 10**5 else []),
    )


FRAME_CASES = [
    *(
        frame(*shape, library)
        for shape in [(10_000, 20), (100_000, 50), (2_000_000, 10), (300, 5000)]
        for library in TABLES
    ),
    formula(300),
    formula(300_000),
]
