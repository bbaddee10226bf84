#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace snapline {

/// A route to a fit. Each model's header lists those that it accepts.
enum class Method : std::uint8_t {
  kAuto,
  kCholesky,
  kQr,
  kSvd,
  kEigen,
  kAlternating,
  kCoordinateDescent,
  kConjugateGradients,
  kGradient,
  kNewton,
  kStochasticGradient,
  kBranchAndBound,
  kLocalSearch,
};

using Methods = std::initializer_list<Method>;

/// Such as "auto", "qr" or "coordinate_descent".
std::string_view to_string(Method method);

/// The one of `choices` that has this name. Throws `InvalidInput`, listing them, if none has.
Method parse_method(std::string_view name, Methods choices);

}  // namespace snapline
