// Turns regions into statements. A value with one use is written into that use, if nothing that it
// reads can change on the way, and the line stays short.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "ir/print.hpp"
#include "passes/known_trips.hpp"
#include "passes/matrix_loops.hpp"
#include "targets/source/addressing.hpp"
#include "targets/source/arrays.hpp"
#include "targets/source/expressions.hpp"
#include "targets/source/source.hpp"
#include "targets/source/uses.hpp"

namespace tessel::source {
namespace {

using namespace ir;
using Source = Word::Source;

constexpr std::size_t max_folded_characters = 64;
constexpr std::size_t detail_words = sizeof(Report::details) / 4;

std::string name_of(Word word, std::span<const std::string> slot_names) {
  if (word.source == Source::first_block) return fmt::format("first_block_{}", "xyz"[word.index]);
  if (word.source == Source::block_count) return fmt::format("block_count_{}", "xyz"[word.index]);
  const std::string slot =
      word.index < slot_names.size() ? slot_names[word.index] : fmt::format("slot{}", word.index);
  return word.source == Source::slot_high ? slot + "_high" : slot;
}

void add_names(std::unordered_set<std::string_view>& names, std::string_view text) {
  const auto is_in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if(end, text.end(), is_in_name);
    end = std::find_if_not(start, text.end(), is_in_name);
    names.emplace(start, end);
  }
}

/// Whether it loads matrices, and each through a pointer that it carries or does not change.
bool walks_matrices(const Node& loop) {
  bool any_moves = false;
  bool all_are_ready = true;
  std::set<const Node*> inner;
  walk(loop.body(), [&](const Node& node) {
    inner.insert(&node);
    if (node.structure != nullptr)
      inner.insert(node.structure->results.begin(), node.structure->results.end());
    if (!is(node, Instruction::fragment_load)) return;
    const Node* address = node.operand(0);
    if (address->op == Op::displace) address = address->operand(0);
    const bool moves = std::ranges::count(loop.structure->carried, address) != 0;
    any_moves |= moves;
    all_are_ready &= moves || !inner.contains(address);
  });
  return any_moves && all_are_ready;
}

class Writer {
 public:
  Writer(const Function& kernel, const Dialect& dialect, const Options& options)
      : kernel_(kernel),
        dialect_(dialect),
        uses_(kernel),
        arrays_(arrays_of(kernel)),
        orders_buffers_(barriers_for_buffers(kernel, arrays_)),
        values_(kernel.node_count()) {
    for (const Word word : kernel.interface.words)
      words_.push_back(name_of(word, options.slot_names));
    for (const Node* leaf : kernel.leaves()) {
      if (!uses_.is_used(*leaf)) continue;
      const bool is_zero = options.starts_grid && leaf->op == Op::parameter &&
                           kernel.interface.words[leaf->attribute].source == Source::first_block;
      values_[leaf->id] = is_zero ? constant(dialect, i32, 0) : leaf_value(*leaf);
    }
  }

  std::string run() {
    write_nodes(kernel_.body().nodes);
    std::unordered_set<std::string_view> names;
    add_names(names, text_);
    std::unordered_set<std::string_view> needed = names;
    std::string helpers;
    for (auto helper = dialect_.helpers.rbegin(); helper != dialect_.helpers.rend(); ++helper) {
      if (!needed.contains(helper->name)) continue;
      add_names(needed, helper->text);
      helpers.insert(0, fmt::format("{}\n", helper->text));
    }
    return dialect_.enclose({kernel_, arrays_, words_, helpers, text_, names});
  }

 private:
  Expression leaf_value(const Node& leaf) const {
    switch (leaf.op) {
      case Op::parameter: return Expression::named(words_[leaf.attribute]);
      case Op::thread_id: return Expression::named(std::string(dialect_.thread));
      case Op::block_id:
        return Expression::named(fmt::format("{}.{}", dialect_.block, "xyz"[leaf.attribute]));
      case Op::base: return dialect_.addressing->locate(dialect_, array_of(leaf), leaf, {});
      default: return constant(dialect_, leaf.type, leaf.attribute);
    }
  }

  const Array& array_of(const Node& address) const { return arrays_[address.type.memory]; }

  void line(std::string_view text) { append_line(text_, depth_, text); }

  void braced(std::string_view heading, const std::function<void()>& inside) {
    line(fmt::format("{} {{", heading));
    indented(inside);
    line("}");
  }

  void indented(const std::function<void()>& inside) {
    ++depth_;
    inside();
    --depth_;
  }

