#include "data/rounding.h"

#include <algorithm>
#include <cmath>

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

VectorXd carried_rounding(const Scaling& scaling, double relevant, Team& team) {
  const Table& table = scaling.table();
  if (table.inherited_rounding().size() > 0) return table.inherited_rounding();
  VectorXd rounding = VectorXd::Zero(table.cols());
  Indices doubtful;
  for (Index j = 0; j < table.cols(); ++j) {
    if (scaling.norm()[j] == 0) continue;
    rounding[j] = rounding_of(table.column(j).type) * std::max(1.0, scaling.level(j));
    if (rounding[j] >= relevant) doubtful.push_back(j);
  }
  if (doubtful.empty()) return rounding;

  // Past the type's digits every number is whole, rounded or not.
  const auto is_whole = [&](Index k, const Eigen::Map<VectorXd>& block) {
    const auto values = block.array();
    return values.abs().maxCoeff() <= std::ldexp(1.0, digits_of(table.column(doubtful[k]).type)) &&
           (values - values.floor()).maxCoeff() == 0;
  };
  for (const Index j : table.scan_columns(doubtful, team, is_whole)) rounding[j] = 0;
  return rounding;
}

}  // namespace snapline::internal
