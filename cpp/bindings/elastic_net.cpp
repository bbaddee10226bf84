#include "paths.h"
#include "snapline/elastic_net_cv.h"

namespace snapline::bindings {
namespace {

/// `settings` is (fit_intercept, standardize, positive, penalty_factor or None, tol, max_iter).
template <typename Options>
Options l1_options(const py::tuple& settings) {
  auto options = with_flags<Options>(settings[0], settings[1]);
  options.positive = to_flag(settings[2], "positive");
  if (!settings[3].is_none()) options.penalty_factor = to_vector(settings[3]);
  options.tol = to_number(settings[4], "tol");
  options.max_iter = to_count(settings[5], "max_iter");
  return options;
}

Fields fields_of(const ElasticNetFit& fit, bool single_target) {
  Fields fields(fit, single_target);
  fields.add("alpha", fit.alpha)
      .add("l1_ratio", fit.l1_ratio)
      .add_per_target("duality_gap", fit.duality_gap);
  return fields;
}

Fields fields_of(const ElasticNetPath& path) {
  Fields fields(path.warnings);
  add_sparse_path(fields, path)
      .add("l1_ratio", path.l1_ratio)
      .add_array("intercepts", path.intercepts)
      .add_array("rss", path.rss)
      .add_array("r2", path.r2)
      .add_array("duality_gaps", path.duality_gaps)
      .add("n_samples", path.n_samples);
  return fields;
}

}  // namespace

void bind_elastic_net(py::module_& module) {
  module.attr("ELASTIC_NET_TOL") = L1Options{}.tol;
  module.attr("ELASTIC_NET_MAX_ITER") = L1Options{}.max_iter;

  module.def("elastic_net", [](const py::tuple& arguments, const py::tuple& settings,
                               py::handle alpha, py::handle l1_ratio, py::handle init) {
    const Call call(arguments);
    auto options = l1_options<ElasticNetOptions>(settings);
    options.alpha = to_number(alpha, "alpha");
    options.l1_ratio = to_number(l1_ratio, "l1_ratio");
    if (!init.is_none()) options.init = to_coef(init);
    return fields_of(run(elastic_net, call, options), call.single_target).finish();
  });

  module.def("lasso", [](const py::tuple& arguments, const py::tuple& settings, py::handle alpha,
                         py::handle bound, py::handle init) {
    const Call call(arguments);
    auto options = l1_options<LassoOptions>(settings);
    if (!alpha.is_none()) options.alpha = to_number(alpha, "alpha");
    if (!bound.is_none()) options.bound = to_number(bound, "bound");
    if (!init.is_none()) options.init = to_coef(init);
    return fields_of(run(lasso, call, options), call.single_target).finish();
  });

  module.def("elastic_net_path", [](const py::tuple& arguments, const py::tuple& settings,
                                    py::handle alphas, py::handle eps, py::handle l1_ratio) {
    const Call call(arguments);
    auto options = l1_options<ElasticNetPathOptions>(settings);
    options.alphas = to_grid(alphas, eps);
    options.l1_ratio = to_number(l1_ratio, "l1_ratio");
    return fields_of(run(elastic_net_path, call, options)).finish();
  });

  module.def("elastic_net_cv", [](const py::tuple& arguments, const py::tuple& settings,
                                  py::handle alphas, py::handle eps, py::handle l1_ratio,
                                  py::handle cv, py::handle random_state, bool one_error) {
    const Call call(arguments);
    auto options = l1_options<ElasticNetCvOptions>(settings);
    options.alphas = to_grid(alphas, eps);
    options.l1_ratios = to_l1_ratios(l1_ratio);
    options.cv = to_cross_validation(cv, random_state, one_error);
    const ElasticNetCvFit fit = run(elastic_net_cv, call, options);
    Fields fields = fields_of(fit, true);
    return add_curves(fields, fit.curves, fit.chosen_curve, options.l1_ratios)
        .add("path", fields_of(fit.path).values())
        .finish();
  });

  module.def("soft_threshold", py::vectorize([](double value, double threshold) {
               if (threshold >= 0) return soft_threshold(value, threshold);
               throw py::value_error("threshold must be at least 0.");
             }));
}

}  // namespace snapline::bindings
