// The ridge family, apart from `ridge` itself, which shares its options with `ols`.
#include <string_view>

#include "paths.h"
#include "snapline/ridge_path.h"
#include "snapline/tikhonov.h"
#include "stored.h"

namespace snapline::bindings {
namespace {

Fields path_fields(RidgePath& path, bool single_target) {
  const Index alphas = path.size();
  const Index targets = path.coefs.cols() / alphas;
  // Each has the alphas along its first axis, and then the targets.
  const auto by_fit = [&](py::array values, std::vector<Index> shape) {
    if (single_target) shape.erase(shape.begin() + 1);
    return frozen(std::move(values)).reshape(shape);
  };
  const auto per_target = [&](const VectorXd& values) {
    return by_fit(to_array(values), {alphas, targets});
  };
  const Index p = path.coefs.rows();
  Fields fields(path.warnings);
  fields.add_array("alphas", path.alphas)
      .add_array("df", path.df)
      .add("coefs", by_fit(to_array(std::move(path.coefs), true), {alphas, targets, p}))
      .add("intercepts", per_target(path.intercepts))
      .add("rss", per_target(path.rss))
      .add("r2", per_target(path.r2))
      .add("residual_norms", per_target(path.residual_norms))
      .add("n_samples", path.n_samples)
      .add("method", to_string(path.method))
      .add("retained", store(path.retained));
  return fields;
}

void bind_analysis(py::module_& module) {
  py::class_<RidgeAnalysis>(module, "RidgeAnalysis", py::module_local())
      .def_readonly("df", &RidgeAnalysis::df)
      .def("singular_values",
           [](const RidgeAnalysis& self) { return to_array(self.singular_values); })
      .def("shrinkage", [](const RidgeAnalysis& self) { return to_array(self.shrinkage); })
      .def("sigma", [](const RidgeAnalysis& self) { return to_array(self.sigma); })
      .def("covariance",
           [](const RidgeAnalysis& self, Index target, int threads) {
             return to_array(
                 released([&] { return self.covariance(target, interruptible(threads)); }));
           })
      .def("bias", [](const RidgeAnalysis& self, py::handle true_coef, int threads) {
        const MatrixXd coef = to_coef(true_coef);
        return to_array(released([&] { return self.bias(coef, interruptible(threads)); }),
                        is_flat(true_coef));
      });

  module.def("ridge_analysis", [](const py::dict& fields, int threads) {
    RidgeFit fit;
    if (!fields["retained"].is_none()) {
      fit = load_fit<RidgeFit>(fields);
      fit.alpha = fields["alpha"].cast<double>();
      fit.retained = load<RetainedRidge>(fields["retained"]);
    }
    return released([&] { return fit.analysis(interruptible(threads)); });
  });
}

void bind_tikhonov(py::module_& module) {
  module.def("tikhonov",
             [](const py::tuple& arguments, py::handle fit_intercept, py::handle standardize,
                py::handle penalty, py::handle alpha, py::handle prior_mean) {
               const Call call(arguments);
               auto options = with_flags<TikhonovOptions>(fit_intercept, standardize);
               options.penalty = to_matrix(penalty);
               options.alpha = to_number_unless(alpha, "alpha", "gcv");
               if (!prior_mean.is_none()) options.prior_mean = to_vector(prior_mean);
               RidgeFit fit = run(tikhonov, call, options);
               return ridge_fields(fit, call.single_target).finish();
             });

  module.def("difference_operator", [](py::handle size, py::handle order) {
    return to_array(difference_operator(to_count(size, "size"), to_count(order, "order")));
  });
}

}  // namespace

Fields ridge_fields(RidgeFit& fit, bool single_target) {
  Fields fields(fit, single_target);
  fields.add("alpha", fit.alpha).add("retained", store(fit.retained));
  return fields;
}

void bind_ridge(py::module_& module) {
  bind_analysis(module);
  bind_tikhonov(module);

  module.def("ridge_path", [](const py::tuple& arguments, py::handle fit_intercept,
                              py::handle standardize, py::handle alphas, py::handle eps) {
    const Call call(arguments);
    auto options = with_flags<RidgePathOptions>(fit_intercept, standardize);
    options.alphas = to_grid(alphas, eps);
    RidgePath path = run(ridge_path, call, options);
    return path_fields(path, call.single_target).finish();
  });

  module.def("ridge_cv", [](const py::tuple& arguments, py::handle fit_intercept,
                            py::handle standardize, py::handle alphas, py::handle eps,
                            py::handle cv, py::handle random_state, bool one_error) {
    using Criterion = RidgeCvOptions::Criterion;
    const Call call(arguments);
    auto options = with_flags<RidgeCvOptions>(fit_intercept, standardize);
    options.alphas = to_grid(alphas, eps);
    const bool is_named = py::isinstance<py::str>(cv);
    options.cv =
        to_cross_validation(is_named ? py::int_(options.cv.folds) : cv, random_state, one_error);
    if (!is_named) {
      options.criterion = Criterion::kFolds;
    } else if (cv.cast<std::string_view>() == "gcv") {
      options.criterion = Criterion::kGcv;
    }
    RidgeCvFit fit = run(ridge_cv, call, options);
    Fields fields = ridge_fields(fit, call.single_target);
    return add_curve(fields, fit.curve)
        .add("path", path_fields(fit.path, call.single_target).values())
        .finish();
  });
}

}  // namespace snapline::bindings
