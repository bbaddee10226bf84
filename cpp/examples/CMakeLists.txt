cmake_minimum_required(VERSION 3.24)
project(snapline_examples LANGUAGES CXX)
enable_testing()

set(SNAPLINE_SOURCE "" CACHE PATH "A checkout to build along; empty to use an installed snapline")
if(SNAPLINE_SOURCE)
  add_subdirectory("${SNAPLINE_SOURCE}" snapline)
else()
  find_package(snapline 0.1 REQUIRED)
endif()

add_executable(line line.cpp)
target_link_libraries(line PRIVATE snapline::snapline)

add_executable(calibration calibration.cpp)
target_link_libraries(calibration PRIVATE snapline::snapline)

add_executable(selection selection.cpp)
target_link_libraries(selection PRIVATE snapline::snapline)

add_executable(errors errors.cpp)
target_link_libraries(errors PRIVATE snapline::snapline)

add_test(NAME line COMMAND line)
set_tests_properties(line PROPERTIES PASS_REGULAR_EXPRESSION "^y = 1.05 \\+ 2 x\nat 10: 21.05\n$")
add_test(NAME calibration COMMAND calibration)
add_test(NAME selection COMMAND selection)
add_test(NAME errors COMMAND errors)
