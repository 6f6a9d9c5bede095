// Follows the expected value of each compare-and-swap back to the loads that give it. A build for
// debugging passes it through variables on the stack, and through several calls.
#include <algorithm>
#include <map>
#include <set>

#include "ptx/emulator/control.hpp"
#include "ptx/emulator/idioms.hpp"

namespace tessel::ptx::emulator {
namespace {

/// A register of a function, or some bytes of its frame.
struct Place {
  std::size_t routine = 0;
  bool is_in_frame = false;
  std::uint64_t index = 0;

  auto operator<=>(const Place&) const = default;
};

class Tracer {
 public:
  explicit Tracer(Program& program) : program_(program) {
    for (std::size_t i = 0; i < program.routines.size(); ++i) {
      if (program.routines[i].is_decoded) entries_[program.routines[i].entry] = i;
    }
    for (std::size_t i = 0; i < program.code.size(); ++i) {
      for (const Flow::Register result : program.flows[i].results) {
        if (!result.is_predicate) writers_.emplace(Place{routine_at(i), false, result.index}, i);
      }
    }
    for (std::size_t i = 0; i < program.code.size(); ++i) {
      if (const Call* call = call_of(program.code[i]); call != nullptr && call->callee) {
        callers_.emplace(*call->callee, call);
        for (const Home& home : call->results) writers_.emplace(place_of(call->caller, home), i);
      } else if (program.flows[i].kind == Flow::Kind::store) {
        if (const auto place = frame_place_at(i)) writers_.emplace(*place, i);
      }
    }
  }

  void relax_from(std::size_t exchange) {
    for (const Flow::Register guess : program_.flows[exchange].sources.at(1))
      add({routine_at(exchange), false, guess.index}, nullptr);
    while (!waiting_.empty()) {
      const auto [place, caller] = waiting_.back();
      waiting_.pop_back();
      follow_to_callers(place, caller);
      for (auto [writer, end] = writers_.equal_range(place); writer != end; ++writer)
        follow_writer(writer->second, place, caller);
    }
  }

 private:
  std::size_t routine_at(std::size_t position) const {
    return std::prev(entries_.upper_bound(position))->second;
  }

  static Place place_of(std::size_t routine, const Home& home) {
    if (home.slots.empty()) return {routine, true, home.offset};
    return {routine, false, home.slots[0].is_constant != 0 ? sink : home.slots[0].index + 0U};
  }

  /// The place of an access, if its address is the frame's plus constants.
  std::optional<Place> frame_place_at(std::size_t position) const {
    constexpr int max_steps = 16;
    const std::size_t routine = routine_at(position);
    Slot base = program_.code[position].base;
    std::uint64_t offset = program_.code[position].offset;
    for (int step = 0; step < max_steps && base.is_constant == 0; ++step) {
      if (base.index == local_base) return Place{routine, true, offset};
      const auto [first, end] = writers_.equal_range({routine, false, base.index});
      if (first == end || std::next(first) != end) break;
      const std::size_t writer = first->second;
      const Op& op = program_.code[writer];
      const std::string_view mnemonic = program_.origins[writer].instruction->mnemonic();
      if (mnemonic == "add" && op.x[2].is_constant != 0) {
        offset += program_.constants[op.x[2].index][0];
      } else if (mnemonic != "mov" && mnemonic != "cvta") {
        break;
      }
      base = op.x[1];
    }
    return std::nullopt;
  }

  /// `caller` is the call whose result led into the place's function, if one did.
  void add(Place place, const Call* caller) {
    if (seen_.emplace(place, caller).second) waiting_.emplace_back(place, caller);
  }

  void follow_to_callers(Place place, const Call* caller) {
    const std::vector<Home>& parameters = program_.routines[place.routine].parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (place_of(place.routine, parameters[i]) != place) continue;
      for (auto [each, end] = callers_.equal_range(place.routine); each != end; ++each) {
        const Call& call = *each->second;
        if ((caller == nullptr || caller == &call) && i < call.arguments.size())
          add(place_of(call.caller, call.arguments[i]), nullptr);
      }
    }
  }

  void follow_writer(std::size_t position, Place place, const Call* caller) {
    Op& op = program_.code[position];
    const std::string_view mnemonic = program_.origins[position].instruction->mnemonic();
    const bool keeps_bits = mnemonic == "cvt" && !op.type.is_float() && !op.source_type.is_float();
    if (const Call* call = call_of(op); call != nullptr && call->callee) {
      for (const Home& home : program_.routines[*call->callee].results)
        add(place_of(*call->callee, home), call);
    } else if (mnemonic == "mov" || mnemonic == "st" || keeps_bits) {
      for (const Flow::Register source : program_.flows[position].sources.at(0))
        add({place.routine, false, source.index}, caller);
    } else if (mnemonic == "ld") {
      if (const auto variable = frame_place_at(position)) return add(*variable, caller);
      const bool is_shared = op.window == Window::generic || op.window == Window::global ||
                             op.window == Window::shared;
      if (is_shared && op.ordering.strength == Strength::weak)
        op.ordering.strength = Strength::device;
    }
  }

  Program& program_;
  /// Each function, by its first operation.
  std::map<std::size_t, std::size_t> entries_;
  std::multimap<Place, std::size_t> writers_;
  std::multimap<std::size_t, const Call*> callers_;
  std::set<std::pair<Place, const Call*>> seen_;
  std::vector<std::pair<Place, const Call*>> waiting_;
};

}  // namespace

void relax_guesses(Program& program) {
  std::optional<Tracer> tracer;
  for (std::size_t i = 0; i < program.code.size(); ++i) {
    const Instruction* instruction = program.origins[i].instruction;
    if (program.flows[i].sources.empty() || instruction->mnemonic() != "atom" ||
        !instruction->has("cas"))
      continue;
    if (!tracer) tracer.emplace(program);
    tracer->relax_from(i);
  }
}

}  // namespace tessel::ptx::emulator
