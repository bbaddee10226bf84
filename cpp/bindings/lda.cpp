#include "snapline/lda.h"

#include "convert.h"

namespace snapline::bindings {
namespace {

LdaFit load_lda(const py::dict& fields) {
  LdaFit fit;
  fit.priors = to_vector(fields["priors"]);
  fit.centre = to_vector(fields["centre"]);
  fit.directions = to_matrix(fields["directions"]);
  fit.centroids = to_matrix(fields["centroids"]);
  fit.n_components = fields["n_components"].cast<Index>();
  return fit;
}

/// Binds a method that takes new rows.
template <typename Method, typename Convert>
void bind_on_rows(py::module_& module, const char* name, Method method, Convert convert) {
  module.def(name, [=](const py::dict& fields, py::handle x, int threads) {
    const LdaFit fit = load_lda(fields);
    const Predictors rows = predictors_of(x);
    return convert(released([&] { return (fit.*method)(rows, interruptible(threads)); }));
  });
}

}  // namespace

void bind_lda(py::module_& module) {
  module.def("lda", [](const py::tuple& arguments, py::handle priors, py::handle shrinkage,
                       py::handle n_components) {
    const Call call(arguments);
    LdaOptions options;
    if (!priors.is_none()) options.priors = to_vector(priors);
    if (!shrinkage.is_none()) options.shrinkage = to_number_unless(shrinkage, "shrinkage", "auto");
    if (!n_components.is_none()) options.n_components = to_count(n_components, "n_components");
    LdaFit fit = run(lda, call, options);

    // Two classes have one score: the log odds of the second.
    const bool is_binary = fit.priors.size() == 2;
    MatrixXd coef =
        is_binary ? MatrixXd(fit.coef.col(1) - fit.coef.col(0)) : MatrixXd(fit.coef.transpose());
    return Fields(is_binary)
        .add("coef", frozen(to_array(std::move(coef), is_binary)))
        .add_per_target("intercept",
                        is_binary
                            ? VectorXd::Constant(1, fit.intercept[1] - fit.intercept[0]).eval()
                            : fit.intercept)
        .add("means", frozen(to_array(std::move(fit.means))))
        .add_array("priors", fit.priors)
        .add("shrinkage", fit.shrinkage)
        .add_array("centre", fit.centre)
        .add("directions", frozen(to_array(std::move(fit.directions))))
        .add("centroids", frozen(to_array(std::move(fit.centroids))))
        .add_array("explained_variance_ratio", fit.explained_variance_ratio)
        .add("n_components", fit.n_components)
        .add("n_samples", fit.n_samples)
        .finish();
  });

  const auto as_array = [](MatrixXd matrix) { return to_array(std::move(matrix)); };
  bind_on_rows(module, "lda_transform", &LdaFit::transform, as_array);
  bind_on_rows(module, "lda_log_odds", &LdaFit::log_odds, as_array);
  bind_on_rows(module, "lda_probabilities", &LdaFit::predict_proba, as_array);
  bind_on_rows(module, "lda_classes", &LdaFit::predict, [](const std::vector<Index>& classes) {
    return py::array_t<Index>(static_cast<Index>(classes.size()), classes.data());
  });
}

}  // namespace snapline::bindings
