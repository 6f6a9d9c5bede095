// From vectors to scalars, and back.
#pragma once

#include "ir/builder.hpp"
#include "ir/profile.hpp"

namespace tessel::lower {

/// The kernel with a scalar for each lane of each vector. Masked accesses remain, of one lane each.
ir::Function scalarize(const ir::Function& kernel);

/// The kernel with no vector of more than `limit` lanes, which is at least 64. Longer ones are
/// worked on in loops, `step` lanes at a time.
ir::Function roll_vectors(const ir::Function& kernel, unsigned limit, unsigned step);

/// A helper that takes and gives vectors of this many lanes, and runs each as the scalar one would.
ir::Function widen(const ir::Function& helper, unsigned lanes);

/// `compress`, in the widest parts for which the profile has it.
ir::Node* compress_in_parts(ir::Builder& builder, ir::Node* value, ir::Node* mask,
                            const ir::Profile& profile);

/// The address of element `index`, an unsigned i32, from `first` on.
ir::Node* element_address(ir::Builder& builder, ir::Node* first, ir::Type element, ir::Node* index);
/// The first address of new private memory for a value of this type.
ir::Node* new_temporary(ir::Builder& builder, ir::Type type);

}  // namespace tessel::lower
