import copy
import pickle
import pickletools
from functools import partial

import numpy as np
import pytest

import snapline as sl
from support import each_model, regression

X, Y = regression(30, 8)

FORMAT_1_FIELDS = {
    sl.ols: {"rank", "retained"},
    sl.ridge: {"alpha", "retained"},
    sl.bayesian_ridge: {
        "noise_variance",
        "prior_variance",
        "alpha",
        "df",
        "log_evidence",
        "retained",
    },
    sl.lasso: {"alpha", "l1_ratio", "duality_gap"},
    sl.bridge: {"alpha", "q", "is_global"},
    sl.best_subset: {"support", "supports", "rss_by_size", "proven"}
    | {"criterion", "criterion_by_size", "alpha"},
    sl.tls: {"correction_norm", "noise_scale", "retained"},
    sl.dls: {"correction_norm", "noise_scale", "retained"},
}
COMMON_FIELDS = {"coef", "intercept", "rss", "r2", "n_samples", "method"}
COMMON_FIELDS |= {"converged", "n_iter"}
PATH_FIELDS = {"alphas", "intercepts", "rss", "r2", "duality_gaps", "n_iters", "unconverged"}
PATH_FIELDS |= {"coef_starts", "coef_columns", "coef_values"}
PATH_FIELDS |= {"l1_ratio", "n_samples", "n_features"}
CV_FIELDS = {"alphas", "cv_mean", "cv_se", "alpha_min", "alpha_1se", "path", "l1_ratios"}
CV_FIELDS |= {"alphas_by_ratio", "cv_mean_by_ratio", "cv_se_by_ratio"}


