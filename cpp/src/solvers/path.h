#pragma once

#include <limits>
#include <utility>
#include <vector>

#include "solvers/loss.h"

namespace snapline::internal {

struct PathPoint {
  /// The columns of non-zero coefficient, ascending, and those coefficients.
  Indices support;
  VectorXd coef;
  double loss = 0;
  /// As the loss measures it.
  double gap = 0;
  Index iterations = 0;
  VectorXd intercepts{};
};

/// Minimises a loss plus its penalty at one alpha after another. It solves a batch of alphas on the
/// columns that are likely to matter, checks them all against the other columns in one pass, and
/// goes back to the first that fails.
class Path {
 public:
  /// A point is returned once its gap is within `tol` and no other column wants to join; or when
  /// its `max_iter` iterations are spent, or rounding errors allow no better.
  Path(Loss& loss, double tol, Index max_iter, Team& team);

  /// Moves to these coefficients of all columns, if they are better at this alpha than zeros.
  void start_from(const VectorXd& coef, double alpha);

  /// The least alpha that holds all coefficients with an L1 penalty at zero. It comes first.
  [[nodiscard]] double largest_alpha();

  /// The alphas descend. A later call starts where this one ends. It gives up, with fewer
  /// points, if the support outgrows `max_support` on the way.
  [[nodiscard]] std::vector<PathPoint> follow(
      const VectorXd& alphas, Index max_support = std::numeric_limits<Index>::max());

 private:
  struct Verdict : Loss::Standing {
    bool has_violator = false;
  };

  void evaluate(MatrixXd coef, VectorXd alphas);
  [[nodiscard]] Verdict judge(Index k);
  [[nodiscard]] PathPoint point(Index k, const Verdict& verdict, const Budget& budget) const;

  void choose_columns(const VectorXd& alphas);
  [[nodiscard]] VectorXd urgencies(const VectorXd& alphas) const;
  void choose(const Indices& wanted, Index limit);

  /// For each column, the alpha below which this gradient would draw it in.
  template <typename Gradient>
  [[nodiscard]] auto levels(const Gradient& gradient, double rounding = 0) const {
    return (penalty_->pulls(gradient.array()) - rounding) * inverse_l1_.array();
  }
  /// The highest level at point k among the columns that are not chosen.
  [[nodiscard]] double outside_level(Index k, double rounding);

  Loss* loss_;
  const Penalty* penalty_;
  double tol_;
  Index max_iter_;
  Team* team_;
  VectorXd inverse_l1_;

  /// The last batch. `gradients_` may have columns to spare.
  VectorXd alphas_;
  MatrixXd coefs_;
  MatrixXd gradients_;
  VectorXd values_;
  /// The point of it from which the next batch starts.
  Index here_ = 0;
};

/// The point, and its alpha, at which the L1 penalty without alpha is `bound`. If no alpha gives so
/// much, it is the limit as alpha falls to 0. The search ends at a point whose gap is above `tol`.
std::pair<double, PathPoint> meet_bound(Path& path, const Penalty& penalty, double bound,
                                        double tol);

}  // namespace snapline::internal
