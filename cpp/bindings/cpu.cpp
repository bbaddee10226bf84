// Tells Python which builds of the extension this machine can run. It is compiled for the baseline,
// since merely loading a build for a higher level may run its instructions.
#include <Python.h>

#include <array>

namespace {

/// The best level that the processor and the operating system support.
const char* best_level() {
#if defined(__x86_64__)
  // The compiler's checks include that the operating system saves the wider registers.
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512cd");
  if (avx2) return avx512 ? "avx512" : "avx2";
#endif
  return "baseline";
}

int add_constants(PyObject* module) {
  if (PyModule_AddStringConstant(module, "BEST_LEVEL", best_level()) < 0) return -1;
  return PyModule_AddStringConstant(module, "BUILT_LEVELS", SNAPLINE_BUILT_LEVELS);
}

}  // namespace

PyMODINIT_FUNC PyInit__snapline_cpu() {  // NOLINT(bugprone-reserved-identifier): Python's name
  static std::array<PyModuleDef_Slot, 2> slots{
      {{Py_mod_exec, reinterpret_cast<void*>(&add_constants)}, {0, nullptr}}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_snapline_cpu", nullptr, 0,      nullptr,
                                slots.data(),          nullptr,         nullptr, nullptr};
  return PyModuleDef_Init(&definition);
}
