#include "snapline/pca.h"

#include "stored.h"

namespace snapline::bindings {
namespace {

PcaFit load_pca(const py::dict& fields) {
  PcaFit fit;
  fit.components = to_coef(fields["components"]);
  fit.mean = to_vector(fields["mean"]);
  fit.scale = to_vector(fields["scale"]);
  return fit;
}

}  // namespace

void bind_pca(py::module_& module) {
  module.def("pca", [](py::handle x, py::handle weights, py::handle n_components,
                       py::handle standardize, int threads) {
    std::optional<Moments> moments;
    if (py::isinstance<py::dict>(x)) moments.emplace(load<MomentsState>(py::list(x["parts"])[0]));
    const Predictors rows = moments ? Predictors() : predictors_of(x);
    PcaOptions options;
    options.sample_weight = optional_view(weights);
    options.standardize = to_flag(standardize, "standardize");
    if (py::isinstance<py::bool_>(n_components))
      throw py::type_error("n_components must be a number, not bool.");
    if (py::hasattr(n_components, "__index__")) {
      options.n_components = to_count(n_components, "n_components");
    } else if (!n_components.is_none()) {
      options.variance_share = to_number(n_components, "n_components");
    }
    PcaFit fit = released([&] {
      return moments ? pca(*moments, options, interruptible(threads))
                     : pca(rows, options, interruptible(threads));
    });
    return Fields()
        .add("components", py::object(frozen(to_array(std::move(fit.components))).attr("T")))
        .add_array("explained_variance", fit.explained_variance)
        .add_array("explained_variance_ratio", fit.explained_variance_ratio)
        .add_array("singular_values", fit.singular_values)
        .add_array("mean", fit.mean)
        .add_array("scale", fit.scale)
        .add("n_samples", fit.n_samples)
        .finish();
  });

  module.def("pca_transform", [](const py::dict& fields, py::handle x, int threads) {
    const PcaFit fit = load_pca(fields);
    const Predictors rows = predictors_of(x);
    return to_array(released([&] { return fit.transform(rows, interruptible(threads)); }));
  });

  module.def("pca_inverse_transform", [](const py::dict& fields, py::handle scores, int threads) {
    const PcaFit fit = load_pca(fields);
    const MatrixView rows = view_of(scores);
    return to_array(released([&] { return fit.inverse_transform(rows, interruptible(threads)); }));
  });
}

}  // namespace snapline::bindings
