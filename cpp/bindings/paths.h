// What the bindings of all paths and cross-validations share.
#pragma once

#include "convert.h"
#include "snapline/cross_validation.h"
#include "snapline/path.h"

namespace snapline::bindings {

AlphaGrid to_grid(py::handle alphas, py::handle eps);
/// `cv` is a count, or a list of pairs of index arrays.
CrossValidation to_cross_validation(py::handle cv, py::handle random_state, bool one_error);

Fields& add_curve(Fields& fields, const ErrorCurve& curve);

}  // namespace snapline::bindings
