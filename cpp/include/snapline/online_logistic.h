#pragma once

#include "snapline/logistic.h"

namespace snapline {

struct OnlineLogisticOptions {
  /// The weight of the ridge penalty, as in `logistic`.
  double alpha = 0.0;
  bool fit_intercept = true;
};

/// All that an `OnlineLogistic` remembers. It is public so that it can be stored. Its arrays are
/// empty until the first rows come.
struct OnlineState {
  double alpha = 0.0;
  bool has_intercept = true;
  /// The weight that each class has had, the rows of positive weight, and the steps taken.
  VectorXd class_weights;
  Index rows = 0;
  Index steps = 0;
  /// Of the columns, with each row weighted by its curvature, and recent rows the most. Only up to
  /// 256 columns have their correlations, above the diagonal.
  VectorXd means;
  VectorXd spreads;
  MatrixXd correlations;
  /// (1 + p) x scores, for the intercept and the standardised columns: where the steps have led,
  /// and the average of such points.
  MatrixXd coef;
  MatrixXd average;
  /// The recent mean of a probability times its complement.
  double curvature = 0.0;
  /// The mean square of the weights over the square of their mean.
  double unevenness = 1.0;
  /// The weighted sum of each row's log-loss before it was learnt from.
  double loss = 0.0;
};

/// Binary or multinomial logistic regression by averaged stochastic gradient, in memory that does
/// not grow with the rows. Steps are taken in the units of a running Hessian, so they
/// need no scaling and no learning rate. The rows should come in random order.
class OnlineLogistic {
 public:
  /// These throw `InvalidInput`.
  explicit OnlineLogistic(Index classes, const OnlineLogisticOptions& options = {});
  explicit OnlineLogistic(OnlineState state);

  /// Learns from some rows, whose y has their classes, counted from 0. If it throws, or no row
  /// has weight, nothing has changed.
  void update(const Data& data, const Execution& execution = {});

  /// The fit so far, without inference. Its deviance is that of each row before it was learnt from.
  /// Throws `InvalidInput` if there have been no rows.
  [[nodiscard]] LogisticFit result() const;

  [[nodiscard]] const OnlineState& state() const { return state_; }

 private:
  OnlineState state_;
};

}  // namespace snapline
