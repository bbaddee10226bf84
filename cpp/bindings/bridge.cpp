#include "snapline/bridge.h"

#include "convert.h"

namespace snapline::bindings {

void bind_bridge(py::module_& module) {
  module.attr("BRIDGE_TOL") = BridgeOptions{}.tol;
  module.attr("BRIDGE_MAX_ITER") = BridgeOptions{}.max_iter;

  module.def("bridge", [](const py::tuple& arguments, py::handle fit_intercept,
                          py::handle standardize, py::handle alpha, py::handle q, py::handle init,
                          py::handle tol, py::handle max_iter) {
    const Call call(arguments);
    auto options = with_flags<BridgeOptions>(fit_intercept, standardize);
    options.alpha = to_number(alpha, "alpha");
    options.q = to_number(q, "q");
    if (!init.is_none()) options.init = to_coef(init);
    options.tol = to_number(tol, "tol");
    options.max_iter = to_count(max_iter, "max_iter");
    const BridgeFit fit = run(bridge, call, options);
    return Fields(fit, call.single_target)
        .add("alpha", fit.alpha)
        .add("q", fit.q)
        .add("is_global", fit.is_global)
        .finish();
  });
}

}  // namespace snapline::bindings
