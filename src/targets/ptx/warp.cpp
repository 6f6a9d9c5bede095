// A lane that is not active cannot pass on a partial result, so each collective has two forms: the
// usual one for a full warp, and one that looks for a live partner at each step.
#include "targets/ptx/warp.hpp"

#include "ir/fold.hpp"
#include "targets/ptx/architecture.hpp"
#include "targets/ptx/arithmetic.hpp"

namespace tessel::nvptx {
namespace {

using namespace ir;

constexpr unsigned last_lane = warp_size - 1;

std::uint32_t low_bits(unsigned count) { return ~std::uint32_t{0} >> (warp_size - count); }

/// `how` is a mode of `shfl`, whose `control` bounds the lanes. %q tells whether the source was
/// within those bounds.
struct Shuffle {
  std::string_view how;
  std::string lane;
  unsigned control = last_lane;
};

/// Gives the register that receives the value of the register `source` in another lane.
std::string shuffled(Emitter& out, Type type, const std::string& source, const Shuffle& shuffle,
                     const std::string& mask) {
  const auto move_word = [&](const std::string& to, const std::string& from) {
    out.emit("shfl.sync.{}.b32 {}|%q, {}, {}, {}, {}", shuffle.how, to, from, shuffle.lane,
             shuffle.control, mask);
  };
  std::string result = out.new_register(type);
  if (type.bits() == 32) {
    move_word(result, source);
    return result;
  }
  const std::string low = out.new_register(i32);
  const std::string high = out.new_register(i32);
  out.emit("mov.b64 {{{}, {}}}, {}", low, high, source);
  move_word(low, low);
  move_word(high, high);
  out.emit("mov.b64 {}, {{{}, {}}}", result, low, high);
  return result;
}

/// Gives a node a register that starts with the value of its first operand.
const std::string& start_from_operand(Emitter& out, const Node& node) {
  const std::string& result = out.define(node);
  out.emit("mov.{} {}, {}", out.suffix(node.type), result, out.use(node.operand(0)));
  return result;
}

void write_shuffle(Emitter& out, const Node& node, const std::string& mask) {
  const Node& lane = *node.operand(1);
  const std::string& result = start_from_operand(out, node);
  const std::string value = shuffled(out, node.type, result, {"idx", out.use(&lane)}, mask);
  if (mask == Lanes::all && lane.maximum <= last_lane) return out.alias(node, value);
  out.emit("shr.u32 %t, {}, {}; and.b32 %t, %t, 1; setp.ne.b32 %q, %t, 0", mask, out.use(&lane));
  out.emit("selp.b{} {}, {}, 0, %q", node.type.bits(), result, value);
}

class CollectiveWriter {
 public:
  CollectiveWriter(Emitter& out, const Node& node)
      : out_(out),
        type_(node.type),
        collective_(node.get<Collective>()),
        is_scan_(node.op == Op::warp_scan),
        value_(start_from_operand(out, node)) {}

  void write(const std::string& mask) {
    if (const auto name = hardware_reduction(); !name.empty()) {
      return out_.emit("redux.sync.{0} {1}, {1}, {2}", name, value_, mask);
    }
    if (mask == Lanes::all) return write_full();
    const std::string partial = out_.new_label("partial");
    const std::string end = out_.new_label("end");
    out_.emit("setp.ne.b32 %q, {}, {}; @%q bra {}", mask, Lanes::all, partial);
    write_full();
    out_.emit("bra {}", end);
    out_.place(partial);
    write_partial(mask);
    out_.place(end);
  }

 private:
  std::string_view hardware_reduction() const {
    if (out_.capability < 80 || is_scan_ || type_ != i32 || collective_.width != warp_size)
      return {};
    switch (collective_.combine) {
      case Op::add: return "add.u32";
      case Op::umin: return "min.u32";
      case Op::umax: return "max.u32";
      case Op::smin: return "min.s32";
      case Op::smax: return "max.s32";
      default: return {};
    }
  }

