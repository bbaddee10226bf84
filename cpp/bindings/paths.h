// What the bindings of all paths and cross-validations share.
#pragma once

#include "convert.h"
#include "snapline/cross_validation.h"
#include "snapline/path.h"

namespace snapline::bindings {

AlphaGrid to_grid(py::handle alphas, py::handle eps);
/// `cv` is a count, or a list of pairs of index arrays.
CrossValidation to_cross_validation(py::handle cv, py::handle random_state, bool one_error);

/// From a number or an array.
std::vector<double> to_l1_ratios(py::handle l1_ratio);

Fields& add_curve(Fields& fields, const ErrorCurve& curve);
/// The chosen curve, and all of them as the rows of arrays.
Fields& add_curves(Fields& fields, const std::vector<ErrorCurve>& curves, Index chosen,
                   const std::vector<double>& l1_ratios);

/// Each column of the coefficients is compressed as a row is in CSR.
template <typename Path>
Fields& add_sparse_path(Fields& fields, const Path& path) {
  const SparseMatrix& coefs = path.coefs;
  return fields.add_array("alphas", path.alphas)
      .add("n_features", coefs.rows())
      .add_array("coef_starts", coefs.outerIndexPtr(), coefs.cols() + 1)
      .add_array("coef_columns", coefs.innerIndexPtr(), coefs.nonZeros())
      .add_array("coef_values", coefs.valuePtr(), coefs.nonZeros())
      .add_array("n_iters", path.n_iters.data(), path.size())
      .add_array("unconverged", path.unconverged.data(),
                 static_cast<Index>(path.unconverged.size()));
}

SparseMatrix load_sparse_coefs(const py::dict& fields);

}  // namespace snapline::bindings
