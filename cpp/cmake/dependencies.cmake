include(FetchContent)
find_package(Threads REQUIRED)

# The wheel's build requirement cmeel-eigen keeps its files in a folder of site-packages.
if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "from importlib.metadata import distribution as d; print(d('cmeel-eigen').locate_file('cmeel.prefix'))"
    OUTPUT_VARIABLE cmeel_prefix OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  list(APPEND CMAKE_PREFIX_PATH ${cmeel_prefix})
endif()

# An embedder's own Eigen comes first, then an installed one, then a download. 3.4.0 is left out
# because its SVD is silently wrong on some rank-deficient matrices.
if(NOT TARGET Eigen3::Eigen)
  FetchContent_Declare(
    Eigen3
    URL https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
    URL_HASH SHA256=e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec
    FIND_PACKAGE_ARGS 3.4.1...<6 CONFIG)
  set(EIGEN_BUILD_CMAKE_PACKAGE ${SNAPLINE_INSTALL})
  FetchContent_MakeAvailable(Eigen3)
  if(NOT Eigen3_VERSION)
    set(Eigen3_VERSION 5.0.1)
  endif()
endif()
