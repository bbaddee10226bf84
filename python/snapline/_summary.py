"""The table of a fit's coefficients and statistics, as text and as HTML."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np

from snapline._messages import with_names
from snapline._tables import coef_columns, html_cell, html_row, html_table, target_labels

if TYPE_CHECKING:
    from collections.abc import Sequence

    from snapline._inference import InferredFit
    from snapline._least_squares import OlsFit
    from snapline._logistic import LogisticFit

Facts: TypeAlias = list[tuple[str, str]]

_WIDTH = 79
_MISSING = "n/a"


class Section(NamedTuple):
    """What is shown of one target."""

    title: str
    header: list[str]
    rows: list[list[str]]
    facts: Facts
    notes: list[str]


class Summary(str):
    """The text of a fit's summary, which a notebook shows as tables."""

    _sections: Sequence[Section]

    def __new__(cls, sections: Sequence[Section]) -> Self:
        summary = super().__new__(cls, "\n\n".join(map(_as_text, sections)))
        summary._sections = sections
        return summary

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self._sections))


def number(value: float, digits: int = 4) -> str:
    """Return so many digits, with an exponent only for what would be hard to read without."""
    if np.isnan(value):
        return _MISSING
    if value == 0 or np.isinf(value):
        return f"{value + 0:g}"
    scientific = f"{value:.{digits - 1}e}"
    power = int(scientific.partition("e")[2])
    return f"{value:.{max(digits - 1 - power, 0)}f}" if -4 <= power < 8 else scientific


def probability(value: float) -> str:
    if value < 1e-300:
        return "<1e-300"
    return _MISSING if np.isnan(value) else f"{value:.3f}" if value >= 1e-3 else f"{value:.1e}"


def summarise(
    fit: InferredFit,
    title: str,
    footers: Sequence[tuple[Facts, list[str]]],
    level: float,
    subjects: Sequence[str] = (),
) -> Summary:
    """`footers` has the labelled values and the notes that go under each target's coefficients.

    `subjects` says what each target is, if that is more than its number.
    """
    kept = fit.retained or {}
    statistic = "z" if fit._test_df == math.inf else "t"
    names, columns = coef_columns(fit, level)
    table = np.dstack(list(columns.values()))
    tail = 50 * (1 - level)
    header = ["", "coef", "std err", statistic, "p-value", f"{tail:g}%", f"{100 - tail:g}%"]
    is_weighted = "log_weight_sum" in kept or kept["weight_sum"] != fit.n_samples
    title += f" on {fit.n_samples:,} {'weighted ' * is_weighted}rows"
    if fit.n_dropped:
        title += f" ({fit.n_dropped:,} more dropped for missing values)"
    source: Facts = [("Formula", _printable(fit.formula))] if fit.formula else []
    if not subjects and (len(footers) > 1 or (fit.target_names and not source)):
        labels = fit.target_names or target_labels(fit)
        subjects = [f"target {_printable(str(label))}" for label in labels]

    sections = []
    for k, (facts, notes) in enumerate(footers):
        rows = [_row(name, *values) for name, values in zip(names, table[k].tolist(), strict=True)]
        if any(row[2] == _MISSING for row in rows):
            notes = [_why_missing(fit), *notes]
        subject = f"{title}, {subjects[k]}" if subjects else title
        sections.append(Section(subject, header, rows, facts and source + facts, notes))
    return Summary(sections)


def summarise_ols(fit: OlsFit, level: float) -> Summary:
    df = fit._inference.degrees_of_freedom()
    kept = fit.retained or {}
    errors = {
        "HAC": f"HAC, up to lag {kept.get('lags', 0)}",
        "cluster": f"clustered in {df + 1:,} groups, with t on {df:,} degrees of freedom",
    }.get(fit.cov_type, fit.cov_type)

    def footer(k: int) -> tuple[Facts, list[str]]:
        names = (
            "sigma",
            "r2",
            "adjusted_r2",
            "f_statistic",
            "f_pvalue",
            "log_likelihood",
            "aic",
            "bic",
        )
        sigma, r2, adjusted, f, p, likelihood, aic, bic = (
            np.atleast_1d(getattr(fit, name))[k] for name in names
        )
        r2_label = "R-squared" if kept["has_intercept"] else "R-squared (uncentred)"
        facts = [
            ("Standard errors", errors),
            ("Residual SD", f"{number(sigma)} on {fit.df_resid:,} degrees of freedom"),
            (r2_label, f"{number(r2)}, adjusted {number(adjusted)}"),
            (f"F({fit.rank}, {df})", f"{number(f)}, p-value {probability(p)}"),
            ("Log-likelihood", f"{likelihood:.1f}, AIC {aic:.1f}, BIC {bic:.1f}"),
            ("Condition number", f"{number(fit.condition_number, 3)}, on scaled columns"),
        ]
        notes = [with_names(doubt, fit.feature_names) for doubt in kept.get("doubts", ())]
        if np.isnan(f) and fit.cov_type != "classical" and fit.df_resid > 0:
            notes.append("There is no F, since these errors cannot test all columns at once.")
        if fit.df_resid > 0 and r2 == 1:
            notes.append("The fit is all but exact, so the errors may reflect only rounding.")
        return facts, notes

    return summarise(
        fit, "Least squares", [footer(k) for k in range(len(np.atleast_2d(fit.coef)))], level
    )


