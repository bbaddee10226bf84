#include "snapline/complex.h"
#include "stored.h"

namespace snapline::bindings {
namespace {

template <typename Options, typename Model, typename ComplexModel>
py::tuple corrected_outcome(const Model& model, const ComplexModel& complex_model, const Call& call,
                            const Options& options) {
  const auto outcome = [&](const auto& fit, const py::object& retained) {
    return Fields(fit, call.single_target)
        .add("correction_norm", fit.correction_norm)
        .add_array("noise_scale", fit.noise_scale)
        .add("retained", retained)
        .finish();
  };
  if (call.is_complex) return outcome(run(complex_model, call, options), py::none());
  auto fit = run(model, call, options);
  return outcome(fit, store(fit.retained));
}

}  // namespace

void bind_errors_in_variables(py::module_& module) {
  module.def("tls", [](const py::tuple& arguments, py::handle fit_intercept, py::handle method,
                       const py::list& exact_columns, py::handle noise_scale) {
    const Call call(arguments);
    TlsOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kTlsMethods);
    options.exact_columns = to_columns(exact_columns, "Each of exact_columns");
    if (!noise_scale.is_none()) options.noise_scale = to_vector(noise_scale);
    return corrected_outcome(tls, complex_tls, call, options);
  });

  module.attr("DLS_TOL") = DlsOptions{}.tol;
  module.attr("DLS_MAX_ITER") = DlsOptions{}.max_iter;
  module.def("dls", [](const py::tuple& arguments, py::handle fit_intercept, py::handle method,
                       const py::list& exact_columns, py::handle tol, py::handle max_iter,
                       py::handle step_size) {
    const Call call(arguments);
    DlsOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kDlsMethods);
    options.exact_columns = to_columns(exact_columns, "Each of exact_columns");
    if (!step_size.is_none()) options.step_size = to_number(step_size, "step_size");
    options.tol = to_number(tol, "tol");
    options.max_iter = to_count(max_iter, "max_iter");
    return corrected_outcome(dls, complex_dls, call, options);
  });
}

}  // namespace snapline::bindings