  void combine(std::string_view guard, const std::string& other) {
    out_.emit("{}{}", guard,
              binary_instructions(out_, collective_.combine, type_, value_, other, value_));
  }

  /// Turns an inclusive scan into an exclusive one; %q tells whether there is an earlier lane.
  void take_earlier(const std::string& earlier) {
    out_.emit("selp.{} {}, {}, {}, %q", out_.suffix(type_), value_, earlier,
              literal(type_, identity_of(collective_.combine, type_)));
  }

  std::string from_below(unsigned distance) {
    const unsigned group_bits = (warp_size - collective_.width) << 8;
    return shuffled(out_, type_, value_, {"up", std::to_string(distance), group_bits}, Lanes::all);
  }

  void write_full() {
    for (unsigned step = 1; step < collective_.width; step *= 2) {
      if (is_scan_) {
        combine("@%q ", from_below(step));
      } else {
        combine("", shuffled(out_, type_, value_, {"bfly", std::to_string(step)}, Lanes::all));
      }
    }
    if (is_scan_ && collective_.exclusive) take_earlier(from_below(1));
  }

  /// The value in the last active lane of the `count` lanes from the one in %t, and for a scan only
  /// before this one. %q tells whether there is such a lane.
  std::string from_last_active(unsigned count, const std::string& mask) {
    const std::string lane = out_.new_register(i32);
    out_.emit("shl.b32 {0}, {1:#x}, %t; and.b32 {0}, {0}, {2}", lane, low_bits(count), mask);
    if (is_scan_) out_.emit("mov.b32 %t, %lanemask_lt; and.b32 {0}, {0}, %t", lane);
    out_.emit("bfind.u32 {0}, {0}", lane);
    std::string value = shuffled(out_, type_, value_, {"idx", lane}, mask);
    out_.emit("setp.ge.s32 %q, {}, 0", lane);
    return value;
  }

  /// Each step joins two neighbouring runs of lanes. The last active lane of a run holds its total.
  void write_partial(const std::string& mask) {
    const auto start_of_run = [&](unsigned length) {
      out_.emit("mov.b32 %t, %laneid; and.b32 %t, %t, {}", warp_size - length);
    };
    for (unsigned step = 1; step < collective_.width; step *= 2) {
      start_of_run(step);
      out_.emit("xor.b32 %t, %t, {}", step);
      combine("@%q ", from_last_active(step, mask));
    }
    if (!is_scan_ || !collective_.exclusive) return;
    start_of_run(collective_.width);
    take_earlier(from_last_active(collective_.width, mask));
  }

  Emitter& out_;
  Type type_;
  Collective collective_;
  bool is_scan_;
  std::string value_;
};

}  // namespace

Lanes starting_lanes(Emitter& out) {
  const unsigned threads = out.function.interface.block_size();
  const unsigned rest = threads % warp_size;
  if (rest == 0) return {};
  Lanes lanes{out.new_register(i32)};
  out.emit("setp.lt.u32 %q, {}, {}", out.linear_thread_id(), threads - rest);
  out.emit("selp.b32 {}, {}, {:#x}, %q", lanes.mask, Lanes::all, low_bits(rest));
  return lanes;
}

Lanes lanes_where(Emitter& out, const Lanes& lanes, const std::string& predicate) {
  Lanes chosen{out.new_register(i32)};
  out.emit("vote.sync.ballot.b32 {}, {}, {}", chosen.mask, predicate, lanes.mask);
  return chosen;
}

void write_warp_operation(Emitter& out, const Node& node, Lanes& lanes) {
  if (node.op == Op::warp_barrier) return out.emit("bar.warp.sync {}", lanes.mask);
  if (node.op == Op::ballot) {
    return out.alias(node, lanes_where(out, lanes, out.use(node.operand(0))).mask);
  }
  if (!lanes.all_live) {
    out.emit("mov.pred %q, 1");
    lanes = lanes_where(out, lanes, "%q");
  }
  if (node.op == Op::shuffle) return write_shuffle(out, node, lanes.mask);
  CollectiveWriter(out, node).write(lanes.mask);
}

}  // namespace tessel::nvptx
