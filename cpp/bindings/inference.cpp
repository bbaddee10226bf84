// What is computed after a fit of least squares, TLS or DLS, from the fields of its Python result.
#include "snapline/complex.h"
#include "stored.h"

namespace snapline::bindings {
namespace {

OlsFit load_ols(const py::dict& fields) {
  if (fields["retained"].is_none()) return {};
  auto fit = load_fit<OlsFit>(fields);
  fit.rank = fields["rank"].cast<Index>();
  fit.retained = load<RetainedMoments>(fields["retained"]);
  return fit;
}

ErrorsInVariablesFit load_corrected(const py::dict& fields) {
  auto fit = load_fit<ErrorsInVariablesFit>(fields);
  fit.noise_scale = to_vector(fields["noise_scale"]);
  return fit;
}

template <typename Scalar>
py::tuple tuple_of(Corrections<Scalar> corrections) {
  return py::make_tuple(to_array(std::move(corrections.x)), to_array(std::move(corrections.y)));
}

void bind_inference_class(py::module_& module) {
  py::class_<Inference>(module, "Inference", py::module_local())
      .def("degrees_of_freedom", &Inference::degrees_of_freedom)
      .def("standard_errors",
           [](const Inference& self) { return to_array(self.standard_errors()); })
      .def("intercept_errors",
           [](const Inference& self) { return to_array(self.intercept_errors()); })
      .def("t_values", [](const Inference& self) { return to_array(self.t_values()); })
      .def("covariance",
           [](const Inference& self, Index target, int threads) {
             return to_array(
                 released([&] { return self.covariance(target, interruptible(threads)); }));
           })
      .def("f_statistic",
           [](const Inference& self, int threads) {
             return to_array(released([&] { return self.f_statistic(interruptible(threads)); }));
           })
      .def("condition_number",
           [](const Inference& self, int threads) {
             return released([&] { return self.condition_number(interruptible(threads)); });
           })
      .def("prediction_errors",
           [](const Inference& self, py::handle x, bool of_mean, py::handle weights, int threads) {
             const Predictors rows = predictors_of(x);
             const auto row_weights = optional_view(weights);
             const Predicted kind = of_mean ? Predicted::kMean : Predicted::kObservation;
             return to_array(released([&] {
               return self.prediction_errors(rows, kind, row_weights, interruptible(threads));
             }));
           })
      .def("test", [](const Inference& self, py::handle contrasts, py::handle values, int threads) {
        const MatrixXd rows = to_matrix(contrasts);
        const VectorXd supposed = to_vector(values);
        ContrastTest test =
            released([&] { return self.test(rows, supposed, interruptible(threads)); });
        return py::make_tuple(
            to_array(std::move(test.estimates)), to_array(std::move(test.standard_errors)),
            to_array(std::move(test.t_values)), to_array(std::move(test.f_statistic)));
      });
}

}  // namespace

void bind_inference(py::module_& module) {
  bind_inference_class(module);

  module.def("ols_inference", [](const py::dict& fields, int threads) {
    const OlsFit fit = load_ols(fields);
    return released([&] { return fit.inference(interruptible(threads)); });
  });

  module.def("corrected_inference", [](const py::dict& fields, int threads) {
    if (fields["retained"].is_none()) throw py::value_error("Complex fits have no inference.");
    ErrorsInVariablesFit fit = load_corrected(fields);
    fit.retained = load<RetainedMoments>(fields["retained"]);
    return released([&] { return fit.inference(interruptible(threads)); });
  });

  module.def("ols_statistics", [](const py::dict& fields) {
    const OlsStatistics statistics = load_ols(fields).statistics();
    return Fields(is_flat(fields["coef"]))
        .add("df_resid", statistics.df_resid)
        .add_per_target("sigma", statistics.sigma)
        .add_per_target("adjusted_r2", statistics.adjusted_r2)
        .add_per_target("log_likelihood", statistics.log_likelihood)
        .add_per_target("aic", statistics.aic)
        .add_per_target("bic", statistics.bic)
        .add_per_target("train_error", statistics.train_error)
        .add_per_target("expected_test_error", statistics.expected_test_error)
        .values();
  });

  module.def("ols_diagnostics", [](const py::dict& fields, const py::tuple& arguments) {
    const OlsFit fit = load_ols(fields);
    const Call call(arguments);
    Diagnostics found = released([&] { return fit.diagnostics(call.data, call.execution); });
    const auto by_row = [flat = is_flat(fields["coef"])](MatrixXd& values) {
      return frozen(to_array(std::move(values), flat));
    };
    return Fields()
        .add_array("leverage", found.leverage)
        .add("residuals", by_row(found.residuals))
        .add("standardized_residuals", by_row(found.standardized_residuals))
        .add("studentized_residuals", by_row(found.studentized_residuals))
        .add("cooks_distance", by_row(found.cooks_distance))
        .add_array("vif", found.variance_inflation)
        .values();
  });

  module.def("corrections", [](const py::dict& fields, const py::tuple& arguments) {
    const Call call(arguments);
    if (call.is_complex) {
      ComplexFit fit = to_complex_fit(fields["coef"], fields["intercept"]);
      fit.noise_scale = to_vector(fields["noise_scale"]);
      return tuple_of(released([&] { return fit.corrections(call.data, call.execution); }));
    }
    const ErrorsInVariablesFit fit = load_corrected(fields);
    return tuple_of(released([&] { return fit.corrections(call.data, call.execution); }));
  });
}

}  // namespace snapline::bindings
