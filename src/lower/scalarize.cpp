// A GPU thread has no vector registers, and a CPU warp has put them to another use. Neighbouring
// accesses are merged again later, where the target can.
#include <algorithm>
#include <unordered_map>

#include "ir/known_bits.hpp"
#include "ir/rewriter.hpp"
#include "lower/vectors.hpp"

namespace tessel::lower {
namespace {

using namespace ir;

/// Up to this many lanes, a chain of selections finds one sooner than memory does.
constexpr std::size_t max_selected_lanes = 8;

class Scalarization final : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  Values lanes_of(const Node* node) {
    if (!node->type.is_vector()) return {mapped(node)};
    if (!node->is_constant()) return lanes_.at(node);
    return Values(node->type.lanes, builder().constant(node->type.element(), node->attribute));
  }

  Values flattened(Operands nodes) {
    Values all;
    for (const Node* node : nodes) std::ranges::copy(lanes_of(node), std::back_inserter(all));
    return all;
  }

  /// Undoes `flattened`.
  void bind_lanes(Operands nodes, const Values& all) {
    auto next = all.begin();
    for (const Node* node : nodes) {
      if (node->type.is_vector()) {
        lanes_[node].assign(next, next + node->type.lanes);
      } else {
        bind(node, *next);
      }
      next += node->type.lanes;
    }
  }

  Values rewrite_region(const Region& region) override {
    for (Node* node : region.nodes) {
      adopt_line(*node);
      if (node->structure != nullptr) {
        bind_lanes(node->structure->results, rewrite_structure(*node));
      } else if (node->op == Op::break_if) {
        builder().make(node->op, none, flattened(node->operands));
      } else if (source().summary(*node).lanes == 1) {
        bind(node, rewrite(*node));
      } else if (const Values lanes = split(*node); !lanes.empty()) {
        bind_lanes({node}, lanes);
      }
    }
    return flattened(region.yields);
  }

  Values rewrite_structure(const Node& node) {
    if (node.op == Op::branch) {
      return builder().branch(
          mapped(node.operand(0)), [&] { return rewrite_region(node.regions()[0]); },
          [&] { return rewrite_region(node.regions()[1]); });
    }
    return loop_like(node, flattened(node.initial_values()),
                     [&](Node* index, const Values& carried) {
                       if (index != nullptr) bind(node.structure->index, index);
                       bind_lanes(node.structure->carried, carried);
                       return rewrite_region(node.body());
                     });
  }

  Node* bits_of(Node* lane, Type word) {
    Node* bits = builder().make(Op::bitcast, integer_of_width(lane->type.bits()), {lane});
    return builder().make(Op::zext, word, {bits});
  }

  Values split_words(const Values& words, Type narrow) {
    Values lanes;
    for (Node* whole : words) {
      Node* word = bits_of(whole, whole->type.bits() == 64 ? i64 : i32);
      for (unsigned bit = 0; bit < whole->type.bits(); bit += narrow.bits()) {
        Node* bits = builder().make(Op::trunc, integer_of_width(narrow.bits()),
                                    {builder().binary(Op::lshr, word, bit)});
        lanes.push_back(builder().make(Op::bitcast, narrow, {bits}));
        if (!lanes.back()->is_constant()) origins_[lanes.back()] = {whole, bit};
      }
    }
    return lanes;
  }

  /// Lanes that were split from one word, in order, are that word again.
  Node* joined(Operands lanes, Type wide) {
    const unsigned step = lanes[0]->type.bits();
    const auto origin = origins_.find(lanes[0]);
    bool is_intact = origin != origins_.end() && origin->second.first->type.bits() == wide.bits();
    for (unsigned i = 0; is_intact && i < lanes.size(); ++i) {
      const auto own = origins_.find(lanes[i]);
      is_intact = own != origins_.end() && own->second == std::pair(origin->second.first, i * step);
    }
    const Region* home = is_intact ? origin->second.first->region : nullptr;
    if (home != nullptr && home->level >= 0)
      return builder().make(Op::bitcast, wide, {origin->second.first});

    Node* word = builder().constant(wide.bits() == 64 ? i64 : i32, 0);
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      word = builder().binary(Op::bit_or, word,
                              builder().binary(Op::shl, bits_of(lanes[i], word->type), i * step));
    }
    return builder().make(Op::bitcast, wide,
                          {builder().make(Op::trunc, integer_of_width(wide.bits()), {word})});
  }

  Values recast(const Values& lanes, Type element) {
    const std::size_t group = element.bits() / lanes[0]->type.bits();
    if (group == 0) return split_words(lanes, element);
    Values words;
    for (std::size_t first = 0; first < lanes.size(); first += group) {
      words.push_back(joined(Operands(lanes).subspan(first, group), element));
    }
    return words;
  }

  /// Small elements move as words if they can.
  Values split_access(const Node& access) {
    Node* address = mapped(access.operand(0));
    const Type type = accessed_type(access);
    const std::uint32_t alignment =
        std::max(access.get<Access>().alignment, known_alignment(*address, source().interface));
    const bool as_words = type.bits() < 32 && type.bytes() % 4 == 0 && alignment >= 4;
    const Type unit = as_words ? i32 : type.element();
    const std::uint64_t attribute = encode(Access{std::min(alignment, unit.bytes())});
    Values units = access.op == Op::store ? lanes_of(access.operand(1)) : Values();
    if (as_words && !units.empty()) units = recast(units, unit);
    for (unsigned byte = 0; byte < type.bytes(); byte += unit.bytes()) {
      Node* place = builder().displace(address, byte);
      if (access.op == Op::load)
        units.push_back(builder().make(Op::load, unit, {place}, attribute));
      if (access.op == Op::store)
        builder().make(Op::store, none, {place, units[byte / unit.bytes()]}, attribute);
    }
    if (access.op == Op::store) return {};
    return as_words ? recast(units, type.element()) : units;
  }

