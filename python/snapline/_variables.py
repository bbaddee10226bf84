"""What the expressions in a formula see: the same pandas series, whoever held the column."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import C

from snapline._arrays import kind_of, plain_numbers
from snapline._frames import as_series, narwhals

_OBJECT_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def as_variable(column: Any, is_categorical: bool, is_counted: bool) -> Any:
    """The column has no gaps. Numbers become float64, since products of integers overflow.

    So do booleans, if they are counted.
    """
    flag = float if is_counted else bool
    if not is_categorical and (numbers := plain_numbers(column)) is not None:
        return numbers.astype(flag if numbers.dtype == bool else float, copy=False)
    series = as_series(column)
    kind, types = kind_of(series), narwhals()
    if kind == "categories" or is_categorical:
        return _as_categories(column, series)
    if kind == "numbers":
        is_flag = series.dtype == types.Boolean
        return np.asarray(series.to_numpy(), flag if is_flag else float)

    values = pd.Series(series.to_numpy())
    if zone := getattr(series.dtype, "time_zone", None):
        return values.dt.tz_localize("UTC").dt.tz_convert(zone)
    held = pd.api.types.infer_dtype(values)
    if held in _OBJECT_NUMBERS or held == "boolean":
        return values.astype(flag if held == "boolean" else float)
    if held in ("date", "datetime"):
        return pd.to_datetime(values)
    return values if kind == "dates" or held == "complex" else values.astype("category")


def _as_categories(column: Any, series: Any) -> Any:
    """Keep the order that the user gave them, without those that no row has."""
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
        values = column.array
    elif series.dtype == narwhals().Enum:
        values = pd.Categorical(series.to_numpy(), series.dtype.categories, ordered=True)
    else:
        values = pd.Categorical(series.to_numpy())
    return pd.Series(_with_whole_numbers(values.remove_unused_categories()))


def _with_whole_numbers(values: Any) -> Any:
    """Integers are floats by now, or were all along if they had gaps. As levels, 2.0 is 2."""
    levels = values.categories
    if levels.dtype.kind != "f" or not np.isfinite(levels).all() or (levels % 1 != 0).any():
        return values
    if (np.abs(levels) >= 2**53).any():
        raise ValueError("Numbers this large have lost digits. Make the column text or a category.")
    return values.rename_categories(levels.astype(np.int64))


def categorical(values: Any, *contrasts: Any, **options: Any) -> Any:
    return C(pd.Series(_with_whole_numbers(pd.Categorical(values))), *contrasts, **options)


def days(values: Any) -> Any:
    """Return the days in durations, or from 1970 to dates."""
    if values.dtype.kind in "biuf":
        raise TypeError("days takes dates or durations, not numbers")
    if values.dtype.kind != "m":
        values = pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC", unit="s")
    return values.dt.total_seconds() / 86_400


TRANSFORMS = {"C": categorical, "days": days}
