#pragma once

#include "data/scaling.h"

namespace snapline::internal {

/// The triangular factor of the centred, packed [X y]: by Cholesky if solves with that keep a
/// relative error of `max_error`, and otherwise by QR. This settles the scaling.
MatrixXd centred_factor(Scaling& scaling, double max_error, Team& team);

}  // namespace snapline::internal
