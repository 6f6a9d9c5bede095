// The IR as text, for people.
#pragma once

#include <string>
#include <string_view>

#include "ir/function.hpp"

namespace tessel::ir {

std::string to_string(Type type);
std::string to_string(const Function& function);

/// Adds an indented line to some code. Past a depth that no one could read, lines move no further
/// right, or the text would grow with the square of the nesting.
void append_line(std::string& code, std::size_t depth, std::string_view line);

}  // namespace tessel::ir
