#include "snapline/method.h"

#include <iterator>
#include <string>

#include "data/checks.h"

namespace snapline {

std::string_view to_string(Method method) {
  switch (method) {
    case Method::kAuto:
      return "auto";
    case Method::kCholesky:
      return "cholesky";
    case Method::kQr:
      return "qr";
    case Method::kSvd:
      return "svd";
    case Method::kEigen:
      return "eigen";
    case Method::kAlternating:
      return "alternating";
    case Method::kCoordinateDescent:
      return "coordinate_descent";
    case Method::kConjugateGradients:
      return "conjugate_gradients";
    case Method::kGradient:
      return "gradient";
    case Method::kNewton:
      return "newton";
    case Method::kStochasticGradient:
      return "stochastic_gradient";
    case Method::kBranchAndBound:
      return "branch_and_bound";
    case Method::kLocalSearch:
      return "local_search";
  }
  return "unknown";
}

Method parse_method(std::string_view name, Methods choices) {
  for (const Method choice : choices) {
    if (to_string(choice) == name) return choice;
  }
  std::string listed;
  for (const Method choice : choices) {
    if (!listed.empty()) listed += choice == *std::rbegin(choices) ? " or " : ", ";
    listed += internal::text('"', to_string(choice), '"');
  }
  throw InvalidInput("method", internal::text("must be ", listed, ", but is \"", name, "\"."));
}

}  // namespace snapline
