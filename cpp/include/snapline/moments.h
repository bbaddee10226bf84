#pragma once

#include <functional>
#include <vector>

#include "snapline/data.h"
#include "snapline/execution.h"

namespace snapline {

/// All that `Moments` holds, for storing it or sending it elsewhere. It has m = p + k columns,
/// those of X and then of y, and is empty until there has been a row of positive weight.
struct MomentsState {
  Index predictors = 0;
  /// The rows of positive weight, and the chunks that had any.
  Index samples = 0;
  Index chunks = 0;
  /// Of those rows' weights.
  double weight_sum = 0;
  double log_weight_sum = 0;
  double least_weight = 0;
  double greatest_weight = 0;
  /// m x 2. The two entries of a row add up to a mean, which so keeps all its digits.
  MatrixXd means;
  /// The upper triangle R for which R'R is the weighted covariance.
  MatrixXd factor;
  /// The relative rounding that each column's values carried; 0 for whole numbers.
  VectorXd rounding;
};

/// What every squared-loss model needs of any number of rows, in m^2 doubles. It converts to
/// `Data`, as in `ols(moments)`, and gives the fit on all its rows to the accuracy of QR. Options
/// that need the rows themselves throw `InvalidInput`.
class Moments {
 public:
  /// More would take gigabytes.
  static constexpr Index kMaxColumns = 10'000;

  Moments() = default;
  /// Throws `InvalidInput` if the state is damaged.
  explicit Moments(MomentsState state);

  /// Adds a chunk of any size. These throw `InvalidInput`, and then change nothing, if it is not
  /// finite or has other columns.
  Moments& update(const Data& chunk, const Execution& execution = {});
  Moments& merge(const Moments& other, const Execution& execution = {});
  Moments& operator+=(const Moments& other) { return merge(other); }
  friend Moments operator+(Moments left, const Moments& right) { return left += right; }

  [[nodiscard]] const MomentsState& state() const { return state_; }

  /// A few weighted rows that have the same moments. Throws `InvalidInput` if it is empty.
  operator Data() const;  // NOLINT(*-explicit-constructor)

 private:
  MomentsState state_;
};

/// For `lasso_cv` and its like: each part is the test set of one fold.
Data as_folds(const std::vector<Moments>& parts);

/// What `logistic` wants to know of rows that are held elsewhere, in parts. Its fields are only to
/// be sent along.
struct LogisticQuestion {
  bool is_of_separation = false;
  bool with_curvature = false;
  bool has_intercept = false;
  Index positive = 0;
  VectorXd class_weight;
  VectorXd scale;
  VectorXd shift;
  MatrixXd map;
  MatrixXd coef;
};

/// One part's answer. Its y numbers the classes as they are in `as_classes`.
VectorXd answer(const LogisticQuestion& question, const Data& part,
                const Execution& execution = {});

/// Puts a question to every part that has rows, and returns the sum of their answers.
using AskParts = std::function<VectorXd(const LogisticQuestion&)>;

/// For `lda`, from the moments of each class, whose y is ignored. With `ask` it also serves
/// `logistic` without an L1 penalty, which calls that on its own thread, once for each step.
Data as_classes(const std::vector<Moments>& classes, AskParts ask = nullptr);

}  // namespace snapline
