#include <exception>
#include <memory>

#include "convert.h"

namespace snapline::bindings {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

/// `coef` is (targets, p), and the result (rows, targets).
py::array predict_rows(const py::array& x, const Doubles& coef, const Doubles& intercept,
                       int threads) {
  const Index targets = intercept.size();
  if (targets == 0) throw py::value_error("The fit has no targets.");
  const Eigen::Map<const MatrixXd> columns(coef.data(), coef.size() / targets, targets);
  const Eigen::Map<const VectorXd> offsets(intercept.data(), targets);
  const MatrixView view = view_of(x);

  auto result = std::make_unique<MatrixXd>();
  {
    const py::gil_scoped_release released;
    *result = predict(view, columns, offsets, interruptible(threads));
  }
  const double* values = result->data();
  const py::capsule owner(result.release(), [](void* matrix) {
    std::default_delete<MatrixXd>()(static_cast<MatrixXd*>(matrix));
  });
  if (coef.ndim() == 1) return py::array_t<double>(view.rows, values, owner);
  return py::array_t<double, py::array::f_style>({view.rows, targets}, values, owner);
}

void translate_errors(std::exception_ptr error) {  // NOLINT(performance-unnecessary-value-param)
  try {
    std::rethrow_exception(std::move(error));
  } catch (const NoSolution& failure) {
    py::set_error(py::module_::import("snapline._errors").attr("NoSolutionError"), failure.what());
  }
}

}  // namespace
}  // namespace snapline::bindings

PYBIND11_MODULE(SNAPLINE_MODULE, module) {
  namespace bindings = snapline::bindings;
  pybind11::register_local_exception_translator(bindings::translate_errors);
  bindings::bind_least_squares(module);
  bindings::bind_elastic_net(module);
  bindings::bind_errors_in_variables(module);
  module.def("predict", bindings::predict_rows);
  module.attr("VERSION") = SNAPLINE_VERSION;
  module.attr("COMPILER") = SNAPLINE_COMPILER;
  module.attr("EIGEN_VERSION") = SNAPLINE_EIGEN_VERSION;
}
