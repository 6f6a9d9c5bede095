#include <tessel/ptx/summary.hpp>

#include <algorithm>
#include <set>

#include <tessel/ptx/walk.hpp>

#include "ptx/check/symbols.hpp"
#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

void place(std::uint64_t& total, const Declaration& declaration, const Variable& variable) {
  const std::uint64_t alignment = std::max(alignment_of(declaration), 1U);
  total = (total + alignment - 1) / alignment * alignment +
          bytes_of(declaration, variable) * variable.range.value_or(1);
}

class Summarizer {
 public:
  std::vector<FunctionSummary> run(const Module& module) {
    for (const Statement& statement : module.statements) {
      if (const auto* declaration = statement.as<Declaration>()) declare(*declaration);
      const auto* function = statement.as<Function>();
      if (function == nullptr) continue;
      symbols_.declare(function->name, {.function = function});
      if (function->body) add(*function);
    }
    for (FunctionSummary& summary : summaries_) add_shared(summary);
    return std::move(summaries_);
  }

 private:
  struct Uses {
    /// Indices into `shared_`.
    std::set<std::size_t> shared;
    std::set<std::string_view> functions;
  };

  void declare(const Declaration& declaration) {
    for (const Variable& variable : declaration.variables) {
      symbols_.declare(variable.name, {&declaration, &variable}, variable.range);
      if (declaration.space != Space::shared) continue;
      shared_indices_[&variable] = shared_.size();
      shared_.emplace_back(&declaration, &variable);
    }
  }

  void add(const Function& function) {
    FunctionSummary& summary = summaries_.emplace_back(
        FunctionSummary{.name = std::string(function.name), .is_entry = function.is_entry});
    symbols_.open_scope();
    for (const Declaration& each : function.signature.parameters) {
      declare(each);
      for (const Variable& variable : each.variables) {
        summary.parameters.push_back(
            {std::string(variable.name), each.type, bytes_of(each, variable), alignment_of(each)});
      }
    }
    add(*function.body, summary, uses_[function.name]);
    symbols_.close_scope();
  }

  void add(const Block& block, FunctionSummary& summary, Uses& uses) {
    symbols_.open_scope();
    for (const Statement& statement : block.statements) {
      if (const auto* inner = statement.as<Block>()) add(*inner, summary, uses);
      if (const auto* declaration = statement.as<Declaration>()) add(*declaration, summary, uses);
      const auto* instruction = statement.as<Instruction>();
      if (instruction == nullptr) continue;
      ++summary.instructions[std::string(instruction->mnemonic())];
      for_each_expression(statement, [&](const Expression& operand) {
        if (const auto* identifier = operand.as<Identifier>()) use(identifier->name, uses);
        if (const auto* element = operand.as<Element>()) use(element->array, uses);
      });
    }
    symbols_.close_scope();
  }

  void add(const Declaration& declaration, FunctionSummary& summary, Uses& uses) {
    declare(declaration);
    for (const Variable& variable : declaration.variables) {
      if (declaration.space == Space::reg) {
        summary.registers[declaration.type] += variable.range.value_or(1);
      }
      if (declaration.space == Space::local) place(summary.local_bytes, declaration, variable);
      if (declaration.space == Space::shared) uses.shared.insert(shared_indices_[&variable]);
    }
  }

  void use(std::string_view name, Uses& uses) {
    const Symbol* symbol = symbols_.find(name);
    if (symbol == nullptr) return;
    if (symbol->function != nullptr) {
      if (!symbol->function->is_entry) uses.functions.insert(name);
    } else if (symbol->declaration->space == Space::shared) {
      uses.shared.insert(shared_indices_[symbol->variable]);
    }
  }

  void add_shared(FunctionSummary& summary) const {
    if (shared_.empty()) return;
    Uses all = {{}, {summary.name}};
    for (std::vector<std::string_view> open = {summary.name}; !open.empty();) {
      const auto found = uses_.find(open.back());
      open.pop_back();
      if (found == uses_.end()) continue;
      all.shared.insert(found->second.shared.begin(), found->second.shared.end());
      for (const std::string_view callee : found->second.functions) {
        if (all.functions.insert(callee).second) open.push_back(callee);
      }
    }
    for (const std::size_t index : all.shared) {
      const auto [declaration, variable] = shared_[index];
      if (bytes_of(*declaration, *variable) == 0) {
        summary.uses_dynamic_shared = true;
      } else {
        place(summary.shared_bytes, *declaration, *variable);
      }
    }
  }

  Symbols symbols_;
  std::vector<std::pair<const Declaration*, const Variable*>> shared_;
  std::map<const Variable*, std::size_t> shared_indices_;
  std::map<std::string_view, Uses> uses_;
  std::vector<FunctionSummary> summaries_;
};

}  // namespace

std::vector<FunctionSummary> summarize(const Module& module) { return Summarizer().run(module); }

}  // namespace tessel::ptx
