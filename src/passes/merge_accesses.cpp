// A GPU reaches its bandwidth only with wide accesses. Loads of neighbouring elements become one
// where the first of them stood, and stores become one where the last stood.
//
// A load may so move above the check or the exit that guards it. That is safe: the wide access is
// aligned to its size, so it lies in the same page and allocation as the element that is read
// first.
#include <algorithm>
#include <bit>
#include <deque>

#include "ir/known_bits.hpp"
#include "ir/rewriter.hpp"
#include "passes/access_runs.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

/// The accesses that become one, from the lowest address up.
using Group = std::vector<const Node*>;

/// The widest aligned group that starts at this member; it may hold only the member.
Group group_at(const Function& function, const AccessRun& run, std::int64_t first,
               unsigned max_bytes) {
  const Node& leader = *run.at(first);
  const unsigned alignment = std::max(known_alignment(*leader.operand(0), function.interface),
                                      leader.get<Access>().alignment);
  Group group =
      neighbours_from(run, first, std::min(alignment, max_bytes) / accessed_type(leader).bytes());
  group.resize(std::bit_floor(group.size()));
  return group;
}

/// Elements narrower than 32 bits travel packed in words, so that targets see only wide vectors.
class Merging : public Rewriter {
 public:
  Merging(const Function& source, Builder& builder, const std::vector<Group>& groups)
      : Rewriter(source, builder), places_(source.node_count()) {
    for (const Group& group : groups) {
      const Type element = accessed_type(*group.front());
      const auto bytes = static_cast<unsigned>(group.size()) * element.bytes();
      const Type word = element.bits() >= 32 ? element : bytes == 2 ? i16 : i32;
      Merged& merged = merged_.emplace_back(
          Merged{group, element.bytes(), Type::vector(word.scalar, bytes / word.bytes())});
      for (unsigned i = 0; i < group.size(); ++i) places_[group[i]->id] = {&merged, i};
    }
  }

 private:
  struct Merged {
    const Group& group;
    unsigned element_bytes;
    Type type;
    std::size_t seen = 0;
    Node* loaded = nullptr;
  };
  struct Place {
    Merged* merged = nullptr;
    unsigned position = 0;
  };

  Node* convert(Op op, Type type, Node* value) { return builder().make(op, type, {value}); }

  Node* first_address(const Node& access, const Merged& merged, unsigned position) {
    return builder().displace(mapped(access.operand(0)),
                              -std::int64_t{position * merged.element_bytes});
  }

  Node* element(const Merged& merged, unsigned position, Type type) {
    const Type word = merged.type.scalar;
    const unsigned bit = position * type.bits();
    Node* value = merged.loaded;
    if (merged.type != word) value = builder().make(Op::extract, word, {value}, bit / word.bits());
    if (type.bits() < word.bits()) {
      value = builder().binary(Op::lshr, convert(Op::zext, i32, value), bit % word.bits());
      value = convert(Op::trunc, integer_of_width(type.bits()), value);
    }
    return convert(Op::bitcast, type, value);
  }

  Node* packed_word(std::span<const Node* const> stores, Type word) {
    if (stores.size() == 1) return convert(Op::bitcast, word, mapped(stores[0]->operand(1)));
    const Type part = integer_of_width(accessed_type(*stores[0]).bits());
    Node* bits = builder().constant(i32, 0);
    for (std::size_t i = 0; i < stores.size(); ++i) {
      Node* value = convert(Op::bitcast, part, mapped(stores[i]->operand(1)));
      value = builder().binary(Op::shl, convert(Op::zext, i32, value), i * part.bits());
      bits = builder().binary(Op::bit_or, bits, value);
    }
    return convert(Op::trunc, word, bits);
  }

  Node* stored_value(const Merged& merged) {
    const std::size_t per_word = merged.group.size() / merged.type.lanes;
    Values words;
    for (std::size_t i = 0; i < merged.group.size(); i += per_word) {
      words.push_back(
          packed_word(std::span(merged.group).subspan(i, per_word), merged.type.scalar));
    }
    return words.size() == 1 ? words[0] : builder().make(Op::pack, merged.type, words);
  }

  Node* rewrite(const Node& node) override {
    const auto [merged, position] = places_[node.id];
    if (merged == nullptr) return Rewriter::rewrite(node);
    const std::uint64_t access = encode(Access{merged->type.bytes()});
    ++merged->seen;
    if (node.op == Op::store) {
      if (merged->seen < merged->group.size()) return nullptr;
      return builder().make(
          Op::store, none, {first_address(node, *merged, position), stored_value(*merged)}, access);
    }
    if (merged->seen == 1) {
      merged->loaded =
          builder().make(Op::load, merged->type, {first_address(node, *merged, position)}, access);
    }
    return element(*merged, position, node.type);
  }

  std::deque<Merged> merged_;
  std::vector<Place> places_;
};

Function merge(const Function& function, Op op, unsigned max_bytes, bool loads_pass_guards) {
  std::vector<Group> groups;
  for (const AccessRun& run :
       find_access_runs(function, {.op = op, .loads_pass_guards = loads_pass_guards})) {
    for (auto member = run.begin(); member != run.end();) {
      Group group = group_at(function, run, member->first, max_bytes);
      std::advance(member, group.size());
      if (group.size() > 1) groups.push_back(std::move(group));
    }
  }
  return rebuild<Merging>(function, groups);
}

}  // namespace

/// One after the other, so that a load that moves up never meets a store that moves down.
Function merge_accesses(const Function& function, unsigned max_bytes, bool loads_pass_guards) {
  return merge(merge(function, Op::load, max_bytes, loads_pass_guards), Op::store, max_bytes,
               false);
}

}  // namespace tessel::passes