  Values split_masked_access(const Node& access) {
    const Values values = lanes_of(access.operand(1));
    const Values mask = lanes_of(access.operand(2));
    const Values indices = access.operands.size() == 4 ? lanes_of(access.operand(3)) : Values();
    Values results;
    for (std::size_t i = 0; i < values.size(); ++i) {
      Node* index = indices.empty() ? builder().constant(i32, i) : indices[i];
      Node* address = element_address(builder(), mapped(access.operand(0)), values[i]->type, index);
      results.push_back(builder().make(access.op, access.type.element(),
                                       {address, values[i], mask[i]}, access.attribute));
    }
    return access.op == Op::masked_load ? results : Values();
  }

  Values permuted(const Values& lanes, const Values& indices) {
    const Type type = lanes[0]->type;
    const Type stored = type == i1 ? i32 : type;
    const std::uint64_t access = encode(Access{stored.bytes()});
    Node* table = nullptr;
    Values results;
    for (Node* index : indices) {
      if (index->is_constant()) {
        results.push_back(lanes.at(index->attribute));
      } else if (lanes.size() <= max_selected_lanes) {
        Node* found = lanes[0];
        for (std::size_t i = 1; i < lanes.size(); ++i) {
          found = builder().select(builder().binary(Op::eq, index, i), lanes[i], found);
        }
        results.push_back(found);
      } else {
        if (table == nullptr) table = spilled(lanes, stored);
        Node* found = builder().make(Op::load, stored,
                                     {element_address(builder(), table, stored, index)}, access);
        results.push_back(type == i1 ? builder().binary(Op::eq, found, 1) : found);
      }
    }
    return results;
  }

  Node* spilled(const Values& lanes, Type stored) {
    Node* room = new_temporary(builder(), stored.with_lanes(static_cast<unsigned>(lanes.size())));
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      Node* place = element_address(builder(), room, stored, builder().constant(i32, i));
      builder().make(Op::store, none, {place, builder().make(Op::zext, stored, {lanes[i]})},
                     encode(Access{stored.bytes()}));
    }
    return room;
  }

  /// A lane that the mask leaves out is stored as zero, and then overwritten or left as the tail.
  Values compressed(const Values& lanes, const Values& mask) {
    const Type type = lanes[0]->type;
    const std::uint64_t access = encode(Access{type.bytes()});
    Node* zero = builder().constant(type, 0);
    Node* room = spilled(Values(lanes.size(), zero), type);
    Node* count = builder().constant(i32, 0);
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      builder().make(Op::store, none,
                     {element_address(builder(), room, type, count),
                      builder().select(mask[i], lanes[i], zero)},
                     access);
      count = builder().binary(Op::add, count, builder().make(Op::zext, i32, {mask[i]}));
    }
    Values results;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      results.push_back(builder().make(
          Op::load, type, {element_address(builder(), room, type, builder().constant(i32, i))},
          access));
    }
    return results;
  }

  Values split_lanewise(const Node& node) {
    std::vector<Values> operands;
    for (const Node* operand : node.operands) operands.push_back(lanes_of(operand));
    Values results;
    for (unsigned lane = 0; lane < node.type.lanes; ++lane) {
      Values inputs;
      for (const Values& operand : operands) inputs.push_back(operand[lane]);
      results.push_back(builder().make(node.op, node.type.element(), inputs, node.attribute));
    }
    return results;
  }

  /// The lanes of the result; none for a store.
  Values split(const Node& node) {
    if (is_masked_access(node.op)) return split_masked_access(node);
    if (accesses_memory(node.op)) return split_access(node);
    if (common_lanes(node.op, node.type, node.operands) > 1) return split_lanewise(node);
    const Values first = lanes_of(node.operand(0));
    switch (node.op) {
      case Op::bitcast: return recast(first, node.type.element());
      case Op::splat: return Values(node.type.lanes, first[0]);
      case Op::extract: return {first[node.attribute]};
      case Op::permute: return permuted(first, lanes_of(node.operand(1)));
      case Op::compress: return compressed(first, lanes_of(node.operand(1)));
      case Op::mask_to_bits: {
        Node* bits = builder().constant(first.size() > 32 ? i64 : i32, 0);
        for (std::size_t i = 0; i < first.size(); ++i) {
          Node* bit =
              builder().select(first[i], builder().constant(bits->type, std::uint64_t{1} << i),
                               builder().constant(bits->type, 0));
          bits = builder().binary(Op::bit_or, bits, bit);
        }
        return {builder().make(Op::zext, i64, {bits})};
      }
      case Op::bits_to_mask: {
        Values mask;
        for (unsigned i = 0; i < node.type.lanes; ++i) {
          Node* bit = builder().binary(Op::bit_and, first[0], std::uint64_t{1} << i);
          mask.push_back(builder().binary(Op::ne, bit, std::uint64_t{0}));
        }
        return mask;
      }
      default: return flattened(node.operands);
    }
  }

  std::unordered_map<const Node*, Values> lanes_;
  /// For a lane that was split from a word: the word, and the lane's first bit in it.
  std::unordered_map<const Node*, std::pair<Node*, unsigned>> origins_;
};

}  // namespace

Function scalarize(const Function& kernel) { return rebuild<Scalarization>(kernel); }

}  // namespace tessel::lower
