// The compiler in NVIDIA's driver (580) has faults where it knows too much of a number. Exported
// CUDA C++ gets the same remedies, as a precaution.
//
// - It may invert a vote on a condition that joins others by `and` or `or`. Beside a kernel's own
//   ballots, it votes on the condition of each branch and loop around one, to follow the lanes.
// - It makes a choice of a product with one bit. If that is cut from 64, it tests the others too.
// - Where it finds that a value of 16 bits is another with its bytes exchanged, it leaves the
//   result as it happens to be.
// - It may add a shifted argument to a number by the high half of a product, and then take two such
//   sums for the same.
// - It may overlook a store to an array, if the index has a large constant term that wraps.
// - It may end the process, where it finds that loads from a private array give constants.
//
// So each of these gets a number that the driver cannot trace.
#include <cstdlib>
#include <utility>

#include "ir/rewriter.hpp"
#include "lower/shader/shader.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

bool is_plain(const Node& condition) {
  if (condition.is_not()) return is_plain(*condition.operand(0));
  return condition.is_constant() || (info(condition.op).signature == Signature::integer_test &&
                                     condition.operand(0)->type == i32);
}

/// Whether an index adds more than any array of a block or a thread holds.
bool has_large_term(const Node& index, int depth = 3) {
  constexpr std::int64_t reach = 1 << 18;
  if (index.is_constant()) return std::abs(i32.as_signed(index.attribute & i32.mask())) > reach;
  if (depth == 0 || (index.op != Op::add && index.op != Op::sub)) return false;
  return has_large_term(*index.operand(0), depth - 1) ||
         has_large_term(*index.operand(1), depth - 1);
}

bool is_shifted_argument(const Node& value) {
  return (value.op == Op::lshr || value.op == Op::ashr) && value.type == i32 &&
         value.operand(0)->op == Op::parameter && value.operand(1)->is_constant();
}

/// Whether its low 16 bits are taken straight from memory, or from the upper half of a word.
bool is_plain_half(const Function& kernel, const Node& value) {
  if (value.op == Op::extract || value.op == Op::bitcast)
    return is_plain_half(kernel, *value.operand(0));
  if (value.op == Op::lshr) return value.operand(1)->is_constant(16);
  return value.op == Op::load && kernel.memory_of(*value.operand(0)).space != Space::local;
}

class Nvidia final : public Rewriter {
 public:
  Nvidia(const Function& source, Builder& builder, bool has_halves)
      : Rewriter(source, builder), has_halves_(has_halves) {}

 private:
  Node* voted_on(const Node& condition) {
    Builder& b = builder();
    if (is_plain(condition)) return mapped(&condition);
    Node* word = hidden(b, b.make(Op::zext, i32, {mapped(&condition)}));
    return b.binary(Op::ne, word, std::uint64_t{0});
  }

  bool must_hide(const Node& user, const Node& operand) const {
    if (user.op == Op::offset)
      return source().memory_of(user).space != Space::global && has_large_term(operand);
    if (user.op == Op::add || user.op == Op::sub) return is_shifted_argument(operand);
    return user.op == Op::mul && operand.op == Op::bit_and && operand.maximum == 1;
  }

  Node* rewrite_pure(const Node& node) {
    Values operands = mapped(node.operands);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (must_hide(node, *node.operand(i))) operands[i] = hidden(builder(), operands[i]);
    }
    const bool makes_half = has_halves_ && node.op == Op::trunc && node.type == i16;
    if (makes_half && !is_plain_half(source(), *node.operand(0)))
      operands[0] = hidden(builder(), operands[0], Hide::every_bit);
    Node* result = builder().make(node.op, node.type, operands, node.attribute);
    const bool widens_half = has_halves_ && node.op == Op::zext && node.operand(0)->type == i16;
    return widens_half ? hidden(builder(), result, Hide::every_bit) : result;
  }

  bool is_private_word(const Node& node) const {
    return node.op == Op::load && !node.type.is_vector() && node.type.bits() >= 32 &&
           source().memory_of(*node.operand(0)).space == Space::local;
  }

  Node* rewrite(const Node& node) override {
    if (is_private_word(node)) return hidden(builder(), Rewriter::rewrite(node));
    if (is_pure(node.op) && !is_leaf(node.op)) return rewrite_pure(node);
    const bool votes = node.op == Op::ballot || (node.op == Op::branch && is_followed(node)) ||
                       (node.op == Op::break_if && is_loop_followed_);
    if (votes) return rewrite_voting(node);
    if (node.op != Op::loop) return Rewriter::rewrite(node);
    const bool outer = std::exchange(is_loop_followed_, is_followed(node));
    Node* result = Rewriter::rewrite(node);
    is_loop_followed_ = outer;
    return result;
  }

  Node* rewrite_voting(const Node& node) {
    Builder& b = builder();
    Node* condition = voted_on(*node.operand(0));
    if (node.op == Op::ballot) return b.make(node.op, node.type, {condition});
    if (node.op == Op::break_if) {
      b.break_if(condition, mapped(node.operands.subspan(1)));
      return nullptr;
    }
    const auto arm = [&](std::size_t i) {
      return [&, i] { return rewrite_region(node.regions()[i]); };
    };
    bind(node.structure->results, b.branch(condition, arm(0), arm(1)));
    return nullptr;
  }

  /// Whether the driver follows the lanes through it.
  bool is_followed(const Node& structure) const {
    return source().summary(structure).has_warp_operation;
  }

  /// Whether values of 16 bits reach the driver.
  bool has_halves_;
  bool is_loop_followed_ = false;
};

}  // namespace

Function avoid_faults_of_nvidia(const Function& kernel, const ShaderProfile& profile) {
  return rebuild<Nvidia>(kernel, profile.has_all_widths);
}

}  // namespace tessel::lower::shader
