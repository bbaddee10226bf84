find_package(pybind11 CONFIG REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(all_levels baseline avx2 avx512)
else()
  set(all_levels baseline)
endif()
set(SNAPLINE_LEVELS "" CACHE STRING "The instruction levels to build; empty for all")
set(levels ${SNAPLINE_LEVELS})
if(NOT levels)
  set(levels ${all_levels})
endif()

set(flags_baseline "")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)

set(sources
    batch.cpp
    bayesian_ridge.cpp
    best_subset.cpp
    bridge.cpp
    convert.cpp
    elastic_net.cpp
    errors_in_variables.cpp
    inference.cpp
    lda.cpp
    least_squares.cpp
    logistic.cpp
    module.cpp
    moments.cpp
    paths.cpp
    pca.cpp
    ridge.cpp
    stored.cpp
)

# Each level is a module of its own: within one binary, the linker would merge their templates.
foreach(level IN LISTS levels)
  if(NOT level IN_LIST all_levels)
    message(FATAL_ERROR "SNAPLINE_LEVELS has '${level}', which is none of: ${all_levels}")
  endif()
  snapline_add_core(core_${level})
  target_compile_options(core_${level} PUBLIC ${flags_${level}})

  set(module _snapline_${level})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  target_link_libraries(${module} PRIVATE core_${level})
  target_compile_definitions(
    ${module}
    PRIVATE SNAPLINE_MODULE=${module} SNAPLINE_VERSION="${PROJECT_VERSION}"
            SNAPLINE_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
            SNAPLINE_EIGEN_VERSION="${Eigen3_VERSION}")
  snapline_set_warnings(${module})
  install(TARGETS ${module} DESTINATION snapline COMPONENT python)
endforeach()

Python_add_library(_snapline_cpu MODULE WITH_SOABI cpu.cpp)
list(JOIN levels " " built_levels)
target_compile_definitions(_snapline_cpu PRIVATE SNAPLINE_BUILT_LEVELS="${built_levels}")
target_compile_features(_snapline_cpu PRIVATE cxx_std_17)
snapline_set_warnings(_snapline_cpu)
install(TARGETS _snapline_cpu DESTINATION snapline COMPONENT python)
