// Memory operations in terms of simpler ones.
#pragma once

#include "ir/builder.hpp"

namespace tessel::lower {

/// An `atomic_update` as a loop around `compare_exchange`.
ir::Node* update_by_exchange(ir::Builder& builder, ir::Node* address, ir::Node* value,
                             ir::Atomic how);

/// A load or a store whose address may be aligned to no more than `alignment`.
ir::Node* load_in_pieces(ir::Builder& builder, ir::Node* address, ir::Type type,
                         unsigned alignment);
void store_in_pieces(ir::Builder& builder, ir::Node* address, ir::Node* value, unsigned alignment);

/// A `print` as stores to the log of the Report.
void append_to_log(ir::Builder& builder, std::uint64_t site, ir::Operands words,
                   bool has_atomics64);

}  // namespace tessel::lower
