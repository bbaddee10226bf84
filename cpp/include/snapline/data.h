#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

#include "snapline/eigen.h"
#include "snapline/errors.h"

namespace snapline {

/// The element types that are read in place.
enum class ScalarType : std::uint8_t {
  kFloat16,
  kFloat32,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
};

/// The tag of a C++ element type; `bool` is read as `kUInt8`.
template <typename Scalar>
constexpr ScalarType scalar_type_of() {
  if constexpr (std::is_same_v<Scalar, Eigen::half>) {
    return ScalarType::kFloat16;
  } else if constexpr (std::is_same_v<Scalar, float>) {
    return ScalarType::kFloat32;
  } else if constexpr (std::is_same_v<Scalar, double>) {
    return ScalarType::kFloat64;
  } else {
    static_assert(std::is_integral_v<Scalar> && sizeof(Scalar) <= 8,
                  "snapline reads half, float, double and integer elements");
    constexpr bool kSigned = std::is_signed_v<Scalar>;
    switch (sizeof(Scalar)) {
      case 1:
        return kSigned ? ScalarType::kInt8 : ScalarType::kUInt8;
      case 2:
        return kSigned ? ScalarType::kInt16 : ScalarType::kUInt16;
      case 4:
        return kSigned ? ScalarType::kInt32 : ScalarType::kUInt32;
      default:
        return kSigned ? ScalarType::kInt64 : ScalarType::kUInt64;
    }
  }
}

/// A read-only view of a dense matrix of any layout. The memory must outlive the view.
struct MatrixView {
  const std::byte* data = nullptr;
  ScalarType type = ScalarType::kFloat64;
  Index rows = 0;
  Index cols = 0;
  /// Bytes from one row, or column, to the next. They may be negative, zero or unaligned.
  Index row_stride = 0;
  Index col_stride = 0;
  /// Set only by `Predictors`, for columns that lie apart. Entry (i, j) is then in columns[j], at
  /// row first_row + i * row_stride, and `type` is the one among them that has the fewest digits.
  const MatrixView* columns = nullptr;
  Index first_row = 0;

  MatrixView() = default;

  /// Views an Eigen matrix, vector, array, `Map` or block. A column vector is one column.
  template <typename Derived>
  MatrixView(const Eigen::DenseBase<Derived>& matrix)  // NOLINT(*-explicit-constructor)
      : type(scalar_type_of<typename Derived::Scalar>()), rows(matrix.rows()), cols(matrix.cols()) {
    static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                  "Assign this expression to a matrix first: snapline reads memory in place");
    constexpr Index kSize = sizeof(typename Derived::Scalar);
    data = reinterpret_cast<const std::byte*>(matrix.derived().data());
    row_stride = matrix.derived().rowStride() * kSize;
    col_stride = matrix.derived().colStride() * kSize;
  }
};

/// A read-only view of a matrix in compressed rows (CSR) or columns (CSC). Indices may be unsorted,
/// and entries of the same place add up. The memory must outlive the view.
struct SparseView {
  Index rows = 0;
  Index cols = 0;
  bool by_rows = false;
  /// Each is one column. The entries of row, or column, k are from starts[k] to starts[k + 1].
  MatrixView starts;
  MatrixView indices;
  MatrixView values;

  SparseView() = default;

  /// Views an Eigen sparse matrix or `Map`. Throws `InvalidInput` if it is not compressed.
  template <typename Derived>
  explicit SparseView(const Eigen::SparseCompressedBase<Derived>& matrix)
      : rows(matrix.rows()), cols(matrix.cols()), by_rows(Derived::IsRowMajor) {
    if (!matrix.isCompressed()) throw InvalidInput("X", "must be compressed: call makeCompressed.");
    using Positions = Eigen::VectorX<typename Derived::StorageIndex>;
    const Index stored = matrix.outerIndexPtr()[matrix.outerSize()];
    starts = Positions::Map(matrix.outerIndexPtr(), matrix.outerSize() + 1);
    indices = Positions::Map(matrix.innerIndexPtr(), stored);
    values = Eigen::VectorX<typename Derived::Scalar>::Map(matrix.valuePtr(), stored);
  }
};

/// A dense or sparse X. It converts from either view, and from whatever they view.
class Predictors {
 public:
  Predictors() = default;
  // NOLINTBEGIN(*-explicit-constructor)
  Predictors(const MatrixView& view) : view_(view) {}
  Predictors(const SparseView& view) : view_(view) {}
  template <typename Derived>
  Predictors(const Eigen::DenseBase<Derived>& matrix) : view_(MatrixView(matrix)) {}
  template <typename Derived>
  Predictors(const Eigen::SparseCompressedBase<Derived>& matrix) : view_(SparseView(matrix)) {}
  // NOLINTEND(*-explicit-constructor)

  /// Views columns that lie apart in memory and may differ in type, as those of a data frame do.
  /// Throws `InvalidInput` unless each is one column, and all are equally long.
  explicit Predictors(std::vector<MatrixView> columns);

  /// One of these two is null.
  [[nodiscard]] const MatrixView* dense() const { return std::get_if<MatrixView>(&view_); }
  [[nodiscard]] const SparseView* sparse() const { return std::get_if<SparseView>(&view_); }

  [[nodiscard]] Index rows() const {
    return std::visit([](const auto& view) { return view.rows; }, view_);
  }
  [[nodiscard]] Index cols() const {
    return std::visit([](const auto& view) { return view.cols; }, view_);
  }

 private:
  std::variant<MatrixView, SparseView> view_;
  std::shared_ptr<const std::vector<MatrixView>> columns_;
};

namespace internal {
struct StandIn;
}

/// The rows that a model is fitted to, as in `ols({x, y})` or `ols({x, y, weights})`.
/// They are never modified. Every value must be finite.
struct Data {
  /// The predictors, n x p, without a column for the intercept.
  Predictors x;
  /// The targets, one in each column.
  MatrixView y;
  /// One non-negative weight for each row. Integer weights act as repeated rows.
  std::optional<MatrixView> sample_weight = std::nullopt;
  /// Set only if these rows were made from `Moments`, and then owns them.
  std::shared_ptr<const internal::StandIn> stand_in = nullptr;
};

}  // namespace snapline
