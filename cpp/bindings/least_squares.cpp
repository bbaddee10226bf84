#include "convert.h"
#include "snapline/ols.h"
#include "snapline/ridge.h"

namespace snapline::bindings {

void bind_least_squares(py::module_& module) {
  module.def("ols", [](const py::tuple& arguments, py::handle fit_intercept, py::handle method) {
    const Call call(arguments);
    OlsOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kOlsMethods);
    const OlsFit fit = run(ols, call, options);
    return Fields(fit, call.single_target).add("rank", fit.rank).finish();
  });

  module.def("ridge", [](const py::tuple& arguments, py::handle alpha, py::handle fit_intercept,
                         py::handle method) {
    const Call call(arguments);
    RidgeOptions options;
    options.alpha = to_number(alpha, "alpha");
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kRidgeMethods);
    const RidgeFit fit = run(ridge, call, options);
    return Fields(fit, call.single_target).add("alpha", fit.alpha).finish();
  });
}

}  // namespace snapline::bindings
