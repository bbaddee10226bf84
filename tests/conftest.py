import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from scipy import sparse

import snapline as sl

pytest.register_assert_rewrite("optimality", "support")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("SNAPLINE_DATA")
    if not folder:
        pytest.skip("SNAPLINE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture
def real_data(data_folder):
    def load(name):
        with np.load(data_folder / "real" / f"{name}.npz") as arrays:
            if "X" in arrays:
                return arrays["X"], arrays["y"]
            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            return sparse.csr_array(parts, shape=arrays["shape"]), arrays["y"]

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    sl.set_num_threads(None)
