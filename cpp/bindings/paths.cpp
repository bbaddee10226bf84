#include "paths.h"

#include <limits>

namespace snapline::bindings {

AlphaGrid to_grid(py::handle alphas, py::handle eps) {
  AlphaGrid grid;
  grid.eps = to_number(eps, "eps");
  if (py::isinstance<py::array>(alphas)) {
    grid.values = to_vector(alphas);
  } else {
    grid.count = to_count(alphas, "alphas", "a count or a list of values");
  }
  return grid;
}

CrossValidation to_cross_validation(py::handle cv, py::handle random_state, bool one_error) {
  CrossValidation options;
  if (one_error) options.rule = CrossValidation::Rule::kOneStandardError;
  const Index seed = to_count(random_state, "random_state");
  if (seed < 0 || seed > std::numeric_limits<std::uint32_t>::max()) {
    throw py::value_error("random_state must be from 0 to 2**32 - 1, but is " +
                          py::str(random_state).cast<std::string>() + ".");
  }
  options.seed = static_cast<std::uint32_t>(seed);
  if (!py::isinstance<py::list>(cv)) {
    options.folds = to_count(cv, "cv");
    return options;
  }
  std::vector<Split>& splits = options.splits.emplace();
  for (const py::handle split : cv) {
    const auto pair = split.cast<py::tuple>();
    splits.push_back({to_integers<Index>(pair[0]), to_integers<Index>(pair[1])});
  }
  return options;
}

Fields& add_curve(Fields& fields, const ErrorCurve& curve) {
  return fields.add_array("alphas", curve.alphas)
      .add_array("cv_mean", curve.mean)
      .add_array("cv_se", curve.standard_error)
      .add("alpha_min", curve.alphas[curve.at_min])
      .add("alpha_1se", curve.alphas[curve.at_one_standard_error]);
}

void bind_paths(py::module_& module) {
  module.attr("ALPHAS") = AlphaGrid{}.count;
  module.attr("EPS") = AlphaGrid{}.eps;
  module.attr("FOLDS") = CrossValidation{}.folds;
}

}  // namespace snapline::bindings
