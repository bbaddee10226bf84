// Between Python objects and the types of the C++ API.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <utility>

#include "snapline/fit.h"

namespace snapline::bindings {

namespace py = pybind11;

template <typename Value>
using Contiguous = py::array_t<Value, py::array::c_style | py::array::forcecast>;
using Doubles = Contiguous<double>;

/// Views an array of one or two dimensions, as Python's input adapter leaves it.
MatrixView view_of(py::handle values);
/// Views such an array, or a sparse matrix as (rows, columns, by_rows, starts, indices, values).
Predictors predictors_of(py::handle x);

/// The arguments that every model takes first: (X, y, sample_weight or None, threads).
struct Call {
  explicit Call(const py::tuple& arguments);

  Data data;
  Execution execution;
  /// Whether y had one dimension, so that the results have no axis for the targets.
  bool single_target;
};

/// Stops the call if a signal handler, such as Ctrl-C's, raises.
Execution interruptible(int threads);

/// Options, with a TypeError that names the one of the wrong type.
double to_number(py::handle value, const char* name);
Index to_count(py::handle value, const char* name, const char* expected = "an integer");
bool to_flag(py::handle value, const char* name);
VectorXd to_vector(py::handle array);
Method to_method(py::handle value, Methods choices);

py::array frozen(py::array array);

/// A result's fields, by their public names, and its warnings as (code, message) pairs.
class Fields {
 public:
  Fields(const LinearFit& fit, bool single_target);
  explicit Fields(const std::vector<Warning>& warnings);

  template <typename Value>
  Fields& add(const char* name, Value value) {
    fields_[name] = value;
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

 private:
  bool single_target_ = true;
  py::dict fields_;
  py::list warnings_;
};

/// Runs a model without the GIL.
template <typename Model, typename Options>
auto run(const Model& model, const Call& call, const Options& options) {
  const py::gil_scoped_release released;
  return model(call.data, options, call.execution);
}

void bind_least_squares(py::module_& module);
void bind_elastic_net(py::module_& module);
void bind_errors_in_variables(py::module_& module);

}  // namespace snapline::bindings
