#include "convert.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "snapline/complex.h"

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
template <typename Matrix>
py::array frozen_copy(const Matrix& values, bool flat) {
  using Array = py::array_t<typename Matrix::Scalar>;
  Array array = flat ? Array(values.size()) : Array({values.cols(), values.rows()});
  std::copy_n(values.data(), values.size(), array.mutable_data());
  return frozen(std::move(array));
}

template <typename Scalar>
Eigen::MatrixX<Scalar> transposed_copy(py::handle array) {
  const auto values = array.cast<Contiguous<Scalar>>();
  if (values.ndim() > 2) throw py::value_error("Expected at most two dimensions.");
  if (values.ndim() < 2) return Eigen::MatrixX<Scalar>::Map(values.data(), values.size(), 1);
  return Eigen::MatrixX<Scalar>::Map(values.data(), values.shape(1), values.shape(0));
}

bool is_complex_array(py::handle array) {
  return py::reinterpret_borrow<py::array>(array).dtype().kind() == 'c';
}

const char* name_of(Warning::Code code) {
  switch (code) {
    case Warning::Code::kRankDeficient:
      return "rank";
    case Warning::Code::kEdgeOfGrid:
      return "grid";
    case Warning::Code::kDoubtfulErrors:
      return "inference";
    case Warning::Code::kNotConverged:
      break;
  }
  return "convergence";
}

}  // namespace

py::array frozen(py::array array) {
  // pybind11 has no public way to do this, and a call to setflags costs a tenth of a small fit.
  py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  return array;
}

// The GIL guards the table.
py::handle interned(const char* literal) {
  static std::unordered_map<const char*, py::handle> strings;
  py::handle& string = strings[literal];
  if (!string) string = PyUnicode_InternFromString(literal);
  if (!string) throw py::error_already_set();
  return string;
}

std::optional<MatrixView> optional_view(py::handle values) {
  return values.is_none() ? std::nullopt : std::optional(view_of(values));
}

MatrixView view_of(py::handle values) {
  if (!py::isinstance<py::array>(values)) throw py::type_error("Expected an array.");
  const auto array = py::reinterpret_borrow<py::array>(values);
  const bool is_matrix = array.ndim() == 2;
  if (!is_matrix && array.ndim() != 1) throw py::value_error("Expected one or two dimensions.");
  MatrixView view;
  view.data = static_cast<const std::byte*>(array.data());
  view.rows = array.shape()[0];
  view.row_stride = array.strides()[0];
  view.cols = is_matrix ? array.shape()[1] : 1;
  view.col_stride = array.strides()[is_matrix ? 1 : 0];
  if (!is_complex_array(array)) {
    view.type = type_of(array.dtype());
    return view;
  }
  if ((array.flags() & py::array::c_style) == 0 || array.itemsize() > 16) {
    throw py::type_error("Expected complex64 or complex128 rows that are contiguous.");
  }
  view.cols *= 2;
  view.col_stride = array.itemsize() / 2;
  view.type = view.col_stride == sizeof(float) ? ScalarType::kFloat32 : ScalarType::kFloat64;
  return view;
}

Predictors predictors_of(py::handle x) {
  if (py::isinstance<py::list>(x)) {
    std::vector<MatrixView> columns;
    for (const py::handle column : x) columns.push_back(view_of(column));
    return Predictors(std::move(columns));
  }
  if (!py::isinstance<py::tuple>(x)) return view_of(x);
  const auto parts = py::reinterpret_borrow<py::tuple>(x);
  SparseView view;
  view.rows = parts[0].cast<Index>();
  view.cols = parts[1].cast<Index>();
  view.by_rows = parts[2].cast<bool>();
  view.starts = view_of(parts[3]);
  view.indices = view_of(parts[4]);
  view.values = view_of(parts[5]);
  return view;
}

Call::Call(const py::tuple& arguments)
    : data(py::isinstance<py::dict>(arguments[0])
               ? reduced_data(arguments[0])
               : Data{predictors_of(arguments[0]), view_of(arguments[1]),
                      optional_view(arguments[2])}),
      execution(interruptible(arguments[3].cast<int>())),
      single_target(is_flat(arguments[1])),
      is_complex(is_complex_array(arguments[1])) {}

