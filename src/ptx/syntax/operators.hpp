// How operators are spelt, and how tightly they bind.
#pragma once

#include <array>

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

struct OperatorRow {
  std::string_view spelling;
  int precedence;
};

inline constexpr int conditional_precedence = 1;
inline constexpr int unary_precedence = 12;

/// In the order of `BinaryOperator`.
inline constexpr std::array<OperatorRow, 19> binary_operators = {{{"*", 11},
                                                                  {"/", 11},
                                                                  {"%", 11},
                                                                  {"+", 10},
                                                                  {"-", 10},
                                                                  {"<<", 9},
                                                                  {">>", 9},
                                                                  {"<", 8},
                                                                  {">", 8},
                                                                  {"<=", 8},
                                                                  {">=", 8},
                                                                  {"==", 7},
                                                                  {"!=", 7},
                                                                  {"&", 6},
                                                                  {"^", 5},
                                                                  {"|", 4},
                                                                  {"&&", 3},
                                                                  {"||", 2},
                                                                  {"=", 0}}};

/// In the order of `UnaryOperator`.
inline constexpr std::array<std::string_view, 6> unary_operators = {"+", "-",      "!",
                                                                    "~", "(.s64)", "(.u64)"};

/// In the order of `Linkage`.
inline constexpr std::array<std::string_view, 5> linkages = {"", "extern", "visible", "weak",
                                                             "common"};

}  // namespace tessel::ptx
