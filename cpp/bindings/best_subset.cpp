#include "snapline/best_subset.h"

#include <array>
#include <limits>

#include "convert.h"

namespace snapline::bindings {
namespace {

/// In the order of `Criterion`.
constexpr std::array<std::string_view, 5> kCriteria = {"aic", "bic", "bicc", "ebic", "cp"};

Criterion to_criterion(py::handle value) {
  const auto* found = std::find(kCriteria.begin(), kCriteria.end(), to_text(value, "criterion"));
  if (found != kCriteria.end()) return static_cast<Criterion>(found - kCriteria.begin());
  throw py::value_error(R"(criterion must be "bic", "aic", "cp", "bicc" or "ebic", but is )" +
                        py::repr(value).cast<std::string>() + ".");
}

py::tuple supports_of(const BestSubsetFit& fit, bool has_included) {
  py::tuple supports(fit.supports.size());
  for (std::size_t size = 0; size < fit.supports.size(); ++size) {
    const std::vector<Index>& support = fit.supports[size];
    supports[size] = has_included && support.empty()
                         ? py::object(py::none())
                         : frozen(py::array_t<Index>(static_cast<Index>(size), support.data()));
  }
  return supports;
}

}  // namespace

void bind_best_subset(py::module_& module) {
  module.attr("SUBSET_TIME_LIMIT") = BestSubsetOptions{}.time_limit;

  module.def("best_subset", [](const py::tuple& arguments, py::handle fit_intercept,
                               py::handle size, py::handle max_size, py::handle criterion,
                               py::handle alpha, const py::list& include, py::handle time_limit) {
    const Call call(arguments);
    BestSubsetOptions options;
    options.fit_intercept = to_flag(fit_intercept, "fit_intercept");
    if (!size.is_none()) options.size = to_count(size, "size");
    if (!max_size.is_none()) options.max_size = to_count(max_size, "max_size");
    if (!criterion.is_none()) options.criterion = to_criterion(criterion);
    if (!alpha.is_none()) options.alpha = to_number(alpha, "alpha");
    options.include = to_columns(include, "Each of include");
    options.time_limit = time_limit.is_none() ? std::numeric_limits<double>::infinity()
                                              : to_number(time_limit, "time_limit");

    const BestSubsetFit fit = run(best_subset, call, options);
    const py::tuple supports = supports_of(fit, !options.include.empty());
    return Fields(fit, call.single_target)
        .add("support", py::object(supports[fit.support.size()]))
        .add("supports", supports)
        .add_array("rss_by_size", fit.rss_by_size)
        .add("criterion", fit.criterion
                              ? py::cast(kCriteria.at(static_cast<std::size_t>(*fit.criterion)))
                              : py::none())
        .add_array("criterion_by_size", fit.criterion_by_size)
        .add("alpha", options.alpha ? py::cast(*options.alpha) : py::none())
        .add("proven", fit.proven)
        .finish();
  });
}

}  // namespace snapline::bindings