Execution interruptible(int threads) {
  return {threads,
          [] {
            const py::gil_scoped_acquire acquired;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            return false;
          },
          [](const Progress& progress) {
            const py::gil_scoped_acquire acquired;
            py::module_::import("snapline._progress")
                .attr("report")(progress.done, progress.total, progress.unit);
          }};
}

double to_number(py::handle value, const char* name) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  if (PyErr_ExceptionMatches(PyExc_OverflowError) == 0) refuse_type(value, name, "a number");
  PyErr_Clear();
  throw py::value_error(std::string(name) + " is beyond the range of float64.");
}

std::optional<double> to_number_unless(py::handle value, const char* name, const char* word) {
  if (py::isinstance<py::bool_>(value)) refuse_type(value, name, "a number or a word");
  if (!py::isinstance<py::str>(value)) return to_number(value, name);
  if (value.cast<std::string_view>() == word) return std::nullopt;
  throw py::value_error(std::string(name) + " must be a number or \"" + word + "\", but is " +
                        py::repr(value).cast<std::string>() + ".");
}

Index to_count(py::handle value, const char* name, const char* expected) {
  const Index count = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (count == -1 && PyErr_Occurred() != nullptr) refuse_type(value, name, expected);
  return count;
}

bool to_flag(py::handle value, const char* name) {
  py::detail::make_caster<bool> flag;
  if (!flag.load(value, false)) refuse_type(value, name, "True or False");
  return py::detail::cast_op<bool>(flag);
}

std::vector<Index> to_columns(const py::list& columns, const char* each) {
  std::vector<Index> indices;
  for (const py::handle column : columns) {
    indices.push_back(to_count(column, each, "a position or a name"));
  }
  return indices;
}

VectorXd to_vector(py::handle array) {
  const auto values = array.cast<Doubles>();
  return VectorXd::Map(values.data(), values.size());
}

MatrixXd to_matrix(py::handle array) {
  const auto values = array.cast<py::array_t<double, py::array::f_style | py::array::forcecast>>();
  if (values.ndim() != 2) throw py::value_error("Expected two dimensions.");
  return MatrixXd::Map(values.data(), values.shape(0), values.shape(1));
}

MatrixXd to_coef(py::handle array) { return transposed_copy<double>(array); }

ComplexFit to_complex_fit(py::handle coef, py::handle intercept) {
  ComplexFit fit;
  fit.coef = transposed_copy<std::complex<double>>(coef);
  fit.intercept = transposed_copy<std::complex<double>>(intercept).reshaped();
  return fit;
}

bool is_flat(py::handle array) {
  return py::isinstance<py::array>(array) && py::reinterpret_borrow<py::array>(array).ndim() == 1;
}

std::string_view to_text(py::handle value, const char* name) {
  if (!py::isinstance<py::str>(value)) refuse_type(value, name, "a string");
  return value.cast<std::string_view>();
}

Method to_method(py::handle value, Methods choices) {
  return parse_method(to_text(value, "method"), choices);
}

Fields::Fields(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) {
    warnings_.append(py::make_tuple(name_of(warning.code), warning.message));
  }
}

template <typename Fit>
void Fields::add_common(const Fit& fit) {
  add("coef", frozen_copy(fit.coef, single_target_));
  add("intercept", single_target_ ? py::cast(fit.intercept[0]) : frozen_copy(fit.intercept, true));
  add_per_target("rss", fit.rss);
  add_per_target("r2", fit.r2);
  add("n_samples", fit.n_samples);
  add("method", to_string(fit.method));
  add("converged", fit.converged);
  add("n_iter", fit.n_iter);
  if (fit.loss_history.size() > 0)
    add("loss_history", frozen_copy(fit.loss_history, single_target_));
}

Fields::Fields(const LinearFit& fit, bool single_target) : Fields(fit.warnings) {
  single_target_ = single_target;
  add_common(fit);
}

Fields::Fields(const ComplexFit& fit, bool single_target) : Fields(fit.warnings) {
  single_target_ = single_target;
  add_common(fit);
}

Fields& Fields::add_per_target(const char* name, const VectorXd& values) {
  if (single_target_) return add(name, values[0]);
  return add_array(name, values);
}

}  // namespace snapline::bindings
