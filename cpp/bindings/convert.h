// Between Python objects and the types of the C++ API.
#pragma once

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "snapline/fit.h"

namespace snapline {
struct ComplexFit;
}

namespace snapline::bindings {

namespace py = pybind11;

template <typename Value>
using Contiguous = py::array_t<Value, py::array::c_style | py::array::forcecast>;
using Doubles = Contiguous<double>;

/// Views an array of one or two dimensions, as Python's input adapter leaves it. A complex one is
/// viewed as its interleaved parts.
MatrixView view_of(py::handle values);
std::optional<MatrixView> optional_view(py::handle values);
/// Views such an array, a list of columns, or a sparse matrix as (rows, columns, by_rows, starts,
/// indices, values).
Predictors predictors_of(py::handle x);

/// From a dictionary of `parts`, which are stored moments; whether they `are_classes`; and `ask`.
Data reduced_data(py::handle reduced);

/// The arguments that every model takes first: (X, y, sample_weight or None, threads). If X is such
/// a dictionary, y only shows how many dimensions it had.
struct Call {
  explicit Call(const py::tuple& arguments);

  Data data;
  Execution execution;
  /// Whether y had one dimension, so that the results have no axis for the targets.
  bool single_target;
  /// If so, both X and y are.
  bool is_complex;
};

/// Stops the call if a signal handler, such as Ctrl-C's, raises, and passes on its progress.
Execution interruptible(int threads);

/// Options, with a TypeError that names the one of the wrong type.
double to_number(py::handle value, const char* name);
/// Nothing if it is this word.
std::optional<double> to_number_unless(py::handle value, const char* name, const char* word);
Index to_count(py::handle value, const char* name, const char* expected = "an integer");
bool to_flag(py::handle value, const char* name);
std::string_view to_text(py::handle value, const char* name);
Method to_method(py::handle value, Methods choices);

template <typename Options>
Options with_flags(py::handle fit_intercept, py::handle standardize) {
  Options options;
  options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
  options.standardize = to_flag(standardize, "standardize");
  return options;
}

/// `each` is such as "Each of include".
std::vector<Index> to_columns(const py::list& columns, const char* each);
VectorXd to_vector(py::handle array);
MatrixXd to_matrix(py::handle array);
/// From an array that is shaped as a fit's `coef`, to p x targets.
MatrixXd to_coef(py::handle array);
ComplexFit to_complex_fit(py::handle coef, py::handle intercept);
bool is_flat(py::handle array);

template <typename Integer>
std::vector<Integer> to_integers(py::handle array) {
  const auto values = array.cast<Contiguous<Integer>>();
  return {values.data(), values.data() + values.size()};
}

/// Hands a matrix over to NumPy. A vector, or a matrix that is to be `flat`, gets one dimension.
template <typename Matrix>
py::array to_array(Matrix matrix, bool flat = Matrix::IsVectorAtCompileTime) {
  using Array = py::array_t<typename Matrix::Scalar, py::array::f_style>;
  constexpr Index kQuickerToCopy = 128;
  if (matrix.size() <= kQuickerToCopy) {
    Array copy = flat ? Array(matrix.size()) : Array({matrix.rows(), matrix.cols()});
    std::copy_n(matrix.data(), matrix.size(), copy.mutable_data());
    return std::move(copy);
  }
  auto owned = std::make_unique<Matrix>(std::move(matrix));
  const py::capsule owner(owned.get(), nullptr, [](PyObject* capsule) {
    std::default_delete<Matrix>()(static_cast<Matrix*>(PyCapsule_GetPointer(capsule, nullptr)));
  });
  const Matrix& held = *owned.release();
  return flat ? Array(held.size(), held.data(), owner)
              : Array({held.rows(), held.cols()}, held.data(), owner);
}

py::array frozen(py::array array);

/// The Python string of a literal, which is made only once.
py::handle interned(const char* literal);

/// A result's fields, by their public names, and its warnings as (code, message) pairs.
class Fields {
 public:
  Fields(const LinearFit& fit, bool single_target);
  Fields(const ComplexFit& fit, bool single_target);
  explicit Fields(const std::vector<Warning>& warnings);
  explicit Fields(bool single_target = true) : single_target_(single_target) {}

  template <typename Value>
  Fields& add(const char* name, Value value) {
    fields_[interned(name)] = value;
    return *this;
  }
  Fields& add_per_target(const char* name, const VectorXd& values);
  /// A read-only copy.
  template <typename Value>
  Fields& add_array(const char* name, const Value* values, Index size) {
    return add(name, frozen(py::array_t<Value>(size, values)));
  }
  Fields& add_array(const char* name, const VectorXd& values) {
    return add_array(name, values.data(), values.size());
  }

  [[nodiscard]] py::tuple finish() const { return py::make_tuple(fields_, warnings_); }
  [[nodiscard]] py::dict values() const { return fields_; }

 private:
  template <typename Fit>
  void add_common(const Fit& fit);

  bool single_target_ = true;
  py::dict fields_;
  py::list warnings_;
};

/// Runs an action, or a model, without the GIL.
template <typename Action>
auto released(const Action& action) {
  const py::gil_scoped_release release;
  return action();
}

template <typename Model, typename Options>
auto run(const Model& model, const Call& call, const Options& options) {
  return released([&] { return model(call.data, options, call.execution); });
}

void bind_least_squares(py::module_& module);
void bind_inference(py::module_& module);
void bind_ridge(py::module_& module);
void bind_bayesian_ridge(py::module_& module);
void bind_pca(py::module_& module);
void bind_lda(py::module_& module);
void bind_logistic(py::module_& module);
void bind_moments(py::module_& module);
void bind_batch(py::module_& module);
void bind_paths(py::module_& module);
void bind_elastic_net(py::module_& module);
void bind_bridge(py::module_& module);
void bind_best_subset(py::module_& module);
void bind_errors_in_variables(py::module_& module);

}  // namespace snapline::bindings
