#include "paths.h"
#include "snapline/logistic_path.h"
#include "stored.h"

namespace snapline::bindings {
namespace {

Multiclass to_multiclass(py::handle value) {
  const std::string_view name = to_text(value, "multiclass");
  if (name == "multinomial") return Multiclass::kMultinomial;
  if (name == "ovr") return Multiclass::kOneVsRest;
  throw py::value_error(R"(multiclass must be "multinomial" or "ovr", but is ")" +
                        std::string(name) + "\".");
}

const char* name_of_multiclass(Multiclass multiclass) {
  return multiclass == Multiclass::kMultinomial ? "multinomial" : "ovr";
}

/// `settings` is (fit_intercept, standardize, multiclass, class_weight, offset, penalty_factor,
/// tol, max_iter), where class_weight is an array, None, or True for balanced.
template <typename Options>
Options logistic_options(const py::tuple& settings) {
  auto options = with_flags<Options>(settings[0], settings[1]);
  options.multiclass = to_multiclass(settings[2]);
  options.balanced = py::isinstance<py::bool_>(settings[3]);
  if (!options.balanced && !settings[3].is_none()) options.class_weight = to_vector(settings[3]);
  options.offset = optional_view(settings[4]);
  if (!settings[5].is_none()) options.penalty_factor = to_vector(settings[5]);
  options.tol = to_number(settings[6], "tol");
  options.max_iter = to_count(settings[7], "max_iter");
  return options;
}

template <typename Result>
Fields shared_fields(const Result& result) {
  Fields fields(result.warnings);
  fields.add("multiclass", name_of_multiclass(result.multiclass))
      .add("l1_ratio", result.l1_ratio)
      .add("null_deviance", result.null_deviance)
      .add("n_samples", result.n_samples)
      .add("weight_sum", result.weight_sum);
  return fields;
}

Fields logistic_fields(LogisticFit& fit) {
  const bool is_binary = fit.coef.cols() == 1;
  Fields fields = shared_fields(fit);
  fields.add("coef", frozen(to_array(MatrixXd(fit.coef.transpose()), is_binary)))
      .add("intercept", is_binary ? py::cast(fit.intercept[0]) : frozen(to_array(fit.intercept)))
      .add("alpha", fit.alpha)
      .add("deviance", fit.deviance)
      .add("method", to_string(fit.method))
      .add("converged", fit.converged)
      .add("n_iter", fit.n_iter)
      .add("rank", fit.rank ? py::cast(*fit.rank) : py::none())
      .add("retained", store(fit.retained));
  return fields;
}

Fields logistic_fields(const LogisticPath& path) {
  Fields fields = shared_fields(path);
  add_sparse_path(fields, path)
      .add("intercepts",
           frozen(to_array(MatrixXd(path.intercepts.transpose()), path.intercepts.rows() == 1)))
      .add_array("deviances", path.deviances);
  return fields;
}

LogisticFit load_scores(const py::dict& fields) {
  LogisticFit fit;
  fit.coef = to_coef(fields["coef"]);
  fit.intercept = to_vector(fields["intercept"]);
  fit.multiclass = to_multiclass(fields["multiclass"]);
  return fit;
}

LogisticFit load_logistic(const py::dict& fields) {
  LogisticFit fit = load_scores(fields);
  fit.deviance = fields["deviance"].cast<double>();
  fit.n_samples = fields["n_samples"].cast<Index>();
  fit.weight_sum = fields["weight_sum"].cast<double>();
  if (!fields["rank"].is_none()) fit.rank = fields["rank"].cast<Index>();
  if (!fields["retained"].is_none()) fit.retained = load<RetainedMoments>(fields["retained"]);
  return fit;
}

LogisticPath load_logistic_path(const py::dict& fields) {
  LogisticPath path;
  path.coefs = load_sparse_coefs(fields);
  path.intercepts = to_coef(fields["intercepts"]);
  if (is_flat(fields["intercepts"])) path.intercepts.transposeInPlace();
  path.multiclass = to_multiclass(fields["multiclass"]);
  return path;
}

template <typename Result>
py::array scores_of(const Result& result, py::handle x, py::handle offset, bool as_probabilities,
                    int threads) {
  const Predictors rows = predictors_of(x);
  const auto offsets = optional_view(offset);
  const auto method = as_probabilities ? &Result::predict_proba : &Result::decision_function;
  return to_array(
      released([&] { return (result.*method)(rows, offsets, interruptible(threads)); }));
}

void bind_logistic_results(py::module_& module) {
  module.def("logistic_scores", [](const py::dict& fields, py::handle x, py::handle offset,
                                   bool as_probabilities, int threads) {
    return fields.contains("coef")
               ? scores_of(load_scores(fields), x, offset, as_probabilities, threads)
               : scores_of(load_logistic_path(fields), x, offset, as_probabilities, threads);
  });

  module.def("logistic_inference", [](const py::dict& fields, int threads) {
    const LogisticFit fit = load_logistic(fields);
    return released([&] { return fit.inference(interruptible(threads)); });
  });

  module.def("logistic_statistics", [](const py::dict& fields) {
    const LogisticStatistics statistics = load_logistic(fields).statistics();
    return Fields()
        .add("df_model", statistics.df_model)
        .add("df_resid", statistics.df_resid)
        .add("log_likelihood", statistics.log_likelihood)
        .add("aic", statistics.aic)
        .add("bic", statistics.bic)
        .values();
  });
}

void bind_online_logistic(py::module_& module) {
  module.def("online_start", [](Index classes, py::handle alpha, py::handle fit_intercept) {
    OnlineState state = OnlineLogistic(classes, {to_number(alpha, "alpha"),
                                                 to_flag(fit_intercept, "fit_intercept")})
                            .state();
    return store(state);
  });

  module.def("online_update", [](py::handle stored, const py::tuple& arguments) {
    OnlineLogistic learner(load<OnlineState>(stored));
    const Call call(arguments);
    released([&] { learner.update(call.data, call.execution); });
    OnlineState state = learner.state();
    return store(state);
  });

  module.def("online_result", [](py::handle stored) {
    LogisticFit fit = OnlineLogistic(load<OnlineState>(stored)).result();
    return logistic_fields(fit).values();
  });
}

}  // namespace

