#include "snapline/complex.h"
#include "stored.h"

namespace snapline::bindings {
namespace {

/// `settings` is (fit_intercept, method, positive, tol, max_iter).
template <typename Options>
Options least_squares_options(const py::tuple& settings, Methods methods) {
  Options options;
  options.fit_intercept = to_flag(settings[0], "fit_intercept");
  options.method = to_method(settings[1], methods);
  options.positive = to_flag(settings[2], "positive");
  options.tol = to_number(settings[3], "tol");
  options.max_iter = to_count(settings[4], "max_iter");
  return options;
}

template <typename Fit>
py::tuple ols_outcome(const Fit& fit, const Call& call, const py::object& retained) {
  const py::object rank = fit.rank ? py::object(py::int_(*fit.rank)) : py::none();
  return Fields(fit, call.single_target).add("rank", rank).add("retained", retained).finish();
}

}  // namespace

void bind_least_squares(py::module_& module) {
  module.attr("OLS_TOL") = OlsOptions{}.tol;
  module.attr("OLS_MAX_ITER") = OlsOptions{}.max_iter;

  module.def("ols", [](const py::tuple& arguments, const py::tuple& settings, py::handle cov,
                       py::handle lags, py::handle cluster, py::handle step_size) {
    const Call call(arguments);
    auto options = least_squares_options<OlsOptions>(settings, kOlsMethods);
    options.cov = parse_covariance(to_text(cov, "cov"));
    if (!step_size.is_none()) options.step_size = to_number(step_size, "step_size");
    if (!lags.is_none()) options.lags = to_count(lags, "lags");
    if (!cluster.is_none()) options.cluster = to_integers<std::int64_t>(cluster);
    if (call.is_complex) return ols_outcome(run(complex_ols, call, options), call, py::none());
    OlsFit fit = run(ols, call, options);
    return ols_outcome(fit, call, store(fit.retained));
  });

  module.def("ridge", [](const py::tuple& arguments, const py::tuple& settings, py::handle alpha,
                         py::handle df, py::handle standardize) {
    const Call call(arguments);
    auto options = least_squares_options<RidgeOptions>(settings, kRidgeMethods);
    if (!alpha.is_none()) options.alpha = to_number(alpha, "alpha");
    if (!df.is_none()) options.df = to_number(df, "df");
    options.standardize = to_flag(standardize, "standardize");
    if (call.is_complex) {
      return Fields(run(complex_ridge, call, options), call.single_target)
          .add("alpha", options.alpha)
          .add("retained", py::none())
          .finish();
    }
    RidgeFit fit = run(ridge, call, options);
    return ridge_fields(fit, call.single_target).finish();
  });
}

}  // namespace snapline::bindings
