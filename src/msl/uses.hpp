// Where a variable is written, in any spelling.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

enum class Access : std::uint8_t {
  read,
  write,
  /// An address or a reference gets away, so that it may be written anywhere.
  escape,
};

/// What becomes of the object that an expression names. If it `has_elements`, a subscript names a
/// part of it, where that of a pointer only reads the pointer.
Access access_of(const Node& object, bool has_elements);

/// The mentions that change a variable. Its initializer is not among them.
struct History {
  /// In the order of the text.
  std::vector<const Node*> writes;
  /// The first.
  const Node* escape = nullptr;

  /// The writes from one token to another, both included.
  std::span<const Node* const> writes_between(const Token* first, const Token* last) const;
  /// Any mention that may change it, or null.
  const Node* any_change() const { return writes.empty() ? escape : writes.front(); }
};

/// Works out each history once.
class Uses {
 public:
  const History& of(const Symbol& variable);

 private:
  std::unordered_map<const Symbol*, History> histories_;
};

}  // namespace tessel::msl