void bind_logistic(py::module_& module) {
  module.attr("LOGISTIC_TOL") = LogisticSettings{}.tol;
  module.attr("LOGISTIC_MAX_ITER") = LogisticSettings{}.max_iter;

  module.def("logistic", [](const py::tuple& arguments, const py::tuple& settings, py::handle alpha,
                            py::handle l1_ratio) {
    const Call call(arguments);
    auto options = logistic_options<LogisticOptions>(settings);
    options.alpha = to_number(alpha, "alpha");
    options.l1_ratio = to_number(l1_ratio, "l1_ratio");
    LogisticFit fit = run(logistic, call, options);
    return logistic_fields(fit).finish();
  });

  module.def("logistic_path", [](const py::tuple& arguments, const py::tuple& settings,
                                 py::handle alphas, py::handle eps, py::handle l1_ratio) {
    const Call call(arguments);
    auto options = logistic_options<LogisticPathOptions>(settings);
    options.alphas = to_grid(alphas, eps);
    options.l1_ratio = to_number(l1_ratio, "l1_ratio");
    return logistic_fields(run(logistic_path, call, options)).finish();
  });

  module.def("logistic_cv", [](const py::tuple& arguments, const py::tuple& settings,
                               py::handle alphas, py::handle eps, py::handle l1_ratio,
                               py::handle cv, py::handle random_state, bool one_error) {
    const Call call(arguments);
    auto options = logistic_options<LogisticCvOptions>(settings);
    options.alphas = to_grid(alphas, eps);
    options.l1_ratios = to_l1_ratios(l1_ratio);
    options.cv = to_cross_validation(cv, random_state, one_error);
    LogisticCvFit fit = run(logistic_cv, call, options);
    Fields fields = logistic_fields(fit);
    return add_curves(fields, fit.curves, fit.chosen_curve, options.l1_ratios)
        .add("path", logistic_fields(fit.path).values())
        .finish();
  });

  bind_logistic_results(module);
  bind_online_logistic(module);
}

}  // namespace snapline::bindings
