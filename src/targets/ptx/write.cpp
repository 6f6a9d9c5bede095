// Turns regions into labels and branches, and follows which lanes are in each.
#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <unordered_set>
#include <utility>

#include "passes/uniformity.hpp"
#include "targets/ptx/architecture.hpp"
#include "targets/ptx/arithmetic.hpp"
#include "targets/ptx/checks.hpp"
#include "targets/ptx/load_runs.hpp"
#include "targets/ptx/memory.hpp"
#include "targets/ptx/native.hpp"
#include "targets/ptx/ptx.hpp"
#include "targets/ptx/warp.hpp"

namespace tessel::nvptx {
namespace {

using namespace ir;

class BodyWriter {
 public:
  explicit BodyWriter(Emitter& out)
      : out_(out),
        checks_(out),
        uniformity_(out.function, passes::Among::warp),
        uses_(count_uses(out.function)) {}

  void write() {
    const Region& body = out_.function.body();
    write_region(body, find_warp_regions(body) ? starting_lanes(out_) : Lanes{});
    out_.emit("ret");
    checks_.write_failures();
  }

 private:
  struct OpenLoop {
    const Node* node = nullptr;
    std::string end;
    /// Its only break, if that is not its last node. It copies the results after the loop, and not
    /// in every iteration. Several breaks would then need more branches.
    const Node* early_break = nullptr;
  };

  bool find_warp_regions(const Region& region) {
    bool found = false;
    for (const Node* node : region.nodes) {
      found |= is_warp_operation(node->op);
      for (const Region& inner : node->regions()) found |= find_warp_regions(inner);
    }
    if (found) warp_regions_.insert(&region);
    return found;
  }

  /// Whether the lanes of a region must be told from those around the node that parts them.
  bool needs_own_lanes(const Node& parting, const Region& region) const {
    return !uniformity_.is_uniform(parting) && warp_regions_.contains(&region);
  }

  /// Whether some lanes of a warp may exit in a node while others go on.
  bool may_lose_lanes(const Node& node) const {
    if (!out_.function.summary(node).may_exit) return false;
    if (!uniformity_.is_uniform(node)) return true;
    return std::ranges::any_of(node.regions(), [&](const Region& region) {
      return std::ranges::any_of(region.nodes, [&](const Node* n) { return may_lose_lanes(*n); });
    });
  }

  /// Copies all the values at once: a source may be the target of another.
  void assign(const Values& targets, Operands values) {
    const Names to = out_.use(targets);
    Names from = out_.use(values);
    const std::unordered_set<std::string_view> overwritten(to.begin(), to.end());
    const auto move = [&](std::size_t i, const std::string& target) {
      out_.emit("mov.{} {}, {}", out_.suffix(targets[i]->type), target, from[i]);
      from[i] = target;
    };
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (from[i] != to[i] && overwritten.contains(from[i]))
        move(i, out_.new_register(targets[i]->type));
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (from[i] != to[i]) move(i, to[i]);
    }
  }

  void write_branch(const Node& branch, const Lanes& lanes) {
    const Held& results = branch.structure->results;
    const std::span<Region> arms = branch.regions();
    const std::string condition = out_.use(branch.operand(0));
    const std::array predicates = {condition, "!" + condition};
    std::array arm_lanes = {lanes, lanes};
    for (const std::size_t arm : {0U, 1U}) {
      if (!needs_own_lanes(branch, arms[arm])) continue;
      arm_lanes[arm] = lanes_where(out_, lanes, predicates[arm]);
    }
    const auto write_arm = [&](std::size_t arm) {
      write_region(arms[arm], arm_lanes[arm]);
      assign(results, arms[arm].yields);
    };
    for (const Node* result : results) out_.define(*result);

    const std::size_t first = arms[0].nodes.empty() ? 1 : 0;
    const std::size_t second = 1 - first;
    const std::string end = out_.new_label("end");
    if (arms[second].nodes.empty()) {
      write_arm(second);
      out_.emit("@{} bra {}", predicates[second], end);
      write_arm(first);
    } else {
      const std::string otherwise = out_.new_label("else");
      out_.emit("@{} bra {}", predicates[second], otherwise);
      write_arm(first);
      out_.emit("bra {}", end);
      out_.place(otherwise);
      write_arm(second);
    }
    out_.place(end);
  }

