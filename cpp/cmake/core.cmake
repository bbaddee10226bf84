include(GNUInstallDirs)

function(snapline_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
  # GCC 12 finds these in its own AVX-512 headers.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SNAPLINE_WARNINGS_AS_ERRORS})
endfunction()

# A function, because the wheel needs the library once for each instruction level.
function(snapline_add_core target)
  set(sources
      data/checks.cpp
      data/classes.cpp
      data/column_view.cpp
      data/dense_regression.cpp
      data/design.cpp
      data/lane_rows.cpp
      data/logistic_moments.cpp
      data/measure.cpp
      data/moments.cpp
      data/predictors.cpp
      data/reduce.cpp
      data/regression.cpp
      data/residuals.cpp
      data/rounding.cpp
      data/row_map.cpp
      data/scaling.cpp
      data/scored_rows.cpp
      data/sorted_design.cpp
      data/sparse.cpp
      data/sparse_design.cpp
      data/sparse_regression.cpp
      data/stream_rows.cpp
      data/table.cpp
      data/typical.cpp
      kernels/cholesky.cpp
      kernels/compensated.cpp
      kernels/householder.cpp
      kernels/logit.cpp
      kernels/multiply.cpp
      kernels/pack.cpp
      kernels/products.cpp
      kernels/survey.cpp
      kernels/team.cpp
      models/accumulate.cpp
      models/alpha_grid.cpp
      models/bayesian_ridge.cpp
      models/best_subset.cpp
      models/bridge.cpp
      models/classification.cpp
      models/common.cpp
      models/complex.cpp
      models/cross_validation.cpp
      models/diagnostics.cpp
      models/elastic_net.cpp
      models/elastic_net_cv.cpp
      models/elastic_net_path.cpp
      models/errors_in_variables.cpp
      models/folds.cpp
      models/gradient.cpp
      models/grouped.cpp
      models/inference.cpp
      models/information.cpp
      models/l1_fit.cpp
      models/lda.cpp
      models/lda_predict.cpp
      models/least_squares.cpp
      models/likelihood.cpp
      models/logistic.cpp
      models/logistic_cv.cpp
      models/logistic_predict.cpp
      models/method.cpp
      models/online_logistic.cpp
      models/pca.cpp
      models/penalised_logistic.cpp
      models/pencil.cpp
      models/predict.cpp
      models/principal_scores.cpp
      models/retained.cpp
      models/ridge_analysis.cpp
      models/ridge_cv.cpp
      models/ridge_path.cpp
      models/robust.cpp
      models/rolling.cpp
      models/scores.cpp
      models/stream.cpp
      models/subset_choice.cpp
      models/test_error.cpp
      models/tikhonov.cpp
      models/unit_columns.cpp
      models/unit_problem.cpp
      solvers/active_set.cpp
      solvers/active_set_dependence.cpp
      solvers/active_set_steps.cpp
      solvers/axes.cpp
      solvers/bound.cpp
      solvers/bridge_descent.cpp
      solvers/centred_factor.cpp
      solvers/column_basis.cpp
      solvers/column_likelihood.cpp
      solvers/coordinate_descent.cpp
      solvers/curvature.cpp
      solvers/data_least_squares.cpp
      solvers/decomposition.cpp
      solvers/dual_newton.cpp
      solvers/eigensystem.cpp
      solvers/errors_in_variables.cpp
      solvers/exact_solver.cpp
      solvers/gradient_descent.cpp
      solvers/lane_factor.cpp
      solvers/lane_solver.cpp
      solvers/least_squares_gram.cpp
      solvers/least_squares_iterative.cpp
      solvers/least_squares_qr.cpp
      solvers/leave_one_out.cpp
      solvers/logistic_loss.cpp
      solvers/newton.cpp
      solvers/path.cpp
      solvers/pivoted_qr.cpp
      solvers/power_penalty.cpp
      solvers/product_solver.cpp
      solvers/questions.cpp
      solvers/refinement.cpp
      solvers/row_likelihood.cpp
      solvers/separation.cpp
      solvers/sparse_factor.cpp
      solvers/sparse_likelihood.cpp
      solvers/squared_loss.cpp
      solvers/stochastic_gradient.cpp
      solvers/subset_node.cpp
      solvers/subset_search.cpp
      solvers/subset_swaps.cpp
      solvers/subset_walk.cpp
      solvers/subsets.cpp
      solvers/svd.cpp
      solvers/sweeps.cpp
      solvers/swept_curvature.cpp
      solvers/tableau.cpp
      solvers/total_least_squares.cpp
      solvers/triangle.cpp
      solvers/updated_factor.cpp
      solvers/within_classes.cpp
      solvers/working_set.cpp
  )
  list(TRANSFORM sources PREPEND "${snapline_SOURCE_DIR}/cpp/src/")
  add_library(${target} STATIC ${sources})

  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(
    ${target}
    PUBLIC "$<BUILD_INTERFACE:${snapline_SOURCE_DIR}/cpp/include>"
           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE "${snapline_SOURCE_DIR}/cpp/src")
  target_link_libraries(${target} PUBLIC Eigen3::Eigen PRIVATE Threads::Threads)
  # One allocator for Eigen's matrices, whatever instruction set the caller is compiled for.
  target_compile_definitions(${target} PUBLIC EIGEN_MAX_ALIGN_BYTES=64 PRIVATE EIGEN_DONT_PARALLELIZE)
  # Compensated arithmetic and the checks for NaN need each operation done as it is written.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off -fno-math-errno)
  set_target_properties(
    ${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                         VISIBILITY_INLINES_HIDDEN ON)
  snapline_set_warnings(${target})
endfunction()