  Expression declare(std::string_view pattern, std::string_view stem, Type type,
                     std::string_view value = "") {
    const std::string name = fmt::format("{}{}", stem, counts_[stem]++);
    line(fmt::format(fmt::runtime(pattern), fmt::arg("name", name), fmt::arg("value", value),
                     fmt::arg("type", type.is_address() ? dialect_.addressing->type(
                                                              dialect_, arrays_[type.memory])
                                                        : dialect_.type(type))));
    return Expression::named(name);
  }

  Expression named(const Node& node, const Expression& value) {
    return declare(dialect_.constant, stem_of(node), node.type, value.text);
  }

  Expression take(const Node& node) {
    if (values_[node.id].reads_memory) std::erase(waiting_, &node);
    return values_[node.id];
  }

  Expressions take(Operands nodes) {
    Expressions values;
    for (const Node* node : nodes) values.push_back(take(*node));
    return values;
  }

  /// Loads that are waiting for their use must come before a statement that may write.
  void settle_loads() {
    for (const Node* node : std::exchange(waiting_, {})) {
      values_[node->id] = named(*node, values_[node->id]);
    }
  }

  /// A name plus a constant is free in an address, and would take a register all through a loop.
  bool is_displacement(const Node& node) const {
    return node.op == Op::add && node.operand(1)->is_constant() &&
           values_[node.operand(0)->id].is_simple;
  }

  void define(const Node& node, Expression value) {
    if (!uses_.is_used(node)) return;
    const bool folds = uses_.is_used_once(node) && value.text.size() <= max_folded_characters &&
                       (!uses_.is_used_far(node) || is_displacement(node));
    values_[node.id] = folds || value.is_simple ? std::move(value) : named(node, value);
    if (values_[node.id].reads_memory) waiting_.push_back(&node);
  }

  void write_pure(const Node& node) {
    Expressions operands = take(node.operands);
    const Node& first = *node.operand(0);
    define(node, first.type.is_address()
                     ? dialect_.addressing->locate(dialect_, array_of(first), node, operands)
                     : compute(dialect_, node, std::move(operands), kernel_.interface.math));
  }

  /// Writes what has an effect, or needs other threads, where it stands.
  void perform(const Node& node, const Expression& action) {
    settle_loads();
    if (node.type == none) return line(action.text + ';');
    values_[node.id] = named(node, action);
  }

  void write_access(const Node& node) {
    const Array& array = array_of(*node.operand(0));
    Expression access = dialect_.addressing->access(dialect_, array, node, take(node.operands));
    if (node.op != Op::load) return perform(node, access);
    access.reads_memory |= array.may_change;
    define(node, std::move(access));
  }

  void write_report(const Node& node) {
    std::vector<std::string> details;
    for (const Expression& detail : take(node.operands)) details.push_back(detail.text);
    details.resize(detail_words, constant(dialect_, i32, 0).text);
    line(fmt::format(fmt::runtime(dialect_.report), constant(dialect_, i32, node.attribute).text,
                     fmt::join(std::span(details).first(detail_words / 2), ", "),
                     fmt::join(std::span(details).last(detail_words / 2), ", ")));
  }

  /// Assigns as if all at once. A value past the last target is only kept from the assignments.
  Expressions assign(Operands targets, Operands sources) {
    Expressions values = take(sources);
    std::set<const Node*> changed;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto changes = [&](const Node* variable) { return changed.contains(variable); };
      if (std::ranges::any_of(values[i].variables, changes))
        values[i] = named(*sources[i], values[i]);
      if (i < targets.size() && sources[i] != targets[i]) changed.insert(targets[i]);
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (sources[i] == targets[i]) continue;
      line(fmt::format("{} = {};", values_[targets[i]->id].text, values[i].text));
    }
    return values;
  }

  void write_branch(const Node& branch) {
    Expression condition = take(*branch.operand(0));
    settle_loads();
    const Held& results = branch.structure->results;
    for (const Node* result : results) {
      values_[result->id] = declare(dialect_.blank_variable, stem_of(*result), result->type);
    }
    std::vector<const Region*> arms;
    for (const Region& arm : branch.regions()) {
      if (!arm.nodes.empty() || !results.empty()) arms.push_back(&arm);
    }
    if (arms.empty()) return;
    if (arms[0] != &branch.regions()[0]) {
      condition = negated(condition);
    }
    for (const Region* arm : arms) {
      line(arm == arms[0] ? fmt::format("if ({}) {{", condition.text) : "} else {");
      indented([&] {
        write_nodes(arm->nodes, results.empty());
        assign(results, arm->yields);
      });
    }
    line("}");
  }