  /// A `break_if` that ends a loop's body, or null.
  static const Node* final_break(const Node& loop) {
    const Held& nodes = loop.body().nodes;
    return !nodes.empty() && nodes.back()->op == Op::break_if ? nodes.back() : nullptr;
  }

  /// A final break shares the branch back, and its results the carried registers. Otherwise the
  /// assembler would copy the whole body, and keep each sum in two registers.
  void write_repeat(const Node& loop, const std::string& top) {
    const Structure& structure = *loop.structure;
    Values targets = structure.carried;
    Values values = loop.body().yields;
    const Node* exit = final_break(loop);
    if (exit == nullptr) {
      assign(targets, values);
      return out_.emit("bra {}", top);
    }
    Values late_results;
    Values late_values;
    for (std::size_t i = 0; i < structure.results.size(); ++i) {
      const bool is_carried = exit->operand(i + 1) == values[i];
      (is_carried ? late_results : targets).push_back(structure.results[i]);
      is_carried ? late_values.push_back(targets[i]) : values.push_back(exit->operand(i + 1));
    }
    out_.emit("mov.pred %q, {}", out_.use(exit->operand(0)));
    assign(targets, values);
    out_.emit("@!%q bra {}", top);
    assign(late_results, late_values);
  }

  void write_loop(const Node& loop, Lanes lanes) {
    const Structure& structure = *loop.structure;
    for (const Node* result : structure.results) out_.define(*result);
    for (const Node* carried : structure.carried) out_.define(*carried);
    assign(structure.carried, loop.initial_values());
    const bool carries_lanes = needs_own_lanes(loop, loop.body());
    if (carries_lanes) {
      const std::string outer = std::exchange(lanes.mask, out_.new_register(i32));
      out_.emit("mov.b32 {}, {}", lanes.mask, outer);
    }
    lanes.all_live = lanes.all_live && !may_lose_lanes(loop);

    const std::string top = out_.new_label("loop");
    const OpenLoop outer = std::exchange(loop_, {&loop, out_.new_label("end")});
    if (const Values breaks = breaks_of(loop); breaks.size() == 1 && final_break(loop) == nullptr) {
      loop_.early_break = breaks[0];
    }
    out_.place(top);
    const Lanes remaining = write_region(loop.body(), lanes);
    if (carries_lanes) out_.emit("mov.b32 {}, {}", lanes.mask, remaining.mask);
    write_repeat(loop, top);
    out_.place(loop_.end);
    if (loop_.early_break != nullptr) assign_results(*loop_.early_break);
    loop_ = outer;
  }

  void assign_results(const Node& exit) {
    assign(loop_.node->structure->results, exit.operands.subspan(1));
  }

  void write_break(const Node& exit, Lanes& lanes) {
    const std::string condition = out_.use(exit.operand(0));
    if (needs_own_lanes(*exit.operand(0), loop_.node->body())) {
      lanes = lanes_where(out_, lanes, "!" + condition);
    }
    if (&exit == final_break(*loop_.node)) return;
    if (&exit != loop_.early_break) assign_results(exit);
    out_.emit("@{} bra {}", condition, loop_.end);
  }

  void write_node(const Node& node, Lanes& lanes) {
    out_.locate(node);
    if (is_pure(node.op)) return write_pure(out_, node);
    if (is_warp_operation(node.op)) return write_warp_operation(out_, node, lanes);
    switch (node.op) {
      case Op::load: return write_load(out_, node);
      case Op::store: return write_store(out_, node);
      case Op::atomic_load:
      case Op::atomic_store:
      case Op::atomic_update:
      case Op::compare_exchange: return write_atomic(out_, node, uses_[node.id] > 0);
      case Op::fence: return write_fence(out_, node);
      case Op::native: return write_native(out_, node);
      // Unlike `bar.sync`, it does not presume that a warp arrives as one.
      case Op::barrier: return out_.emit("barrier.sync 0");
      case Op::assume_uniform: return out_.alias(node, out_.use(node.operand(0)));
      case Op::check: return checks_.write(node);
      case Op::exit_if: return out_.emit("@{} ret", out_.use(node.operand(0)));
      case Op::branch: return write_branch(node, lanes);
      case Op::loop: return write_loop(node, lanes);
      case Op::break_if: return write_break(node, lanes);
      default: internal_error(fmt::format("PTX has no {}", info(node.op).name));
    }
  }

