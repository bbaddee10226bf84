#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "snapline/eigen.h"

namespace snapline {

/// An argument breaks a rule. The message names both; rows and columns count from 0.
class InvalidInput : public std::invalid_argument {
 public:
  static constexpr Index kNowhere = -1;

  InvalidInput(std::string name, const std::string& complaint, Index bad_row = kNowhere,
               Index bad_column = kNowhere)
      : std::invalid_argument(name + " " + complaint),
        argument(std::move(name)),
        row(bad_row),
        column(bad_column) {}

  /// "X", "y", "sample_weight" or the name of an option.
  std::string argument;
  /// The first bad entry, if one is to blame.
  Index row;
  Index column;
};

/// The input is valid, but the model has no single answer that can be computed from it.
class NoSolution : public std::domain_error {
 public:
  enum class Cause : std::uint8_t {
    kDoesNotExist,
    kNotUnique,
    /// The method that was asked for would lose too many digits.
    kIllConditioned,
    /// The answer is beyond the range of `double`.
    kOutOfRange,
    /// The step size that was asked for is too large.
    kDiverged,
  };

  NoSolution(Cause why, const std::string& message) : std::domain_error(message), cause(why) {}

  Cause cause;
};

/// A matrix that the call needs cannot be allocated. The message gives its size.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  // A string that can be copied without throwing.
  std::runtime_error message_;
};

/// `Execution::should_stop` returned true.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("The fit was interrupted.") {}
};

/// Something that the caller should know about a fit that was returned.
struct Warning {
  enum class Code : std::uint8_t {
    /// The columns of X are dependent, and the fit is the one of least norm.
    kRankDeficient,
    /// The solver stopped before it met its tolerance.
    kNotConverged,
    /// The best alpha is the first or last that was tried.
    kEdgeOfGrid,
    /// The standard errors rest on too little: few clusters, or rows that fit themselves.
    kDoubtfulErrors,
  };

  Code code;
  std::string message;
  /// The columns of X that are concerned, ascending; with too few rows, it may be all of them.
  std::vector<Index> columns;
};

}  // namespace snapline