  void write_loop(const Node& loop) {
    const Expressions initial = take(loop.operands);
    settle_loads();
    const Structure& structure = *loop.structure;
    const Region& body = loop.body();
    for (std::size_t i = 0; i < initial.size(); ++i) {
      const Node& carried = *structure.carried[i];
      const Node& next = *body.yields[i];
      const bool counts = next.op == Op::add && next.operand(0) == &carried;
      const Expression variable = declare(dialect_.variable, counts ? "index" : stem_of(carried),
                                          carried.type, initial[i].text);
      values_[structure.results[i]->id] = values_[carried.id] = variable;
      values_[carried.id].variables = {&carried};
    }
    const Node* outer = std::exchange(loop_, &loop);
    if (!dialect_.unroll.empty() && !body.summary.has_loop && walks_matrices(loop)) {
      if (const auto trips = passes::known_trips(loop, passes::most_matrix_trips))
        line(fmt::format(fmt::runtime(dialect_.unroll), *trips));
    }
    braced(dialect_.loop, [&] {
      const Node* closing = uses_.closing_break(loop);
      write_nodes(Operands(body.nodes).first(body.nodes.size() - (closing != nullptr ? 1 : 0)));
      Values sources = body.yields;
      if (closing != nullptr) sources.push_back(closing->operand(0));
      const Expressions values = assign(structure.carried, sources);
      if (closing != nullptr) line(fmt::format("if ({}) {{ break; }}", values.back().text));
      if (breaks_of(loop).empty() && !dialect_.endless.empty()) line(dialect_.endless);
    });
    loop_ = outer;
  }

  void write_break(const Node& exit) {
    Values targets;
    Values sources;
    for (const Node* result : loop_->structure->results) {
      Node* variable = loop_->structure->carried[result->attribute];
      Node* value = exit.operand(result->attribute + 1);
      if (!uses_.is_read(*result) || value == variable) continue;
      targets.push_back(variable);
      sources.push_back(value);
    }
    const std::string heading = fmt::format("if ({})", take(*exit.operand(0)).text);
    if (targets.empty()) return line(heading + " { break; }");
    braced(heading, [&] {
      assign(targets, sources);
      line("break;");
    });
  }

  void write_collective(const Node& node) {
    const bool reduces = node.op == Op::warp_reduce;
    perform(node, apply(dialect_, reduces ? dialect_.reductions : dialect_.operations,
                        reduces ? node.get<Collective>().combine : node.op, take(node.operands),
                        i32, node.type));
  }

  void write_ordering(const Node& node) {
    settle_loads();
    if (node.op == Op::fence)
      return line(dialect_.fences.at(static_cast<std::size_t>(node.get<Atomic>().scope)));
    const Barrier& barrier = node.op == Op::barrier ? dialect_.barrier : dialect_.warp_barrier;
    line(orders_buffers_[node.id] ? barrier.for_all : barrier.for_shared);
  }

  void write_matrix(const Node& node) {
    perform(node,
            {matrix_statement(dialect_, kernel_.interface, arrays_, node, take(node.operands))});
  }

  /// If the nodes `end_block`, nothing is written after them.
  void write_nodes(Operands nodes, bool end_block = false) {
    for (const Node* node : nodes) {
      switch (node->op) {
        case Op::branch: write_branch(*node); break;
        case Op::loop: write_loop(*node); break;
        case Op::break_if: write_break(*node); break;
        case Op::report: write_report(*node); break;
        case Op::barrier:
        case Op::warp_barrier:
        case Op::fence: write_ordering(*node); break;
        case Op::block_any:
        case Op::ballot:
        case Op::shuffle:
        case Op::warp_reduce: write_collective(*node); break;
        case Op::native: write_matrix(*node); break;
        case Op::exit_if:
          line(end_block && node == nodes.back() && node->operand(0)->is_constant(1)
                   ? "return;"
                   : fmt::format("if ({}) {{ return; }}", take(*node->operand(0)).text));
          break;
        default: accesses_memory(node->op) ? write_access(*node) : write_pure(*node);
      }
    }
  }

  const Function& kernel_;
  const Dialect& dialect_;
  Uses uses_;
  std::vector<Array> arrays_;
  std::vector<bool> orders_buffers_;
  std::vector<std::string> words_;
  /// By node id.
  Expressions values_;
  /// Values that read memory, and have neither been used nor named.
  std::vector<const Node*> waiting_;
  /// By stem, how many names there are.
  std::map<std::string_view, unsigned> counts_;
  const Node* loop_ = nullptr;
  std::string text_;
  std::size_t depth_ = 1;
};

}  // namespace

std::string write(const Function& kernel, const Dialect& dialect, const Options& options) {
  return Writer(kernel, dialect, options).run();
}

}  // namespace tessel::source
