#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "data/design.h"
#include "data/sorted_design.h"
#include "models/classification.h"
#include "models/principal_scores.h"
#include "models/unit_columns.h"
#include "solvers/row_likelihood.h"

namespace snapline::internal {

/// The routes to penalised logistic fits of one table. Several threads may use it at once. The
/// table and the settings must outlive it.
class PenalisedLogistic : public UnitColumns {
 public:
  /// `ridge` is that of a single fit, whose curvature is then kept in range.
  PenalisedLogistic(const Table& table, const LogisticSettings& settings, const RidgePenalty& ridge,
                    Team& team);

  /// The least alpha at which the lasso leaves out every penalised column.
  [[nodiscard]] double largest_lasso_alpha(const Response& response, const NullModel& null_model);

  /// The fits, in the user's units, at descending alphas. Only ridge on a large sparse table takes
  /// an alpha of zero, and then no other.
  [[nodiscard]] std::vector<PathPoint> trace(const Response& response, const NullModel& null_model,
                                             const VectorXd& alphas, double l1_ratio);

  /// Whether that goes by passes over the rows, which keep all threads busy.
  [[nodiscard]] bool goes_by_rows(const Response& response, double l1_ratio) const;

 private:
  struct Request {
    const Response* response;
    const NullModel* null_model;
    /// In the solvers' terms, with the penalty at their alpha of 1.
    VectorXd alphas;
    Penalty penalty;
  };

  /// Returns nothing if it `may_decline`, and the columns are too near to dependent.
  std::vector<PathPoint> by_rows(const Request& request, bool may_decline);
  std::vector<PathPoint> by_products(const Request& request);
  std::vector<PathPoint> by_columns(const Request& request);
  std::vector<PathPoint> by_components(const Response& response, const NullModel& null_model,
                                       const VectorXd& alphas);

  std::vector<PathPoint> follow(Newton& newton, const Request& request, const Penalty& penalty,
                                VectorXd start, Expansion first, const Indices& order) const;
  void finish(std::vector<PathPoint>& points, const VectorXd& shifts, Index outputs) const;
  void centre_past_far_rows();
  void make_design();

  [[nodiscard]] TargetSize target() const { return {std::sqrt(table().weight_sum()), 0}; }
  [[nodiscard]] bool is_large_and_sparse() const;
  [[nodiscard]] bool has_unpenalised() const {
    return settings_->penalty_factor && settings_->penalty_factor->minCoeff() == 0;
  }

  const LogisticSettings* settings_;
  Team* team_;
  bool is_of_components_ = false;
  /// If so, components would lose the other rows.
  bool has_far_rows_ = false;

  // Each is made when it is first needed.
  std::mutex mutex_;
  std::optional<Design> dense_;
  std::optional<SparseDesign> sparse_;
  std::optional<SortedDesign> sorted_;
  std::optional<PrincipalScores> components_;
};

}  // namespace snapline::internal
