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

Fields& add_curves(Fields& fields, const std::vector<ErrorCurve>& curves, Index chosen,
                   const std::vector<double>& l1_ratios) {
  const auto count = static_cast<Index>(curves.size());
  const auto by_ratio = [&](VectorXd ErrorCurve::* member) {
    py::array_t<double> rows({count, curves[0].alphas.size()});
    for (Index k = 0; k < count; ++k) {
      VectorXd::Map(rows.mutable_data(k), rows.shape(1)) = curves[k].*member;
    }
    return frozen(std::move(rows));
  };
  return add_curve(fields, curves[chosen])
      .add_array("l1_ratios", l1_ratios.data(), count)
      .add("alphas_by_ratio", by_ratio(&ErrorCurve::alphas))
      .add("cv_mean_by_ratio", by_ratio(&ErrorCurve::mean))
      .add("cv_se_by_ratio", by_ratio(&ErrorCurve::standard_error));
}

std::vector<double> to_l1_ratios(py::handle l1_ratio) {
  if (!py::isinstance<py::array>(l1_ratio)) return {to_number(l1_ratio, "l1_ratio")};
  const VectorXd values = to_vector(l1_ratio);
  return {values.begin(), values.end()};
}

SparseMatrix load_sparse_coefs(const py::dict& fields) {
  const auto p = fields["n_features"].cast<Index>();
  const auto starts = fields["coef_starts"].cast<Contiguous<int>>();
  const auto columns = fields["coef_columns"].cast<Contiguous<int>>();
  const auto values = fields["coef_values"].cast<Doubles>();
  // A damaged pickle must not lead outside the arrays.
  const auto indices = Eigen::ArrayXi::Map(columns.data(), columns.size());
  const Index count = starts.size() - 1;
  if (count < 1 || starts.data()[0] != 0 || starts.data()[count] != values.size() ||
      columns.size() != values.size() ||
      !std::is_sorted(starts.data(), starts.data() + count + 1) ||
      (indices < 0 || indices.cast<Index>() >= p).any()) {
    throw py::value_error("The path's coefficients are damaged.");
  }
  return Eigen::Map<const SparseMatrix>(p, count, values.size(), starts.data(), columns.data(),
                                        values.data());
}

void bind_paths(py::module_& module) {
  module.attr("ALPHAS") = AlphaGrid{}.count;
  module.attr("EPS") = AlphaGrid{}.eps;
  module.attr("FOLDS") = CrossValidation{}.folds;
}

}  // namespace snapline::bindings
