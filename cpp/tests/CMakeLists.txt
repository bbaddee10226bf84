find_package(doctest REQUIRED)

add_executable(snapline_tests main.cpp kernels_test.cpp models_test.cpp paths_test.cpp
                              solvers_test.cpp statistics_test.cpp team_test.cpp)
target_include_directories(snapline_tests PRIVATE ../src)
target_link_libraries(snapline_tests PRIVATE snapline::snapline doctest::doctest)
snapline_set_warnings(snapline_tests)
add_test(NAME snapline_tests COMMAND snapline_tests)