def summarise_logistic(fit: LogisticFit, level: float) -> Summary:
    condition = fit.condition_number
    labels = [_printable(str(label)) for label in fit.classes]
    is_one_model = len(labels) == 2 or fit.multiclass == "multinomial"
    deviance = f"{number(fit.deviance)} on {fit.df_resid:,.10g} degrees of freedom"
    facts = [
        ("Deviance", f"{deviance}, without X {number(fit.null_deviance)}"),
        ("McFadden's R-squared", number(fit.r2)),
        ("Log-likelihood", f"{fit.log_likelihood:.1f}, AIC {fit.aic:.1f}, BIC {fit.bic:.1f}"),
        ("Condition number", f"{number(condition, 3)}, on scaled columns"),
    ]
    if is_one_model:
        test = f"{number(fit.lr_statistic)}, p-value {probability(fit.lr_pvalue)}"
        facts.insert(2, (f"Chi-squared({fit.df_model})", test))
    notes = [] if fit.converged else ["The fit did not converge, so none of this is reliable."]
    if len(labels) == 2:
        subjects = [f"{labels[1]} against {labels[0]}"]
    elif is_one_model:
        subjects = [f"class {label}" for label in labels]
        notes.append("Each coefficient is measured from the mean of those of all classes.")
    else:
        subjects = [f"{label} against the rest" for label in labels]
        notes.append("The deviances and criteria are sums over the classes' models.")
    footers: list[tuple[Facts, list[str]]] = [([], [])] * (len(subjects) - 1)
    return summarise(fit, "Logistic regression", [*footers, (facts, notes)], level, subjects)


def _row(
    name: str, coef: float, error: float, t: float, p: float, low: float, high: float
) -> list[str]:
    """An estimate gets the digits that it takes to see its error."""
    digits = min(max(4, math.floor(math.log10(abs(t))) + 3), 15) if 0 < abs(t) < math.inf else 4
    statistic = f"{t:.2f}" if abs(t) < 1e6 else number(t, 3)
    estimate, *ends = (number(value, digits) for value in (coef, low, high))
    return [_printable(name), estimate, number(error), statistic, probability(p), *ends]


def _why_missing(fit: InferredFit) -> str:
    if np.isnan(fit.stderr).all() and fit.n_samples <= fit.coef.shape[-1] + 1:
        return f"{_MISSING}: there are too few rows to estimate the errors."
    if "entangled" not in (fit.retained or {}):
        return f"{_MISSING}: the residuals say nothing about this error."
    return (
        f"{_MISSING}: not estimable, because columns are dependent. "
        "These coefficients are one choice among many that fit equally well."
    )


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)[1:-1]


def _align_points(cells: Sequence[str]) -> list[str]:
    parts = [cell.partition(".") for cell in cells]
    before = max(len(whole) for whole, _, _ in parts)
    after = max(len(point + rest) for _, point, rest in parts)
    return [whole.rjust(before) + (point + rest).ljust(after) for whole, point, rest in parts]


def _as_text(section: Section) -> str:
    names, *values = zip(*section.rows, strict=True)
    width = max(map(len, names))
    columns = [[name.ljust(width) for name in ("", *names)]]
    for label, plain in zip(section.header[1:], values, strict=True):
        cells = plain if label in ("t", "z", "p-value") else _align_points(plain)
        width = max(map(len, (label, *cells)))
        columns.append([cell.rjust(width) for cell in (label, *cells)])
    header, *rows = ("  ".join(line) for line in zip(*columns, strict=True))

    width = max((len(label) for label, _ in section.facts), default=0)
    facts = [
        textwrap.fill(f"{label:<{width}}  {value}", _WIDTH, subsequent_indent=" " * (width + 2))
        for label, value in section.facts
    ]
    notes = [textwrap.fill(note, _WIDTH) for note in section.notes]
    rule = "-" * len(header)
    lines = [section.title, "", header, rule, *rows, rule, *facts, *([""] * bool(notes)), *notes]
    return "\n".join(line.rstrip() for line in lines)


def _as_html(section: Section) -> str:
    facts = "".join(html_row(fact, side="left") for fact in section.facts)
    notes = "".join(html_cell("p", note) for note in section.notes)
    return f"{html_table(section.title, section.header, section.rows)}<table>{facts}</table>{notes}"
