// Replaces the operations that a target lacks, or has only slowly, by those that it has.
#pragma once

#include "ir/profile.hpp"

namespace tessel::lower {

ir::Function expand_operations(const ir::Function& function, const ir::Profile& profile);

}  // namespace tessel::lower
