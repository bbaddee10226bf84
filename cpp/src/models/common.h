// What every model does on its way in and out.
#pragma once

#include <string>

#include "snapline/fit.h"
#include "solvers/solution.h"

namespace snapline::internal {

void require_method(Method method, Methods choices);
void require_stopping_rule(double tol, Index max_iter);
/// `where` is such as " in a path".
void require_one_target(const Table& table, const char* where);

/// `user` is the model or option that cannot take so wide a sparse X.
[[noreturn]] void refuse_sparse_width(const Table& table, const std::string& user,
                                      const char* advice);
[[noreturn]] void refuse_range(const std::string& what);

void require_two_samples(const Table& table, const char* user);
/// Refuses a sparse X that is too large for a decomposition, in the name of `user`.
void require_decomposable(const Table& table, const char* user);
/// Whether X is sparse, and too large for any direct route.
bool needs_iteration(const Table& table);

/// Throws unless a path of this size has such a position.
void require_position(Index position, Index size);
/// Throws unless a result's fields fit together, as they may not once they have been stored.
void require_intact(bool holds);

/// A copy of y, which is checked.
MatrixXd finite_targets(const Table& table, Team& team);

/// Throws unless an argument has a value for each column of X.
void require_length(const char* name, Index length, Index columns);

/// Throws unless a position that an argument lists is that of a column of X.
void require_column(const char* name, Index column, Index columns);

/// Adds the noise of each of a table's rows to their standard errors. It is `sigma` at a weight
/// of 1.
void add_noise(const Table& table, double sigma, Eigen::Ref<VectorXd> errors);
/// root root', exactly symmetric, with each row and column times its unit.
MatrixXd outer_gram(const MatrixXd& root, const VectorXd& units, Team& team);

constexpr double kLogTwoPi = 1.8378770664093453;

/// At its maximum, for normal noise whose variance at a weight of 1 is RSS / rows.
inline double normal_log_likelihood(double rows, double log_variance, double log_weight_sum) {
  return (log_weight_sum - rows * (kLogTwoPi + log_variance + 1)) / 2;
}

struct TargetSummary {
  double intercept;
  double rss;
  double r2;
};

/// From packed units to the user's. These throw `NoSolution` if a double cannot hold the result.
double user_coefficient(const Scaling& scaling, Index j, Index target, double packed);
TargetSummary user_summary(const Scaling& scaling, Index target, double intercept, double rss);

/// The square root of a packed sum of squares of one target.
double user_norm(const Scaling& scaling, Index target, double squares);
/// That of each target.
VectorXd user_norms(const Scaling& scaling, const VectorXd& squares);

/// Fills in a result, in the user's units.
void fill_fit(LinearFit& fit, const Scaling& scaling, const Solution& solution, Method method);

/// The complex columns that these real and imaginary parts belong to. Both ascend.
Indices complex_columns(Indices parts);
/// Such as "column 3", or "columns 0, 1 and 4".
std::string name_columns(const Indices& columns);
/// Such as "column 3 is constant", or "columns 0, 1 and 4 are linearly dependent".
std::string describe_dependence(const Scaling& scaling, const Indices& columns);

}  // namespace snapline::internal
