#include <exception>

#include "paths.h"
#include "snapline/complex.h"

namespace snapline::bindings {
namespace {

/// Runs `predict` without the GIL, and hands its matrix over to NumPy.
template <typename Coef>
py::array predictions(py::handle x, const Coef& coef, const Doubles& intercept, int threads,
                      bool flat) {
  const Predictors view = predictors_of(x);
  const Eigen::Map<const VectorXd> offsets(intercept.data(), intercept.size());
  return to_array(released([&] { return predict(view, coef, offsets, interruptible(threads)); }),
                  flat);
}

py::array predict_complex(py::handle x, py::handle coef, py::handle intercept, int threads) {
  const MatrixView view = view_of(x);
  const ComplexFit fit = to_complex_fit(coef, intercept);
  return to_array(released([&] { return fit.predict(view, interruptible(threads)); }),
                  is_flat(coef));
}

/// `coef` is (targets, p), and the result (rows, targets).
py::array predict_rows(py::handle x, const Doubles& coef, const Doubles& intercept, int threads) {
  const Index targets = intercept.size();
  if (targets == 0) throw py::value_error("The fit has no targets.");
  const Eigen::Ref<const MatrixXd> columns =
      MatrixXd::Map(coef.data(), coef.size() / targets, targets);
  return predictions(x, columns, intercept, threads, coef.ndim() == 1);
}

py::array predict_path(py::handle x, const py::dict& fields, int threads) {
  return predictions(x, load_sparse_coefs(fields), fields["intercepts"].cast<Doubles>(), threads,
                     false);
}

void translate_errors(std::exception_ptr error) {  // NOLINT(performance-unnecessary-value-param)
  try {
    std::rethrow_exception(std::move(error));
  } catch (const NoSolution& failure) {
    py::set_error(py::module_::import("snapline._errors").attr("NoSolutionError"), failure.what());
  } catch (const InvalidInput& failure) {
    if (failure.row == InvalidInput::kNowhere && failure.column == InvalidInput::kNowhere) throw;
    const py::object refusal = py::module_::import("snapline._errors").attr("bad_value");
    py::set_error(PyExc_ValueError, refusal(failure.what(), failure.argument, failure.row));
  }
}

}  // namespace
}  // namespace snapline::bindings

PYBIND11_MODULE(SNAPLINE_MODULE, module) {
  namespace bindings = snapline::bindings;
  pybind11::register_local_exception_translator(bindings::translate_errors);
  bindings::bind_least_squares(module);
  bindings::bind_inference(module);
  bindings::bind_ridge(module);
  bindings::bind_bayesian_ridge(module);
  bindings::bind_pca(module);
  bindings::bind_lda(module);
  bindings::bind_logistic(module);
  bindings::bind_moments(module);
  bindings::bind_batch(module);
  bindings::bind_paths(module);
  bindings::bind_elastic_net(module);
  bindings::bind_bridge(module);
  bindings::bind_best_subset(module);
  bindings::bind_errors_in_variables(module);
  module.def("predict", bindings::predict_rows);
  module.def("predict_complex", bindings::predict_complex);
  module.def("predict_path", bindings::predict_path);
  module.attr("VERSION") = SNAPLINE_VERSION;
  module.attr("COMPILER") = SNAPLINE_COMPILER;
  module.attr("EIGEN_VERSION") = SNAPLINE_EIGEN_VERSION;
}
