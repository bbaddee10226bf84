#include <utility>

#include "data/checks.h"
#include "data/rounding.h"
#include "snapline/data.h"

namespace snapline {

Predictors::Predictors(std::vector<MatrixView> columns)
    : columns_(std::make_shared<const std::vector<MatrixView>>(std::move(columns))) {
  MatrixView whole;
  whole.columns = columns_->data();
  whole.row_stride = 1;
  for (const MatrixView& column : *columns_) {
    if (whole.cols == 0) whole.rows = column.rows;
    if (column.cols != 1 || column.columns != nullptr || column.rows != whole.rows) {
      throw InvalidInput(
          "X", internal::text("must list single columns of one length, but entry ", whole.cols,
                              " is ", column.rows, " x ", column.cols, "."));
    }
    if (internal::digits_of(column.type) < internal::digits_of(whole.type))
      whole.type = column.type;
    ++whole.cols;
  }
  view_ = whole;
}

}  // namespace snapline
