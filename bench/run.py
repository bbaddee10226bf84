"""Runs the benchmarks and prints the ratios. A full run rewrites the docs' tables and chart."""

import argparse
import importlib.metadata
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

BENCH = Path(__file__).parent
DOCS = BENCH.parent / "docs"
#: The packages that each suite's peers come from.
SUITES = {
    "direct": ["numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "statsmodels"],
    "lasso": ["numpy", "scipy", "scikit-learn", "adelie", "python-glmnet", "celer"],
    "stats": ["numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "statsmodels"],
    "classify": ["numpy", "scipy", "scikit-learn"],
    "logistic": ["numpy", "scikit-learn", "scikit-learn-intelex", "adelie", "python-glmnet"],
    "subsets": ["numpy", "scipy", "abess", "skglm"],
    "scale": ["numpy", "polars", "polars-ds"],
    "frames": ["pandas", "polars", "pyarrow", "formulaic", "statsmodels"],
}


def describe_setup(results, packages):
    # Imported here, after the variables that would choose NumPy's kernel are gone.
    import threadpoolctl

    import snapline._extension

    blas = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    installed = {
        each.name.replace("_", "-"): each.version for each in importlib.metadata.distributions()
    }
    versions = ", ".join(f"{name} {installed.get(name, 'missing')}" for name in packages)
    cpu = results["machine_info"]["cpu"]
    return (
        f"- {cpu.get('brand_raw')} (family {cpu.get('family')}), {snapline.get_num_threads()} "
        f"threads, level {snapline._extension.LEVEL}; BLAS: {', '.join(sorted(blas))}\n- {versions}"
    )


def rewrite_page(suite, sections):
    page = DOCS / "benchmarks.md"
    text = page.read_text("utf-8")
    for name, content in sections.items():
        text = re.sub(
            rf"(<!-- {suite} {name} -->\n).*?(<!-- end -->)",
            rf"\1\n{content}\n\n\2",
            text,
            flags=re.S,
        )
    page.write_text(text, "utf-8")


def run_suite(suite, quick, words):
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "results.json"
        command = [sys.executable, "-m", "pytest", BENCH, "-q", "-W", "ignore", "--benchmark-quiet"]
        command += [f"--suite={suite}", f"--benchmark-json={output}", *["--quick"] * quick]
        command += ["-k", words] if words else []
        status = subprocess.run(command, check=False).returncode
        if status == pytest.ExitCode.NO_TESTS_COLLECTED:
            return
        if status:
            sys.exit(status)
        results = json.loads(output.read_text())

    import report

    compared = report.comparisons(results)
    sections = {
        "peers": report.peer_table(compared),
        "summary": report.summary_table(compared),
        "setup": describe_setup(results, SUITES[suite]),
    }
    print("", *sections.values(), sep="\n\n")
    if not quick and not words:
        rewrite_page(suite, sections)
        if suite != "frames":  # Its ratios are mostly to snapline itself.
            report.draw_chart(compared, DOCS / f"benchmarks-{suite}.svg")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=SUITES, help="run only this one")
    parser.add_argument("--quick", action="store_true", help="take under two minutes")
    parser.add_argument("-k", metavar="WORDS", help="run only the cases that match, as in pytest")
    arguments = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They hold NumPy to a slower kernel.
        os.environ.pop(name, None)
    for suite in [arguments.suite] if arguments.suite else SUITES:
        run_suite(suite, arguments.quick, arguments.k)


if __name__ == "__main__":
    main()
