#include "msl/context.hpp"

#include <set>

#include <fmt/core.h>

#include "msl/uses.hpp"

namespace tessel::msl {
namespace {

/// The variable in `v`, `&v`, `*&v` and so on.
const Symbol* root_of(const Node& object) {
  const Node& node = bare(object);
  return node.is(Kind::prefix, "&") || node.is(Kind::prefix, "*") ? root_of(node[0])
                                                                  : variable_of(node);
}

/// A mention with the `&` and `*` around it, and whether that is a pointer to the struct.
struct Reach {
  const Node* node;
  bool is_pointer;
};

Reach reach_of(const Node& mention) {
  Reach reach{&mention, mention.symbol->type.pointers > 0};
  while (user_of(*reach.node).is(Kind::prefix, reach.is_pointer ? "*" : "&")) {
    reach = {&user_of(*reach.node), !reach.is_pointer};
  }
  return reach;
}

[[noreturn]] void refuse_use(const Node& mention) {
  refuse(mention, fmt::format("ambiguous: '{}' holds pointers to the scratch, and this use could "
                              "change them",
                              mention.text));
}

/// The parameters, of every overload, that a pointer to the struct is passed to.
void add_parameters(const Node& mention, const Symbol& function, std::size_t position,
                    std::vector<const Symbol*>& aliases) {
  for (const Function* overload : function.overloads) {
    if (position >= overload->parameters.size()) continue;
    const Symbol* parameter = overload->parameters[position];
    const Type& type = parameter->type;
    if (type.symbol != mention.symbol->type.symbol || type.pointers != 1) refuse_use(mention);
    aliases.push_back(parameter);
  }
}

}  // namespace

Contexts::Changes Contexts::find_changes(const Symbol& context) {
  Changes changes;
  std::set<std::pair<const Symbol*, std::size_t>> followed;
  std::vector<const Symbol*> aliases = {&context};
  while (!aliases.empty()) {
    const Symbol* alias = aliases.back();
    aliases.pop_back();
    for (const Node* mention : alias->mentions) {
      const auto [node, is_pointer] = reach_of(*mention);
      const Node& use = user_of(*node);
      if (use.kind == Kind::member) {
        if (access_of(use, false) != Access::read) changes[use.last->text].push_back(&use);
        continue;
      }
      const Symbol* callee = use.kind == Kind::call && is_pointer ? use[0].symbol : nullptr;
      if (callee == nullptr || callee->role != Symbol::Role::function) refuse_use(*mention);
      const std::size_t position = argument_position(wrapped(*node));
      if (followed.emplace(callee, position).second) {
        add_parameters(*mention, *callee, position, aliases);
      }
    }
  }
  return changes;
}

std::optional<Binding> Contexts::binding_of(const Node& member) {
  const Symbol* context = root_of(member[0]);
  if (context == nullptr || context->type.symbol == nullptr || !context->type.is_plain() ||
      context->type.space != Space::thread || !kernel_.body->contains(*context->declaration)) {
    return {};
  }
  const std::string_view name = member.last->text;
  const auto field = context->type.symbol->fields.find(name);
  if (field == context->type.symbol->fields.end() || field->second.pointers != 1 ||
      field->second.is_c_array) {
    return {};
  }
  if (context_ == nullptr) changes_ = find_changes(*(context_ = context));
  if (context_ != context) refuse(member, "ambiguous: the scratch is reached through two structs");

  const std::vector<const Node*>& changes = changes_[name];
  if (changes.size() > 1) {
    refuse(*changes[1], fmt::format("ambiguous: '{}' may be pointed elsewhere here", name));
  }
  const Node* binding = changes.empty() ? nullptr : &user_of(*changes[0]);
  const Node* statement = binding != nullptr ? statement_of(*binding) : nullptr;
  if (statement == nullptr || statement->parent != kernel_.body ||
      !binding->is(Kind::assignment, "=") || statement->last > member.first ||
      access_of(*changes[0], false) != Access::write) {
    refuse(member, fmt::format("ambiguous: '{}' is not pointed at one array at the start of the "
                               "kernel",
                               name));
  }
  return Binding{&field->second, &(*binding)[1]};
}

}  // namespace tessel::msl
