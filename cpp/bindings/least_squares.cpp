#include "convert.h"
#include "snapline/ols.h"
#include "snapline/ridge.h"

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

}  // namespace

void bind_least_squares(py::module_& module) {
  module.attr("OLS_TOL") = OlsOptions{}.tol;
  module.attr("OLS_MAX_ITER") = OlsOptions{}.max_iter;

  module.def("ols", [](const py::tuple& arguments, const py::tuple& settings) {
    const Call call(arguments);
    const OlsFit fit = run(ols, call, least_squares_options<OlsOptions>(settings, kOlsMethods));
    const py::object rank = fit.rank ? py::object(py::int_(*fit.rank)) : py::none();
    return Fields(fit, call.single_target).add("rank", rank).finish();
  });

  module.def("ridge", [](const py::tuple& arguments, const py::tuple& settings, py::handle alpha,
                         py::handle standardize) {
    const Call call(arguments);
    auto options = least_squares_options<RidgeOptions>(settings, kRidgeMethods);
    options.alpha = to_number(alpha, "alpha");
    options.standardize = to_flag(standardize, "standardize");
    const RidgeFit fit = run(ridge, call, options);
    return Fields(fit, call.single_target).add("alpha", fit.alpha).finish();
  });
}

}  // namespace snapline::bindings
