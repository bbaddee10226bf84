#include "convert.h"

#include <algorithm>
#include <string>
#include <string_view>

namespace snapline::bindings {
namespace {

ScalarType type_of(const py::dtype& dtype) {
  const auto by_size = [&](ScalarType one, ScalarType two, ScalarType four, ScalarType eight) {
    const auto size = dtype.itemsize();
    if (size <= 2) return size == 1 ? one : two;
    return size == 4 ? four : eight;
  };
  using Type = ScalarType;
  if (dtype.itemsize() <= 8) {
    switch (dtype.kind()) {
      case 'f':
        return by_size(Type::kFloat16, Type::kFloat16, Type::kFloat32, Type::kFloat64);
      case 'i':
        return by_size(Type::kInt8, Type::kInt16, Type::kInt32, Type::kInt64);
      case 'u':
      case 'b':
        return by_size(Type::kUInt8, Type::kUInt16, Type::kUInt32, Type::kUInt64);
      default:
        break;
    }
  }
  throw py::type_error("The extension reads real numbers of up to 64 bits only.");
}

[[noreturn]] void refuse_type(py::handle value, const char* name, const char* expected) {
  PyErr_Clear();
  throw py::type_error(std::string(name) + " must be " + expected + ", not " +
                       py::type::handle_of(value).attr("__name__").cast<std::string>() + ".");
}

/// A read-only copy of a column-major matrix, transposed; or of a vector, if `flat`.
py::array frozen_copy(const double* values, Index rows, Index cols, bool flat) {
  py::array_t<double> array = flat ? py::array_t<double>(rows) : py::array_t<double>({cols, rows});
  std::copy_n(values, rows * cols, array.mutable_data());
  // pybind11 has no public way to do this, and a call to setflags costs a tenth of a small fit.
  py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return array;
}

}  // namespace

MatrixView view_of(const py::array& array) {
  const bool is_matrix = array.ndim() == 2;
  if (!is_matrix && array.ndim() != 1) throw py::value_error("Expected one or two dimensions.");
  MatrixView view;
  view.data = static_cast<const std::byte*>(array.data());
  view.type = type_of(array.dtype());
  view.rows = array.shape()[0];
  view.row_stride = array.strides()[0];
  view.cols = is_matrix ? array.shape()[1] : 1;
  view.col_stride = array.strides()[is_matrix ? 1 : 0];
  return view;
}

Call::Call(const py::tuple& arguments) : execution(interruptible(arguments[3].cast<int>())) {
  const auto array_at = [&](int index) {
    if (!py::isinstance<py::array>(arguments[index])) throw py::type_error("Expected an array.");
    return py::reinterpret_borrow<py::array>(arguments[index]);
  };
  data.x = view_of(array_at(0));
  const py::array y = array_at(1);
  data.y = view_of(y);
  single_target = y.ndim() == 1;
  if (!arguments[2].is_none()) data.sample_weight = view_of(array_at(2));
}

Execution interruptible(int threads) {
  return {threads, [] {
            const py::gil_scoped_acquire acquired;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            return false;
          }};
}

double to_number(py::handle value, const char* name) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) refuse_type(value, name, "a number");
  PyErr_Clear();
  throw py::value_error(std::string(name) + " is beyond the range of float64.");
}

Index to_count(py::handle value, const char* name) {
  const Index count = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (count == -1 && PyErr_Occurred() != nullptr) refuse_type(value, name, "an integer");
  return count;
}

bool to_flag(py::handle value, const char* name) {
  py::detail::make_caster<bool> flag;
  if (!flag.load(value, false)) refuse_type(value, name, "True or False");
  return py::detail::cast_op<bool>(flag);
}

Method to_method(py::handle value, Methods choices) {
  if (!py::isinstance<py::str>(value)) refuse_type(value, "method", "a string");
  return parse_method(value.cast<std::string_view>(), choices);
}

Fields::Fields(const LinearFit& fit, bool single_target) : single_target_(single_target) {
  add("coef", frozen_copy(fit.coef.data(), fit.coef.rows(), fit.coef.cols(), single_target));
  add_per_target("intercept", fit.intercept);
  add_per_target("rss", fit.rss);
  add_per_target("r2", fit.r2);
  add("n_samples", fit.n_samples);
  add("method", to_string(fit.method));
  for (const Warning& warning : fit.warnings) {
    const bool is_rank = warning.code == Warning::Code::kRankDeficient;
    warnings_.append(py::make_tuple(is_rank ? "rank" : "convergence", warning.message));
  }
}

Fields& Fields::add_per_target(const char* name, const VectorXd& values) {
  if (single_target_) return add(name, values[0]);
  return add(name, frozen_copy(values.data(), values.size(), 1, true));
}

}  // namespace snapline::bindings
