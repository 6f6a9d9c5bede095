// A GPU reaches its bandwidth only with wide accesses. Loads of neighbouring elements become one
// where the first of them stood, and stores become one where the last stood.
//
// A load may so move above the check or the exit that guards it. That is safe: the wide access is
// aligned to its size, so it lies in the same page and allocation as the element that is read
// first.
#include <algorithm>
#include <bit>
#include <deque>
#include <map>

#include "ir/known_bits.hpp"
#include "ir/rewriter.hpp"
#include "passes/address_parts.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

/// These bound the work for each node.
constexpr std::size_t max_open_runs = 64;
constexpr std::size_t max_passed = 256;

/// The bytes of an access, from the varying part of its address.
struct Range {
  std::int64_t first;
  unsigned bytes;

  bool overlaps(const Range& other) const {
    return first < other.first + other.bytes && other.first < first + bytes;
  }
};

/// The accesses that become one, from the lowest address up.
using Group = std::vector<const Node*>;

/// Finds the groups of loads, or of stores.
class Grouping {
 public:
  Grouping(const Function& function, Op op, unsigned max_bytes)
      : function_(function), op_(op), max_bytes_(max_bytes) {
    scan(function.body());
  }

  std::vector<Group> groups;

 private:
  /// Accesses of one size, at constant distances from each other, that may all move to one place.
  struct Run {
    VaryingAddress varying;
    unsigned bytes;
    std::map<std::int64_t, const Node*> members;
    /// What has been stored since its first load.
    std::vector<Range> passed;
  };
  using Runs = std::vector<Run>;

  const Memory& memory_of(const Run& run) const { return function_.memory_of(*run.varying.root); }

  /// The widest aligned group that starts at this member; it may hold only the member.
  Group group_at(const Run& run, std::int64_t first) const {
    const Node& leader = *run.members.at(first);
    const unsigned alignment = std::max(known_alignment(*leader.operand(0), function_.interface),
                                        leader.get<Access>().alignment);
    Group group = {&leader};
    while ((group.size() + 1) * run.bytes <= std::min(alignment, max_bytes_)) {
      const auto next = run.members.find(first + std::ssize(group) * run.bytes);
      if (next == run.members.end()) break;
      group.push_back(next->second);
    }
    group.resize(std::bit_floor(group.size()));
    return group;
  }

  void close(const Run& run) {
    for (auto member = run.members.begin(); member != run.members.end();) {
      Group group = group_at(run, member->first);
      member = run.members.lower_bound(member->first + std::ssize(group) * run.bytes);
      if (group.size() > 1) groups.push_back(std::move(group));
    }
  }

  template <std::predicate<Run&> Ends>
  void close_if(Runs& runs, const Ends& ends) {
    for (auto run = runs.begin(); run != runs.end();) {
      if (ends(*run)) {
        close(*run);
        run = runs.erase(run);
      } else {
        ++run;
      }
    }
  }

  /// Whether a run ends at a load or a store.
  bool ends_at_access(Run& run, const Node& access, const AddressParts& parts) const {
    const Range range{parts.displacement, accessed_type(access).bytes()};
    const auto overlaps = [&](const Range& other) { return other.overlaps(range); };
    const bool related = run.varying == parts.varying;
    if (op_ == Op::load && access.op == Op::load) {
      return related && std::ranges::any_of(run.passed, overlaps);
    }
    if (memory_of(run).alias_group != function_.memory_of(*access.operand(0)).alias_group) {
      return false;
    }
    if (!related) return true;
    if (op_ == Op::load) {
      run.passed.push_back(range);
      return run.passed.size() > max_passed;
    }
    const auto nearest = run.members.upper_bound(range.first - run.bytes);
    return nearest != run.members.end() && overlaps({nearest->first, run.bytes});
  }

  /// Whether a run ends at any other node.
  bool ends_at(const Run& run, const Node& node, const Summary& effects) const {
    const Memory& memory = memory_of(run);
    if (op_ == Op::load) {
      return effects.may_write(memory) ||
             (effects.synchronizes && function_.body().summary.may_write(memory));
    }
    return effects.accesses_memory || effects.synchronizes || effects.may_exit ||
           node.op == Op::break_if;
  }

  void add_access(Runs& runs, const Node& access) {
    const AddressParts parts = split_address(function_, *access.operand(0));
    close_if(runs, [&](Run& run) { return ends_at_access(run, access, parts); });
    const Type type = accessed_type(access);
    if (access.op != op_ || type.lanes != 1) return;
    auto run = std::ranges::find_if(runs, [&](const Run& open) {
      return open.varying == parts.varying && open.bytes == type.bytes();
    });
    if (run == runs.end()) {
      if (runs.size() == max_open_runs) {
        close(runs.front());
        runs.erase(runs.begin());
      }
      run = runs.insert(runs.end(), {parts.varying, type.bytes(), {}, {}});
    }
    run->members.try_emplace(parts.displacement, &access);
  }

  void scan(const Region& region) {
    Runs runs;
    for (const Node* node : region.nodes) {
      if (node->op == Op::load || node->op == Op::store) {
        add_access(runs, *node);
      } else if (!is_pure(node->op)) {
        const Summary effects = function_.summary(*node);
        close_if(runs, [&](const Run& run) { return ends_at(run, *node, effects); });
        for (const Region& inner : node->regions()) scan(inner);
      }
    }
    for (const Run& run : runs) close(run);
  }

  const Function& function_;
  Op op_;
  unsigned max_bytes_;
};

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

Function merge(const Function& function, Op op, unsigned max_bytes) {
  return rebuild<Merging>(function, Grouping(function, op, max_bytes).groups);
}

}  // namespace

/// One after the other, so that a load that moves up never meets a store that moves down.
Function merge_accesses(const Function& function, unsigned max_bytes) {
  return merge(merge(function, Op::load, max_bytes), Op::store, max_bytes);
}

}  // namespace tessel::passes
