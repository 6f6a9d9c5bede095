// Ways through the tree, to read it or to edit it.
#pragma once

#include <functional>

#include <tessel/ptx/ast.hpp>

namespace tessel::ptx {

/// A statement or an expression, `const` or not.
template <class T>
concept Choice = std::same_as<std::remove_const_t<T>, Statement> ||
                 std::same_as<std::remove_const_t<T>, Expression>;

/// Calls `visitor` with the node that `choice` holds, out of any box, and gives its result.
template <Choice T, Node Visitor>
decltype(auto) visit(T& choice, Visitor visitor) {
  return std::visit(
      [&](auto& held) -> decltype(auto) {
        if constexpr (requires { held.get(); }) {
          return visitor(*held);
        } else {
          return visitor(held);
        }
      },
      choice.node);
}

/// Calls `action` on each statement in the order of the text, those in functions, blocks and
/// sections too. A statement comes before those within it, so `action` may change or replace it.
void for_each_statement(std::vector<Statement>& list,
                        const std::function<void(Statement&)>& action);
void for_each_statement(const std::vector<Statement>& list,
                        const std::function<void(const Statement&)>& action);

/// Calls `action` on each expression of a statement's operands, dimensions and initialisers, and
/// then on those within it. It does not enter other statements.
void for_each_expression(Statement& statement, const std::function<void(Expression&)>& action);
void for_each_expression(const Statement& statement,
                         const std::function<void(const Expression&)>& action);

}  // namespace tessel::ptx
