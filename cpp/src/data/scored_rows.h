#pragma once

#include "data/response.h"

namespace snapline::internal {

/// The mean log-loss of all rows, for solvers that reach X as a design Z with unit columns. Their
/// coefficients are those of standardised columns, and the Hessian is Z' diag(curvature) Z.
class ScoredRows {
 public:
  /// If there is an `order`, row i here is row order[i] of the table.
  explicit ScoredRows(const Response& response, const Indices& order = {});

  [[nodiscard]] Index depth() const { return labels_.size(); }
  /// The unit column of an intercept.
  [[nodiscard]] const VectorXd& ones() const { return roots_; }

  /// Takes Z coef to the residuals whose product with Z is the gradient, and returns the loss.
  /// `curvature` is that of `apply_logit`.
  double apply(MatrixXd& scores, MatrixXd& curvature, Team& team) const;

 private:
  VectorXd labels_;
  /// The rows' shares of the weight, their square roots, and one over those or zero.
  VectorXd shares_;
  VectorXd roots_;
  VectorXd stretches_;
  MatrixXd offsets_;
};

/// Each row's part of a Hessian: a matrix over the outputs with this diagonal, and off it minus the
/// products of the chances. With one output there are no chances.
struct RowCurvatures {
  /// From what `ScoredRows::apply` gave.
  explicit RowCurvatures(MatrixXd curvature);

  /// Multiplies each row by its matrix.
  void apply(MatrixXd& values) const;

  MatrixXd diagonal;
  MatrixXd chances;
};

}  // namespace snapline::internal
