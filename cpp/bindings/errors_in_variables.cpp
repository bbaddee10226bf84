#include "convert.h"
#include "snapline/dls.h"
#include "snapline/tls.h"

namespace snapline::bindings {

void bind_errors_in_variables(py::module_& module) {
  module.def("tls", [](const py::tuple& arguments, py::handle fit_intercept, py::handle method) {
    const Call call(arguments);
    TlsOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kTlsMethods);
    const TlsFit fit = run(tls, call, options);
    return Fields(fit, call.single_target).add("correction_norm", fit.correction_norm).finish();
  });

  module.attr("DLS_TOL") = DlsOptions{}.tol;
  module.attr("DLS_MAX_ITER") = DlsOptions{}.max_iter;
  module.def("dls", [](const py::tuple& arguments, py::handle fit_intercept, py::handle method,
                       py::handle tol, py::handle max_iter) {
    const Call call(arguments);
    DlsOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    options.method = to_method(method, kDlsMethods);
    options.tol = to_number(tol, "tol");
    options.max_iter = to_count(max_iter, "max_iter");
    const DlsFit fit = run(dls, call, options);
    return Fields(fit, call.single_target).add("correction_norm", fit.correction_norm).finish();
  });
}

}  // namespace snapline::bindings
