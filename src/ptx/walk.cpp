#include <tessel/ptx/walk.hpp>

namespace tessel::ptx {
namespace {

class ExpressionWalk {
 public:
  explicit ExpressionWalk(const std::function<void(Expression&)>& action) : action_(action) {}

  void enter(Statement& node) {
    visit(node, [this](auto& held) { enter(held); });
  }

 private:
  void enter(Expression& node) {
    action_(node);
    visit(node, [this](auto& held) { enter(held); });
  }
  template <Node T>
  void enter(std::vector<T>& nodes) {
    for (T& node : nodes) enter(node);
  }
  template <Node T>
  void enter(std::optional<T>& node) {
    if (node) enter(*node);
  }
  template <Node... Nodes>
  void enter_all(Nodes&... nodes) {
    (enter(nodes), ...);
  }

  void enter(Unary& node) { enter(node.operand); }
  void enter(Binary& node) { enter_all(node.left, node.right); }
  void enter(Conditional& node) { enter_all(node.condition, node.if_true, node.if_false); }
  void enter(Address& node) { enter(node.parts); }
  void enter(Element& node) { enter(node.index); }
  void enter(Vector& node) { enter(node.items); }
  void enter(List& node) { enter(node.items); }
  void enter(Apply& node) { enter_all(node.function, node.argument); }
  void enter(Instruction& node) { enter(node.operands); }
  void enter(Directive& node) { enter(node.operands); }
  void enter(Variable& node) { enter_all(node.dimensions, node.initializer); }
  void enter(Declaration& node) { enter_all(node.attributes, node.variables); }
  void enter(Signature& node) { enter_all(node.results, node.parameters, node.directives); }
  void enter(CallPrototype& node) { enter(node.signature); }
  void enter(Function& node) { enter_all(node.attributes, node.signature); }
  void enter(Location& node) { enter(node.function_name); }
  /// The other nodes hold no expression of their own.
  template <Node T>
  void enter(T& /*node*/) {}

  const std::function<void(Expression&)>& action_;
};

}  // namespace

void for_each_statement(std::vector<Statement>& list,
                        const std::function<void(Statement&)>& action) {
  for (Statement& statement : list) {
    action(statement);
    if (auto* block = statement.as<Block>()) for_each_statement(block->statements, action);
    if (auto* section = statement.as<Section>()) for_each_statement(section->statements, action);
    if (auto* function = statement.as<Function>(); function != nullptr && function->body) {
      for_each_statement(function->body->statements, action);
    }
  }
}

// A walk changes nothing by itself, so those of constant trees can share its code.
void for_each_statement(const std::vector<Statement>& list,
                        const std::function<void(const Statement&)>& action) {
  for_each_statement(const_cast<std::vector<Statement>&>(list),
                     std::function<void(Statement&)>(std::cref(action)));
}

void for_each_expression(Statement& statement, const std::function<void(Expression&)>& action) {
  ExpressionWalk(action).enter(statement);
}

void for_each_expression(const Statement& statement,
                         const std::function<void(const Expression&)>& action) {
  ExpressionWalk(std::cref(action)).enter(const_cast<Statement&>(statement));
}

}  // namespace tessel::ptx
