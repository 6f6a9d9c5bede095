#include "ir/print.hpp"

#include <fmt/format.h>

#include "ir/fold.hpp"
#include "ir/native.hpp"

namespace tessel::ir {
namespace {

constexpr const char* scalar_names[] = {"none", "i1",   "i8",  "i16", "i32",    "i64",
                                        "f16",  "bf16", "f32", "f64", "address"};
constexpr const char* space_names[] = {"global", "shared", "local", "constant"};
constexpr const char* order_names[] = {"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
constexpr const char* scope_names[] = {"block", "device", "system"};

std::string leaf_text(const Node& node) {
  switch (node.op) {
    case Op::constant:
      if (node.type.element() == i1) return node.attribute != 0 ? "true" : "false";
      if (node.type.element() == f64) return fmt::format("{:#}", float_value(f64, node.attribute));
      if (node.type.is_integer()) return fmt::to_string(node.type.as_signed(node.attribute));
      return fmt::format("{:#}", static_cast<float>(float_value(node.type, node.attribute)));
    case Op::parameter: return fmt::format("slot{}", node.attribute);
    case Op::base: return fmt::format("memory{}", node.type.memory);
    case Op::lane_id:
    case Op::warp_id: return std::string(info(node.op).name);
    default: return fmt::format("{}.{}", info(node.op).name, "xyz"[node.attribute]);
  }
}

std::string attribute_text(const Node& node) {
  if (info(node.op).effect == Effect::synchronizes) {
    if (node.op >= Op::barrier && node.op <= Op::block_any) return "";
    const auto atomic = node.get<Atomic>();
    return fmt::format(
        " [{}{}{}, {}]", node.op == Op::atomic_update ? info(atomic.combine).name : "",
        node.op == Op::atomic_update ? ", " : "", order_names[static_cast<int>(atomic.order)],
        scope_names[static_cast<int>(atomic.scope)]);
  }
  switch (node.op) {
    case Op::offset:
      return fmt::format(" [{} bytes{}]", node.get<Stride>().bytes,
                         node.get<Stride>().is_signed != 0 ? ", signed" : "");
    case Op::dot4:
      return fmt::format(" [signed {}, {}]", node.get<ByteSigns>().first,
                         node.get<ByteSigns>().second);
    case Op::masked_load:
    case Op::masked_store:
    case Op::load:
    case Op::store: return fmt::format(" [align {}]", node.get<Access>().alignment);
    case Op::warp_reduce:
    case Op::warp_scan: {
      const auto collective = node.get<Collective>();
      return fmt::format(" [{}, width {}{}]", info(collective.combine).name, collective.width,
                         collective.exclusive ? ", exclusive" : "");
    }
    case Op::native:
      return fmt::format(" [{}, {}]", info(node.get<Native>().instruction).name,
                         node.get<Native>().number);
    case Op::check:
    case Op::report:
    case Op::print: return fmt::format(" [site {}]", node.attribute);
    case Op::displace:
    case Op::extract:
    case Op::misalignment:
    case Op::jump: return fmt::format(" [{}]", i64.as_signed(node.attribute));
    default: return "";
  }
}

class Printer {
 public:
  explicit Printer(const Function& function) : names_(function.node_count()) {
    const Interface& interface = function.interface;
    text_ = fmt::format("kernel, block {}, warp {} {{\n", fmt::join(interface.block, " x "),
                        interface.warp_size);
    const std::vector<bool> used = used_memories(function);
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (used[i]) print_memory(i, interface.memories[i]);
    }
    print_region(function.body(), 1);
    text_ += "}\n";
  }

  std::string take() { return std::move(text_); }

 private:
  void line(std::size_t depth, std::string_view text) { append_line(text_, depth, text); }

  void print_memory(std::size_t index, const Memory& memory) {
    const std::string extent = memory.space == Space::global
                                   ? fmt::format("at slot{}", memory.slot)
                                   : fmt::format("of {} bytes", memory.bytes);
    line(1, fmt::format("memory{}: {} {}, align {}, alias group {}", index,
                        space_names[static_cast<int>(memory.space)], extent, memory.alignment,
                        memory.alias_group));
  }

  std::string name(const Node* node) {
    if (is_leaf(node->op)) return leaf_text(*node);
    if (names_[node->id] == 0) names_[node->id] = ++last_name_;
    return fmt::format("%{}", names_[node->id]);
  }

  std::string list(Operands nodes) {
    std::vector<std::string> parts;
    for (const Node* node : nodes) parts.push_back(name(node));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  /// "%1: i32, %2: f32 = ", or nothing.
  std::string definitions(std::span<const Node* const> nodes) {
    std::vector<std::string> parts;
    for (const Node* node : nodes) parts.push_back(name(node) + ": " + to_string(node->type));
    return parts.empty() ? "" : fmt::format("{} = ", fmt::join(parts, ", "));
  }

  std::string loop_header(const Node& loop) {
    std::string header = "loop";
    if (loop.is_counted_loop()) {
      const LoopBounds bounds = loop.bounds();
      header = fmt::format("for {} from {} to {} by {}", name(loop.structure->index),
                           name(bounds.begin), name(bounds.end), name(bounds.stride));
      if (loop.get<Loop>().is_signed) header += ", signed";
      if (!bounds.descending->is_constant(0)) header += ", down if " + name(bounds.descending);
    }
    if (loop.structure->carried.empty()) return header;
    return fmt::format("{} carrying ({}) from ({})", header, list(loop.structure->carried),
                       list(loop.initial_values()));
  }

  void print_structure(const Node& node, std::size_t depth) {
    std::string header = definitions(node.structure->results);
    if (node.op == Op::branch) header += "if " + name(node.operand(0));
    if (node.op == Op::loop) header += loop_header(node);
    if (node.op == Op::block) header += fmt::format("block {}", node.structure->label);
    line(depth, header + " {");
    print_region(node.body(), depth + 1);
    const Region& second = node.structure->regions[1];
    if (!second.nodes.empty() || !second.yields.empty()) {
      line(depth, "} else {");
      print_region(second, depth + 1);
    }
    line(depth, "}");
  }

  void print_region(const Region& region, std::size_t depth) {
    for (const Node* node : region.nodes) {
      if (node->structure != nullptr) {
        print_structure(*node, depth);
        continue;
      }
      std::string text = node->type == none ? "" : definitions({&node, 1});
      text += info(node->op).name;
      if (!node->operands.empty()) text.append(1, ' ').append(list(node->operands));
      line(depth, text + attribute_text(*node));
    }
    if (!region.yields.empty()) line(depth, "yield " + list(region.yields));
  }

  std::string text_;
  std::vector<std::uint32_t> names_;
  std::uint32_t last_name_ = 0;
};

}  // namespace

std::string to_string(Type type) {
  const char* scalar = scalar_names[static_cast<int>(type.scalar)];
  return type.lanes == 1 ? scalar : fmt::format("{}x{}", scalar, type.lanes);
}

void append_line(std::string& code, std::size_t depth, std::string_view line) {
  constexpr std::size_t deepest = 24;
  code.append(2 * std::min(depth, deepest), ' ').append(line).push_back('\n');
}

std::string to_string(const Function& function) { return Printer(function).take(); }

}  // namespace tessel::ir
