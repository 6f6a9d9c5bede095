// The IR as text, for people.
#pragma once

#include <string>

#include "ir/function.hpp"

namespace tessel::ir {

std::string to_string(Type type);
std::string to_string(const Function& function);

}  // namespace tessel::ir
