// Slang reaches threadgroup arrays through the fields of a context struct, which it also passes to
// helpers. This finds the one value that such a field is ever given.
#pragma once

#include "msl/tree.hpp"

namespace tessel::msl {

struct Binding {
  /// Of the field.
  const Type* type = nullptr;
  /// What was assigned to it.
  const Node* value = nullptr;
};

class Contexts {
 public:
  explicit Contexts(const Function& kernel) : kernel_(kernel) {}

  /// Of `context.field` or `(&context)->field`; nothing for any other member. Refuses a field that
  /// could hold anything else at that place.
  std::optional<Binding> binding_of(const Node& member);

 private:
  /// By the name of a pointer field, the members that may change it, in any function.
  using Changes = std::unordered_map<std::string_view, std::vector<const Node*>>;

  static Changes find_changes(const Symbol& context);

  const Function& kernel_;
  const Symbol* context_ = nullptr;
  Changes changes_;
};

}  // namespace tessel::msl