@each_model()
def test_a_result_is_immutable(model):
    fit = model(X, Y)
    for result in (fit, pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        with pytest.raises(AttributeError, match="immutable"):
            result.intercept = 0
        with pytest.raises(AttributeError, match="immutable"):
            del result.coef
        with pytest.raises(ValueError, match="read-only"):
            result.coef[0] = 0


@each_model()
@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_a_pickle_holds_everything_under_public_names(model, protocol):
    fit = model(X, Y)
    stored = pickle.dumps(fit, protocol)
    restored = pickle.loads(stored)
    assert type(restored) is type(fit)
    np.testing.assert_equal(vars(restored), vars(fit))
    np.testing.assert_array_equal(restored.predict(X), fit.predict(X))
    names = [text for _, text, _ in pickletools.genops(stored) if isinstance(text, str)]
    assert not [name for name in names if "snapline." in name]


@pytest.mark.parametrize("model", [*FORMAT_1_FIELDS, partial(sl.ols, cov="HC3")])
def test_a_result_holds_no_rows(model):
    assert len(pickle.dumps(model(*regression(50_000, 8)))) < 2500


@pytest.mark.parametrize("model", FORMAT_1_FIELDS)
def test_the_stored_fields_change_only_with_the_format(model):
    state = model(X, Y).__getstate__()
    assert (state["format"], set(state["fields"])) == (1, COMMON_FIELDS | FORMAT_1_FIELDS[model])


def test_so_do_those_of_a_path_and_a_cross_validation():
    fit = sl.lasso_cv(X, Y)
    assert fit.path.coefs.shape == (100, 8)
    assert set(fit.path.__getstate__()["fields"]) == PATH_FIELDS
    assert (
        set(fit.__getstate__()["fields"]) == COMMON_FIELDS | FORMAT_1_FIELDS[sl.lasso] | CV_FIELDS
    )
    assert vars(fit.path[3]).keys() == vars(sl.lasso(X, Y)).keys()


def test_a_cross_validation_pickles_with_its_path():
    fit = sl.elastic_net_cv(X, Y, l1_ratio=[0.2, 0.9])
    stored = pickle.dumps(fit)
    restored = pickle.loads(stored)
    np.testing.assert_equal(vars(restored.path), vars(fit.path))
    np.testing.assert_equal(vars(restored) | {"path": 0}, vars(fit) | {"path": 0})
    np.testing.assert_array_equal(restored.path.predict(X), fit.path.predict(X))
    assert b"snapline." not in stored
    for array in (fit.cv_mean, fit.cv_mean_by_ratio, restored.path.alphas, restored.path.coefs):
        assert not array.flags.writeable


#: A result that computes more on first use, something so computed, and the keys that it retains.
MOMENTS = {"has_intercept", "weight_sum", "residual_rms", "means", "factor"}
RIDGE = {"matrix", "form", "unit", "units", "has_intercept", "residual_norms"}
POSTERIOR = {
    "directions",
    "spreads",
    "prior_spread",
    "noise_spread",
    "mean_spread",
    "units",
    "means",
}
RETAINING = {
    "ols": (sl.ols, MOMENTS),
    "clustered": (
        partial(sl.ols, cluster=np.arange(30), sample_weight=Y**2),
        MOMENTS | {"log_weight_sum", "covariance", "clusters", "relative_covariances"},
    ),
    "tls": (sl.tls, MOMENTS),
    "ridge": (sl.ridge, RIDGE),
    "ridge_cv": (sl.ridge_cv, RIDGE),
    "ridge_path": (lambda X, y: sl.ridge_path(X, y)[7], RIDGE),
    "tikhonov": (partial(sl.tikhonov, L=np.eye(8)), RIDGE | {"penalty", "prior_mean", "noise"}),
    "bayesian_ridge": (sl.bayesian_ridge, POSTERIOR),
}


@pytest.mark.parametrize(("model", "keys"), RETAINING.values(), ids=RETAINING)
def test_what_is_computed_on_first_use_is_read_only_and_survives_a_pickle(model, keys):
    fit = model(X, Y)
    assert fit.retained.keys() == keys
    stored = pickle.dumps(fit)
    assert fit.cov is fit.cov
    assert not fit.cov.flags.writeable
    assert len(pickle.dumps(fit)) == len(stored)
    assert b"snapline." not in stored
    np.testing.assert_array_equal(pickle.loads(stored).cov, fit.cov)


@pytest.mark.parametrize("name", RETAINING)
def test_retained_arrays_of_the_wrong_shape_are_refused(name):
    fit = RETAINING[name][0](X, Y)
    for key in fit.retained.keys() & {
        "means",
        "factor",
        "matrix",
        "units",
        "directions",
        "penalty",
    }:
        damaged = object.__new__(type(fit))
        state = fit.__getstate__()
        state["fields"]["retained"] = fit.retained | {key: fit.retained[key][..., :-1]}
        damaged.__setstate__(state)
        with pytest.raises(ValueError, match="damaged"):
            _ = damaged.cov


def test_other_results_pickle():
    fit = sl.ols(X, Y)
    for result in (
        sl.pca(X),
        sl.lda(X, Y > 4),
        sl.logistic(X, np.arange(len(X)) % 2),
        sl.logistic_path(X, Y > 4),
        sl.ridge_path(X, Y),
        fit.diagnostics(X, Y),
        fit.test(np.eye(8)),
    ):
        stored = pickle.dumps(result)
        np.testing.assert_equal(vars(pickle.loads(stored)), vars(result))
        assert b"snapline." not in stored


def test_a_damaged_path_is_refused():
    state = sl.lasso_path(X, Y).__getstate__()
    state["fields"]["coef_columns"] = state["fields"]["coef_columns"] + 5
    path = object.__new__(sl.ElasticNetPath)
    path.__setstate__(state)
    with pytest.raises(ValueError, match="damaged"):
        path.predict(X)


def test_a_stored_result_of_format_1_opens():
    fit = pickle.loads(bytes.fromhex(STORED_OLS))
    assert (fit.rank, fit.n_samples, fit.method, fit.r2) == (1, 3, "cholesky", 1)
    assert fit.predict([10]).tolist() == [21]
    assert fit.df_resid == 1


def test_a_result_from_a_later_release_is_refused():
    with pytest.raises(ValueError, match=r"stored in format 2.*Upgrade"):
        object.__new__(sl.OlsFit).__setstate__({"format": 2, "fields": {}})


def test_the_repr_is_short():
    assert repr(sl.ols([0, 1, 2], [1, 3, 5])) == (
        "OlsFit(coef=[2], intercept=1, rank=1, r2=1, method='cholesky')"
    )
    assert len(repr(sl.lasso(*regression(20, 5000)))) < 200
    assert len(repr(sl.lasso_path(*regression(20, 5000)))) < 200


# ols([0, 1, 2], [1, 3, 5]).
STORED_OLS = """
8004951b020000000000008c08736e61706c696e65948c064f6c734669749493942981947d94288c06666f726d617494
4b018c066669656c6473947d94288c04636f6566948c166e756d70792e5f636f72652e6d756c74696172726179948c0c
5f7265636f6e7374727563749493948c056e756d7079948c076e6461727261799493944b008594430162948794529428
4b014b018594680c8c0564747970659493948c02663894898887945294284b038c013c944e4e4e4affffffff4affffff
ff4b007494628943080000000000000040947494628c09696e7465726365707494473ff00000000000008c0372737394
4736600000000000008c02723294473ff00000000000008c096e5f73616d706c6573944b038c066d6574686f64948c08
63686f6c65736b79948c09636f6e76657267656494888c066e5f69746572944b008c0472616e6b944b018c0872657461
696e6564947d94288c0d6861735f696e7465726365707494888c0a7765696768745f73756d944740080000000000008c
0c726573696475616c5f726d7394473b1a20bd700c2c3e8c056d65616e7394680b680e4b008594681087945294284b01
4b024b0286946818884320000000000000f03f000000000000084000000000000000000000000000000000947494628c
06666163746f7294680b680e4b008594681087945294284b014b014b01869468188943083f2c0c70bd20ea3f94749462
758c0d666561747572655f6e616d6573944e7575622e
"""
