#pragma once

#include <string>
#include <vector>

#include "data/reduce.h"
#include "data/response.h"
#include "snapline/logistic.h"
#include "solvers/path.h"

namespace snapline::internal {

/// The checked input of a logistic model. The data and the settings must outlive it.
class Classification {
 public:
  Classification(const Data& data, const LogisticSettings& settings, Team& team);
  Classification(const Classification&) = delete;
  Classification(Classification&&) = delete;
  Classification& operator=(const Classification&) = delete;
  Classification& operator=(Classification&&) = delete;
  ~Classification() = default;

  /// With the class weights among its weights.
  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const Partition& classes() const { return classes_; }

  /// The models to fit to the table, or to a reweighting of it: one, or one for each class.
  /// `where` is such as " in fold 2", for the message that a class has no weight.
  [[nodiscard]] std::vector<Response> responses(const Table& rows,
                                                const std::string& where = "") const;

 private:
  void weigh_classes(Team& team);

  const LogisticSettings* settings_;
  Table table_;
  Partition classes_;
  VectorXd class_weight_;
  VectorXd weights_;
};

/// Throws unless there is a finite offset for each of these rows and scores.
void require_offset(const MatrixView& offset, Index rows, Index scores, Team& team);

/// For an inner fit, whose table and responses already hold the rest.
LogisticSettings with_only_stopping_rule(const LogisticSettings& settings);

/// A point of a logistic path numbers its coefficients column by column, one output after another.
PathPoint point_of(const MatrixXd& coef, VectorXd intercepts);
void set_coefficients(PathPoint& point, const MatrixXd& coef, VectorXd intercepts);
MatrixXd coef_of(const PathPoint& point, Index predictors, Index outputs);

/// From coefficients of the columns times `scale`, less `centre`, to the user's. A point that has
/// no intercepts gets zeros.
void to_user_units(PathPoint& point, const VectorXd& scale, const VectorXd& centre, Index outputs);

/// `subject` is such as "The fit".
Warning step_warning(const std::string& subject, const PathPoint& point,
                     const LogisticSettings& settings);

}  // namespace snapline::internal
