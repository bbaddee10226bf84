#include "snapline/batch.h"

#include "convert.h"

namespace snapline::bindings {
namespace {

/// `settings` is (fit_intercept, alpha, skip_missing).
template <typename Options>
Options batch_options(const py::tuple& settings) {
  Options options;
  options.fit_intercept = to_flag(settings[0], "fit_intercept");
  options.alpha = to_number(settings[1], "alpha");
  options.skip_missing = settings[2].cast<bool>();
  return options;
}

Fields batch_fields(BatchFit& fit, double alpha) {
  const auto by_fit = [](MatrixXd& values) -> py::object {
    return frozen(to_array(std::move(values))).attr("T");
  };
  const auto whole = [](auto& values) -> py::object { return frozen(to_array(std::move(values))); };
  py::array_t<std::uint8_t> codes(static_cast<Index>(fit.status.size()));
  std::transform(fit.status.begin(), fit.status.end(), codes.mutable_data(),
                 [](FitStatus status) { return static_cast<std::uint8_t>(status); });
  Fields fields;
  fields.add("coefs", by_fit(fit.coefs))
      .add("intercepts", whole(fit.intercepts))
      .add("stderrs", alpha > 0 ? py::none() : by_fit(fit.stderrs))
      .add("intercept_stderrs", alpha > 0 ? py::none() : whole(fit.intercept_stderrs))
      .add("r2", whole(fit.r2))
      .add("n_samples", whole(fit.n_samples))
      .add("status_codes", frozen(codes))
      .add("alpha", alpha);
  return fields;
}

}  // namespace

void bind_batch(py::module_& module) {
  module.def("grouped_ols", [](const py::tuple& arguments, const py::tuple& settings,
                               py::handle groups, Index count) {
    const Call call(arguments);
    const auto options = batch_options<BatchOptions>(settings);
    const std::optional<MatrixView> labels = optional_view(groups);
    BatchFit fit = released([&] {
      return labels ? grouped_ols(call.data, *labels, count, options, call.execution)
                    : grouped_ols(call.data, count, options, call.execution);
    });
    return batch_fields(fit, options.alpha).values();
  });

  module.def("rolling_ols", [](const py::tuple& arguments, const py::tuple& settings,
                               py::handle window, py::handle halflife, py::handle min_rows) {
    const Call call(arguments);
    auto options = batch_options<RollingOptions>(settings);
    if (!window.is_none()) options.window = to_count(window, "window");
    if (!halflife.is_none()) options.halflife = to_number(halflife, "halflife");
    if (!min_rows.is_none()) options.min_rows = to_count(min_rows, "min_rows");
    RollingFit fit = run(rolling_ols, call, options);
    return batch_fields(fit, options.alpha)
        .add("forecast", frozen(to_array(std::move(fit.forecast))))
        .values();
  });
}

}  // namespace snapline::bindings
