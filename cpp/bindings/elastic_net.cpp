#include "snapline/elastic_net.h"

#include "convert.h"

namespace snapline::bindings {

void bind_elastic_net(py::module_& module) {
  module.attr("ELASTIC_NET_TOL") = ElasticNetOptions{}.tol;
  module.attr("ELASTIC_NET_MAX_ITER") = ElasticNetOptions{}.max_iter;
  module.def("elastic_net", [](const py::tuple& arguments, py::handle alpha, py::handle l1_ratio,
                               py::handle fit_intercept, py::handle tol, py::handle max_iter) {
    const Call call(arguments);
    ElasticNetOptions options;
    options.alpha = to_number(alpha, "alpha");
    options.l1_ratio = to_number(l1_ratio, "l1_ratio");
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.tol = to_number(tol, "tol");
    options.max_iter = to_count(max_iter, "max_iter");
    const ElasticNetFit fit = run(elastic_net, call, options);
    return Fields(fit, call.single_target)
        .add("alpha", fit.alpha)
        .add("l1_ratio", fit.l1_ratio)
        .add_per_target("duality_gap", fit.duality_gap)
        .add("converged", fit.converged)
        .add("n_iter", fit.n_iter)
        .finish();
  });
}

}  // namespace snapline::bindings