  /// Writes the loads and their addresses, and gives the other nodes.
  Values write_loads_first(Operands run, Lanes& lanes) {
    std::unordered_set<const Node*> early;
    for (auto node = run.rbegin(); node != run.rend(); ++node) {
      if ((*node)->op == Op::load) early.insert(*node);
      if (early.contains(*node)) early.insert((*node)->operands.begin(), (*node)->operands.end());
    }
    Values late;
    bool has_passed_check = false;
    for (Node* node : run) {
      has_passed_check |= node->op == Op::check;
      if (!early.contains(node)) {
        late.push_back(node);
      } else if (node->op == Op::load && has_passed_check) {
        out_.locate(*node);
        write_load_within_buffer(out_, *node);
      } else {
        write_node(*node, lanes);
      }
    }
    return late;
  }

  /// Gives the lanes that reach its end.
  Lanes write_region(const Region& region, Lanes lanes) {
    for (Operands rest = region.nodes; !rest.empty();) {
      const LoadRun run = find_load_run(out_.function, rest);
      const Operands nodes = rest.first(run.size);
      const Values late = run.gains ? write_loads_first(nodes, lanes) : Values();
      for (const Node* node : run.gains ? Operands(late) : nodes) {
        write_node(*node, lanes);
        lanes.all_live = lanes.all_live && !may_lose_lanes(*node);
      }
      rest = rest.subspan(run.size);
    }
    return lanes;
  }

  Emitter& out_;
  Checks checks_;
  passes::Uniformity uniformity_;
  std::vector<std::uint32_t> uses_;
  /// Those with a warp operation at any depth.
  std::unordered_set<const Region*> warp_regions_;
  OpenLoop loop_;
};

/// The oldest version of PTX in which a kernel may have this many bytes of parameters.
unsigned version_for_parameters(std::size_t bytes) {
  constexpr std::size_t usual_limit = 4096;
  constexpr std::size_t limit = 32760;
  if (bytes > limit) {
    fail<ArgumentError>({},
                        "a kernel's arguments of {} bytes exceed the {} that CUDA passes; put "
                        "some of them in a buffer",
                        grouped(bytes), grouped(limit));
  }
  return bytes > usual_limit ? 81 : 0;
}

std::string launch_directives(const Interface& interface) {
  std::string text = fmt::format(".reqntid {}\n", fmt::join(interface.block, ", "));
  if (interface.resident_blocks != 0)
    text += fmt::format(".minnctapersm {}\n", interface.resident_blocks);
  if (interface.cluster_blocks > 1)
    text += fmt::format(".reqnctapercluster {}, 1, 1\n", interface.cluster_blocks);
  return text;
}

}  // namespace

std::string entry_name(const Function& kernel) {
  std::string name = "tessel_";
  for (const char next : kernel.interface.name.empty() ? "kernel" : kernel.interface.name) {
    const bool is_plain = std::isalnum(next, std::locale::classic());
    if (is_plain || name.back() != '_') name += is_plain ? next : '_';
  }
  if (name.back() == '_') name.pop_back();
  return name;
}

std::string write(const Function& kernel, unsigned capability) {
  const Architecture& architecture = architecture_for(capability);
  const Interface& interface = kernel.interface;
  const std::size_t parameter_bytes = 8 * std::size_t{interface.slot_count};
  Emitter out(kernel, architecture.capability);
  out.require_version(architecture.version);
  out.require_version(version_for_parameters(parameter_bytes));
  BodyWriter(out).write();
  return fmt::format(
      ".version {}.{}\n"
      ".target sm_{}{}\n"
      ".address_size 64\n\n"
      "{}"
      ".visible .entry {}(.param .align {} .b8 slots[{}])\n"
      "{}{{\n{}{}}}\n{}",
      out.version / 10, out.version % 10, architecture.capability,
      out.is_exact && capability == 90 ? "a" : "", out.arrays.module_declarations(),
      entry_name(kernel), interface.tensor_maps.empty() ? 8 : 8 * TensorMap::alignment,
      parameter_bytes, launch_directives(interface), out.arrays.private_declarations(), out.text(),
      out.file_directives());
}

}  // namespace tessel::nvptx
