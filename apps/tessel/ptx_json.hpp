// The syntax tree of PTX as JSON, in the form that docs/ptx.md gives.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

#include <tessel/ptx/ast.hpp>

namespace commands {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
std::string to_text(const Json& json, int indent = -1);

/// The module must have its source. It is written a top-level statement at a time.
void write_json(std::ostream& out, const tessel::ptx::Module& module);

}  // namespace commands
