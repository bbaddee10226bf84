find_package(doctest REQUIRED)

add_executable(snapline_tests main.cpp kernels_test.cpp logistic_test.cpp models_test.cpp
                              paths_test.cpp solvers_test.cpp statistics_test.cpp scale_test.cpp subsets_test.cpp
                              team_test.cpp)
target_include_directories(snapline_tests PRIVATE ../src)
target_link_libraries(snapline_tests PRIVATE snapline::snapline doctest::doctest)
# The tests look for NaN, whatever flags the project that builds them has.
target_compile_options(snapline_tests PRIVATE -fno-fast-math)
snapline_set_warnings(snapline_tests)
add_test(NAME snapline_tests COMMAND snapline_tests)
