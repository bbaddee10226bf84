#pragma once

#include "kernels/team.h"
#include "snapline/ols.h"

namespace snapline::internal {

/// Least squares on a factor F of X stacked on a weighted operator P, which is Tikhonov's problem.
/// `noise` is that in each unit column of F; it may be empty.
OlsFit fit_stacked(const MatrixXd& factor, const MatrixXd& penalty, const MatrixXd& targets,
                   const VectorXd& noise, Team& team);

/// The W, with a row for each column of the stack, for which [F; P] W is orthonormal.
MatrixXd whitener_of(const OlsFit& stacked, Team& team);

}  // namespace snapline::internal
