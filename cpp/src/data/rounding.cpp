#include "data/rounding.h"

#include <algorithm>
#include <cmath>

#include "data/stand_in.h"

namespace snapline::internal {
namespace {

/// The relative error to allow a value. In the narrow types real differences can be just a few
/// roundings wide, so they get one; a double may well have been through several.
double rounding_of(ScalarType type) {
  return is_narrow(type) ? 1.0 / (1 << digits_of(type)) : 2 * kEpsilon;
}

}  // namespace

int digits_of(ScalarType type) {
  constexpr int kHalfDigits = 11;
  if (type == ScalarType::kFloat16) return kHalfDigits;
  return type == ScalarType::kFloat32 ? std::numeric_limits<float>::digits
                                      : std::numeric_limits<double>::digits;
}

bool is_narrow(ScalarType type) { return digits_of(type) < digits_of(ScalarType::kFloat64); }

VectorXd own_rounding(const Table& table, const Indices& columns, Team& team) {
  VectorXd rounding = VectorXd::Zero(table.cols());
  if (const StandIn* stand_in = table.stand_in()) {
    const VectorXd& known = stand_in->totals.rounding;
    for (const Index j : columns) {
      const Index p = table.predictors();
      const Index own = j < p ? table.origin(j) : stand_in->totals.predictors + j - p;
      if (own < known.size()) rounding[j] = known[own];
    }
    return rounding(at(columns));
  }
  for (const Index j : columns) rounding[j] = rounding_of(table.column(j).type);
  // Past the type's digits every number is whole, rounded or not.
  const auto is_whole = [&](Index k, const Eigen::Map<VectorXd>& block) {
    const auto values = block.array();
    return values.abs().maxCoeff() <= std::ldexp(1.0, digits_of(table.column(columns[k]).type)) &&
           (values - values.floor()).maxCoeff() == 0;
  };
  for (const Index j : table.scan_columns(columns, team, is_whole)) rounding[j] = 0;
  return rounding(at(columns));
}

VectorXd carried_rounding(const Scaling& scaling, double relevant, Team& team) {
  const Table& table = scaling.table();
  if (table.inherited_rounding().size() > 0) return table.inherited_rounding();
  const auto reach = [&](Index j) { return std::max(1.0, scaling.level(j)); };
  VectorXd rounding = VectorXd::Zero(table.cols());
  Indices doubtful;
  for (Index j = 0; j < table.cols(); ++j) {
    if (scaling.norm()[j] == 0) continue;
    rounding[j] = rounding_of(table.column(j).type) * reach(j);
    if (rounding[j] >= relevant || table.stand_in() != nullptr) doubtful.push_back(j);
  }
  if (doubtful.empty()) return rounding;
  const VectorXd own = own_rounding(table, doubtful, team);
  for (Index k = 0; k < own.size(); ++k) rounding[doubtful[k]] = own[k] * reach(doubtful[k]);
  return rounding;
}

}  // namespace snapline::internal
