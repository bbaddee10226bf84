#pragma once

#include <vector>

#include "models/penalised_logistic.h"
#include "snapline/logistic_path.h"

namespace snapline::internal {

/// The paths of all responses of one table. The responses' table and the settings must outlive it.
class LogisticTracer {
 public:
  /// `ridge` is that of a single fit.
  LogisticTracer(std::vector<Response> responses, const LogisticSettings& settings, Team& team,
                 const RidgePenalty& ridge = {});

  /// The least alpha at which the lasso leaves out every penalised column, if the grid needs it.
  [[nodiscard]] double largest_for(const AlphaGrid& grid);
  /// How many are fitted at each alpha.
  [[nodiscard]] Index models() const { return size_of(responses_); }
  /// The alphas descend.
  [[nodiscard]] LogisticPath trace(const VectorXd& alphas, double l1_ratio);

 private:
  std::vector<Response> responses_;
  const LogisticSettings* settings_;
  Team* team_;
  PenalisedLogistic penalised_;
  std::vector<NullModel> null_models_;
};

}  // namespace snapline::internal
