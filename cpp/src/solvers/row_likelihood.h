#pragma once

#include "data/logistic_moments.h"
#include "solvers/newton.h"

namespace snapline::internal {

/// A Hessian of more coefficients would take many gigabytes, and is never made.
constexpr Index kMaxHessianSize = 12'000;

/// Standardised columns z, the first being the intercept's if there is one: a table's rows as a map
/// gives them, with each entry times a factor.
struct Coordinates {
  RowMap map;
  VectorXd factors;

  /// Moves the shifts to typical rows, where that is near the means. One far row then leaves the
  /// others their digits, and a dummy its exact zeros. The means are the shifts plus `offsets`, and
  /// `spreads` are the deviations of the scaled columns.
  void shift_to_medians(const Table& table, const VectorXd& offsets, const VectorXd& spreads);
};

/// The mean log-loss, from the moments of the rows. Coefficients have a run for each output.
class RowLikelihood : public Objective {
 public:
  /// The response and the coordinates must outlive it. One block of rows in `stride` is used.
  RowLikelihood(const Response& response, const Coordinates& coordinates, Team& team,
                Index stride = 1)
      : response_(&response), coordinates_(&coordinates), team_(&team), stride_(stride) {}

  Expansion expand(const VectorXd& coef, bool with_curvature) override;
  [[nodiscard]] double curvature_cost() const override;

  /// Moves `coef` from the null model to the fit of a sample, if there are rows enough. Returns a
  /// curvature to start with, or null if a fresh one is the best; and in `first`, the expansion at
  /// `coef` if it had to be made.
  std::unique_ptr<Curvature> warm_up(VectorXd& coef, double null_loss, const Penalty& penalty,
                                     Expansion& first);

 private:
  [[nodiscard]] MatrixXd hessian_of(const LogisticMoments& moments) const;

  const Response* response_;
  const Coordinates* coordinates_;
  Team* team_;
  Index stride_;
};

/// The best fit that uses no column of X.
struct NullModel {
  NullModel(const Response& response, Team& team);

  /// With these intercepts, for coordinates of this width.
  [[nodiscard]] VectorXd coef(Index width) const;

  /// One for each output, adding up to zero if there are several; none if none is fitted.
  VectorXd intercept;
  Index outputs;
  double loss = 0;
};

/// The sum of a Hessian's blocks for each output.
MatrixXd summed_blocks(const MatrixXd& hessian, Index outputs);

/// A penalty on columns, for a run of coefficients for each output that may start with an
/// intercept.
Penalty for_each_output(const Penalty& penalty, bool has_intercept, Index outputs);

}  // namespace snapline::internal
