#include "stored.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace snapline::bindings {
namespace {

constexpr std::array<std::string_view, 3> kFormNames{"factor", "axes", "gram"};

}  // namespace

py::object to_stored(bool value) { return py::bool_(value); }
py::object to_stored(Index value) { return value == 0 ? py::object() : py::int_(value); }
py::object to_stored(double value) { return value == 0 ? py::object() : py::float_(value); }

py::object to_stored(Covariance value) {
  return value == Covariance::kClassical ? py::object() : py::str(to_string(value));
}

py::object to_stored(RetainedRidge::Form value) {
  return py::str(kFormNames.at(static_cast<std::size_t>(value)));
}

// A number is far quicker to make than an array, and most fits have one target.
py::object to_stored(VectorXd& values) {
  if (values.size() > 1) return frozen(to_array(std::move(values)));
  return values.size() == 0 ? py::object() : py::float_(values[0]);
}

py::object to_stored(MatrixXd& values) {
  if (values.rows() == 0 && values.cols() == 0) return {};
  return frozen(to_array(std::move(values)));
}

py::object to_stored(std::optional<MatrixXd>& values) {
  return values ? to_stored(*values) : py::object();
}

py::object to_stored(std::vector<Index>& values) {
  if (values.empty()) return {};
  return frozen(py::array_t<Index>(static_cast<Index>(values.size()), values.data()));
}

py::object to_stored(std::string& text) { return py::str(text); }

void from_stored(py::handle stored, bool& value) { value = stored.cast<bool>(); }
void from_stored(py::handle stored, Index& value) { value = stored.cast<Index>(); }
void from_stored(py::handle stored, double& value) { value = stored.cast<double>(); }
void from_stored(py::handle stored, VectorXd& values) { values = to_vector(stored); }
void from_stored(py::handle stored, MatrixXd& values) { values = to_matrix(stored); }
void from_stored(py::handle stored, std::optional<MatrixXd>& values) { values = to_matrix(stored); }
void from_stored(py::handle stored, std::vector<Index>& values) {
  values = to_integers<Index>(stored);
}

void from_stored(py::handle stored, Covariance& value) {
  value = parse_covariance(stored.cast<std::string_view>());
}

void from_stored(py::handle stored, RetainedRidge::Form& value) {
  const auto* name =
      std::find(kFormNames.begin(), kFormNames.end(), stored.cast<std::string_view>());
  if (name == kFormNames.end()) throw py::value_error("The fit is damaged: its form is unknown.");
  value = static_cast<RetainedRidge::Form>(name - kFormNames.begin());
}

void from_stored(py::handle stored, std::string& text) { text = stored.cast<std::string>(); }

}  // namespace snapline::bindings
