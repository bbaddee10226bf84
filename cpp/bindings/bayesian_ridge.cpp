#include "stored.h"

namespace snapline::bindings {
namespace {

BayesianRidgeFit load_bayesian(const py::dict& fields) {
  auto fit = load_fit<BayesianRidgeFit>(fields);
  fit.posterior = load<Posterior>(fields["retained"]);
  return fit;
}

}  // namespace

void bind_bayesian_ridge(py::module_& module) {
  module.def("bayesian_ridge",
             [](const py::tuple& arguments, py::handle fit_intercept, py::handle standardize,
                py::handle noise_variance, py::handle prior_variance) {
               const Call call(arguments);
               auto options = with_flags<BayesianRidgeOptions>(fit_intercept, standardize);
               if (!noise_variance.is_none())
                 options.noise_variance = to_number(noise_variance, "noise_variance");
               if (!prior_variance.is_none())
                 options.prior_variance = to_number(prior_variance, "prior_variance");
               BayesianRidgeFit fit = run(bayesian_ridge, call, options);
               return Fields(fit, call.single_target)
                   .add("noise_variance", fit.noise_variance)
                   .add("prior_variance", fit.prior_variance)
                   .add("alpha", fit.alpha)
                   .add("df", fit.df)
                   .add("log_evidence", fit.log_evidence)
                   .add("retained", store(fit.posterior))
                   .finish();
             });

  module.def("posterior_covariance", [](const py::dict& fields, int threads) {
    const BayesianRidgeFit fit = load_bayesian(fields);
    return to_array(released([&] { return fit.covariance(interruptible(threads)); }));
  });

  module.def("posterior_spreads",
             [](const py::dict& fields, py::handle x, py::handle weights, int threads) {
               const BayesianRidgeFit fit = load_bayesian(fields);
               const Predictors rows = predictors_of(x);
               const auto row_weights = optional_view(weights);
               return to_array(released(
                   [&] { return fit.predict_std(rows, row_weights, interruptible(threads)); }));
             });

  module.def("posterior_draws", [](const py::dict& fields, py::handle normals, int threads) {
    const BayesianRidgeFit fit = load_bayesian(fields);
    const MatrixXd columns = to_coef(normals);
    return to_array(released([&] { return fit.sample(columns, interruptible(threads)); }));
  });
}

}  // namespace snapline::bindings
