#include "stored.h"

namespace snapline::bindings {
namespace {

Moments load_moments(py::handle stored) { return Moments(load<MomentsState>(stored)); }

py::object store_moments(const Moments& moments) {
  MomentsState state = moments.state();
  return store(state);
}

}  // namespace

Data reduced_data(py::handle reduced) {
  std::vector<Moments> parts;
  for (const py::handle part : reduced["parts"]) parts.push_back(load_moments(part));
  if (!reduced["are_classes"].cast<bool>()) return as_folds(parts);
  // The dictionary outlives the call, so a borrowed handle will do, and needs no GIL to be copied.
  const py::handle ask = reduced["ask"].ptr();
  if (ask.is_none()) return as_classes(parts);
  return as_classes(parts, [ask](LogisticQuestion question) {
    const py::gil_scoped_acquire acquired;
    return to_vector(ask(store(question)));
  });
}

void bind_moments(py::module_& module) {
  module.def("moments_update", [](py::handle stored, const py::tuple& arguments) {
    Moments moments = load_moments(stored);
    const Call call(arguments);
    released([&] { moments.update(call.data, call.execution); });
    return store_moments(moments);
  });

  module.def("moments_merge", [](py::handle left, py::handle right, int threads) {
    Moments moments = load_moments(left);
    const Moments other = load_moments(right);
    released([&] { moments.merge(other, interruptible(threads)); });
    return store_moments(moments);
  });

  module.def("logistic_answer", [](py::handle stored, const py::tuple& arguments) {
    const auto question = load<LogisticQuestion>(stored);
    const Call call(arguments);
    return to_array(released([&] { return answer(question, call.data, call.execution); }));
  });
}

}  // namespace snapline::bindings
