#include "models/classification.h"

#include <cmath>
#include <utility>

#include "data/checks.h"
#include "data/classes.h"
#include "data/stand_in.h"
#include "models/common.h"
#include "models/unit_columns.h"

namespace snapline::internal {

Classification::Classification(const Data& data, const LogisticSettings& settings, Team& team)
    : settings_(&settings),
      table_(data, settings.fit_intercept, team),
      classes_(read_classes(table_.y(), team)) {
  if (const StandIn* stand_in = table_.stand_in()) {
    if (!stand_in->ask) require_real_rows(stand_in, "logistic");
    if (settings.offset) require_real_rows(stand_in, "offset");
    if (settings.penalty_factor && (settings.penalty_factor->array() == 0).any())
      require_real_rows(stand_in, "A penalty_factor of 0");
  }
  require_stopping_rule(settings.tol, settings.max_iter);
  require_penalty_factor(settings.penalty_factor, table_);
  if (classes_.parts < 2) throw InvalidInput("y", "has only 1 class, but needs at least 2.");
  constexpr Index kManyClasses = 30;
  const Index rows = table_.stand_in() != nullptr ? table_.samples() : table_.rows();
  if (classes_.parts > std::max(kManyClasses, rows / 2)) {
    throw InvalidInput("y", text("has ", classes_.parts, " classes in ", rows,
                                 " rows, so it looks like a quantity. It must hold labels."));
  }
  if (settings.offset)
    require_offset(*settings.offset, table_.rows(), scores_for(classes_.parts), team);
  if (settings.balanced || settings.class_weight) weigh_classes(team);
}

void Classification::weigh_classes(Team& team) {
  VectorXd& factors = class_weight_;
  if (const std::optional<VectorXd>& given = settings_->class_weight) {
    if (settings_->balanced)
      throw InvalidInput("class_weight", "cannot be both given and balanced.");
    if (given->size() != classes_.parts) {
      throw InvalidInput("class_weight", text("has ", count_of(given->size(), "value"),
                                              ", but y has ", classes_.parts, " classes."));
    }
    for (const double weight : *given)
      require(std::isfinite(weight) && weight > 0, "class_weight", "be finite and above 0", weight);
    factors = *given;
  } else {
    const Eigen::ArrayXd sums = class_weights(table_, classes_);
    factors = (sums > 0).select(sums.mean() / sums, 1);
  }
  weights_ = weights_by_class(table_, classes_, factors);
  if (!std::isfinite(weights_.sum()) || weights_.maxCoeff() == 0)
    throw InvalidInput("class_weight", "takes the rows' weights beyond the range of float64.");
  table_ = table_.reweighted(weights_, team);
}

std::vector<Response> Classification::responses(const Table& rows, const std::string& where) const {
  const Index count = classes_.parts;
  VectorXd shares = class_weights(rows, classes_);
  if (Index empty = 0; shares.minCoeff(&empty) == 0) {
    throw InvalidInput(
        "y", text("has no row of positive weight in class ", empty,
                  ", counting the sorted classes from 0", where,
                  where.empty() ? ". Drop that class, or merge it with another."
                                : ". Use other folds, or drop or merge so rare a class."));
  }
  shares /= shares.sum();
  const std::optional<MatrixView>& offset = settings_->offset;
  if (count == 2 || settings_->multiclass == Multiclass::kMultinomial)
    return {{&rows, scores_for(count), 1, offset, std::move(shares), class_weight_}};

  std::vector<Response> result;
  for (Index k = 0; k < count; ++k) {
    const double rest = shares.head(k).sum() + shares.tail(count - 1 - k).sum();
    result.push_back({&rows, 1, k, offset, Eigen::Vector2d(rest, shares[k]), class_weight_});
    if (offset) result.back().offset = slice(*offset, {0, rows.rows()}, {k, 1});
  }
  return result;
}

void require_offset(const MatrixView& offset, Index rows, Index scores, Team& team) {
  require_same_rows("offset", offset, rows);
  if (offset.cols != scores) {
    throw InvalidInput("offset",
                       text("must have ",
                            scores == 1 ? "one column for two classes"
                                        : text("a column for each of the ", scores, " classes"),
                            ", but has ", offset.cols, "."));
  }
  require_finite("offset", offset, team);
}

LogisticSettings with_only_stopping_rule(const LogisticSettings& settings) {
  LogisticSettings plain;
  plain.tol = settings.tol;
  plain.max_iter = settings.max_iter;
  return plain;
}

void set_coefficients(PathPoint& point, const MatrixXd& coef, VectorXd intercepts) {
  const auto flat = VectorXd::Map(coef.data(), coef.size());
  point.support = support_of(flat);
  point.coef = flat(at(point.support));
  point.intercepts = std::move(intercepts);
}

PathPoint point_of(const MatrixXd& coef, VectorXd intercepts) {
  PathPoint point;
  set_coefficients(point, coef, std::move(intercepts));
  return point;
}

MatrixXd coef_of(const PathPoint& point, Index predictors, Index outputs) {
  MatrixXd coef = MatrixXd::Zero(predictors, outputs);
  VectorXd::Map(coef.data(), coef.size())(at(point.support)) = point.coef;
  return coef;
}

void to_user_units(PathPoint& point, const VectorXd& scale, const VectorXd& centre, Index outputs) {
  if (point.intercepts.size() == 0) point.intercepts.setZero(outputs);
  const Index p = centre.size();
  for (Index entry = 0, k = 0; entry < point.coef.size(); ++entry) {
    while (point.support[entry] >= (k + 1) * p) ++k;
    const Index j = point.support[entry] - k * p;
    point.intercepts[k] -= point.coef[entry] * centre[j];
    point.coef[entry] *= scale[j];
    if (!std::isfinite(point.coef[entry])) refuse_range(text("The coefficient of column ", j));
  }
  if (!point.intercepts.allFinite()) refuse_range("The intercept");
}

Warning step_warning(const std::string& subject, const PathPoint& point,
                     const LogisticSettings& settings) {
  return {Warning::Code::kNotConverged,
          text(subject, " stopped after ", count_of(point.iterations, "iteration"),
               " with a last step of ", point.gap, ", for tol=", settings.tol,
               point.iterations >= settings.max_iter
                   ? ". Raise max_iter."
                   : ". Rounding errors allow no less; raise tol or alpha."),
          {}};
}

}  // namespace snapline::internal
