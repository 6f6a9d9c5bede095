// Loads and stores.
#include "ptx/emulator/access.hpp"

#include <algorithm>

#include "ptx/emulator/cluster.hpp"
#include "support/failure.hpp"

namespace tessel::ptx::emulator {
namespace {

/// Null if the access is out of bounds, or writes what is read-only.
[[gnu::always_inline]] inline std::byte* find(Warp& warp, unsigned lane, Window window,
                                              Word address, unsigned bytes, Use use) {
  Run& run = warp.block.run;
  const std::uint32_t offset = low_word(address);
  if (window != Window::global && address - offset != start_of(window)) return nullptr;
  switch (window) {
    case Window::shared:
      return run.shared.holds(offset, bytes) ? warp.block.shared.data() + offset : nullptr;
    case Window::local:
      return offset >= Warp::stack_bottom && Word{offset} + bytes <= warp.stack_tops[lane]
                 ? warp.local(lane) + offset
                 : nullptr;
    case Window::constant:
      return use == Use::read && run.module.constant_layout.holds(offset, bytes)
                 ? run.module.constant_bytes.data() + offset
                 : nullptr;
    case Window::parameter:
      return use == Use::read && Word{offset} + bytes <= run.parameters.size()
                 ? run.parameters.data() + offset
                 : nullptr;
    default: break;
  }
  const Allocation& allocation = run.module.memory().around(address);
  const Word distance = GlobalMemory::offset_of(address);
  const bool fits = distance < allocation.size && bytes <= allocation.size - distance;
  return fits && (use == Use::read || allocation.is_writable) ? allocation.data + distance
                                                              : nullptr;
}

Window window_in(const Op& op, Word address) {
  return op.window == Window::global ? op.window : window_of(address);
}

[[noreturn]] void report(Warp& warp, const Op& op, unsigned lane, Word address, unsigned bytes,
                         Use use, bool is_misaligned, const char* problem) {
  warp.block.fault(is_misaligned ? Fault::Kind::misaligned : Fault::Kind::out_of_bounds,
                   {warp.thread(lane), &op},
                   fmt::format("a {} of {} bytes at {} {}", use == Use::read ? "read" : "write",
                               bytes, warp.block.describe(address), problem),
                   {}, address);
}

[[noreturn]] void refuse(Warp& warp, const Op& op, unsigned lane, Word address, unsigned bytes,
                         Use use) {
  const bool exists =
      find(warp, lane, window_in(op, address), address, bytes, Use::read) != nullptr;
  const bool is_misaligned = exists && address % bytes != 0;
  const char* problem = is_misaligned ? "is misaligned"
                        : exists      ? "is to read-only memory"
                                      : "is out of bounds";
  if (window_in(op, address) != window_of(address))
    problem = "is out of bounds, since the instruction is for global memory";
  report(warp, op, lane, address, bytes, use, is_misaligned, problem);
}

/// For an access that `find` does not allow: it is to another block's shared memory, or a fault.
std::byte* find_remote(Warp& warp, const Op& op, unsigned lane, Word address, unsigned bytes,
                       Use use) {
  const bool is_mapped = op.window != Window::global && names_rank(address) &&
                         address - low_word(address) == start_of(Window::shared);
  ThreadBlock* owner = is_mapped ? warp.block.cluster.owner(warp.block, address) : nullptr;
  if (owner == nullptr || !warp.block.run.shared.holds(shared_offset(address), bytes))
    refuse(warp, op, lane, address, bytes, use);
  const bool is_misaligned = address % bytes != 0;
  const char* problem = is_misaligned          ? "is misaligned"
                        : owner->is_finished() ? "comes after that block has exited"
                        : owner != &warp.block && !op.reaches_cluster
                            ? "is out of bounds, since the instruction is for its own block"
                            : nullptr;
  if (problem == nullptr) return owner->shared.data() + shared_offset(address);
  report(warp, op, lane, address, bytes, use, is_misaligned, problem);
}

/// Other cores may be at the same place, so an element moves in one piece.
template <std::integral T>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  volatile T value;
};

/// Calls `visit` with each lane and its place, having checked it.
template <std::invocable<unsigned, std::byte*, Word> Visit>
[[gnu::always_inline]] inline void for_places(Warp& warp, const Op& op, Mask lanes, unsigned bytes,
                                              Use use, const Visit& visit) {
  const Lanes& bases = warp.read(op.base);
  if (op.window == Window::shared && lanes == all_lanes) {
    const Layout::Bounds bounds =
        warp.block.run.shared.bounds_around(low_word(bases[0] + op.offset), bytes);
    std::array<std::uint32_t, warp_size> offsets;
    std::uint32_t faults = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      offsets[lane] = low_word(bases[lane]) + low_word(op.offset);
      faults |= (offsets[lane] & (bytes - 1)) |
                std::uint32_t{offsets[lane] - bounds.first >= bounds.count};
    }
    if (std::byte* shared = warp.block.shared.data(); faults == 0) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < warp_size; ++lane)
        visit(lane, shared + offsets[lane], start_of(Window::shared) + offsets[lane]);
      return;
    }
  }
  for_lanes(lanes, [&](unsigned lane) {
    const Word address = address_of(op, bases[lane]);
    std::byte* place = find(warp, lane, window_in(op, address), address, bytes, use);
    if (place == nullptr || (address & (bytes - 1)) != 0) [[unlikely]]
      place = find_remote(warp, op, lane, address, bytes, use);
    visit(lane, place, address);
  });
}

template <std::integral T>
void load(Warp& warp, const Op& op, Mask lanes) {
  const auto bytes = static_cast<unsigned>(op.list.size() * sizeof(T));
  const auto at = [](std::byte* place, std::size_t i) {
    return static_cast<Word>(reinterpret_cast<Unaligned<T>*>(place)[i].value);
  };
  if (warp.block.checker) {
    Word any = 0;
    for_places(warp, op, lanes, bytes, Use::read,
               [&](unsigned, std::byte*, Word address) { any |= address; });
    warp.block.checker->observe_load(warp, op, lanes, bytes, names_rank(any));
  }
  const bool is_strong = op.ordering.strength != Strength::weak;
  if (op.list.size() == 1 && !is_strong) {
    Lanes& result = warp.write(op.list[0]);
    return for_places(warp, op, lanes, sizeof(T), Use::read,
                      [&](unsigned lane, std::byte* place, Word) { result[lane] = at(place, 0); });
  }
  for_places(warp, op, lanes, bytes, Use::read, [&](unsigned lane, std::byte* place, Word address) {
    const auto lock =
        is_strong ? lock_for(warp.block.run, address) : std::unique_lock<std::mutex>();
    for (std::size_t i = 0; i < op.list.size(); ++i) warp.write(op.list[i])[lane] = at(place, i);
  });
  if (is_strong) warp.poll();
}

/// A struct is copied with its padding: a vector, or several pieces, are loaded and stored as they
/// are, written in part.
bool copies_padding(const Warp& warp, const Op& store, unsigned lane, const Op& load,
                    Slot element) {
  const Flow& flow = warp.block.run.program.flow_of(store);
  const auto is_element = [&](Slot slot) { return slot.index == element.index; };
  const auto is_sound = [&](Slot slot) { return warp.doubts.find(warp, slot, lane) == nullptr; };
  if (flow.copies_in_loop || (flow.pieces && std::ranges::any_of(*flow.pieces, is_sound)))
    return true;
  return load.list.size() > 1 && std::ranges::any_of(load.list, is_element) &&
         std::ranges::any_of(store.list, is_sound);
}

/// A value from unwritten memory matters once it leaves the block. Within it, it leaves its new
/// place unwritten too.
void store_doubts(Warp& warp, const Op& op, unsigned lane, Word address, unsigned element_bytes) {
  for (std::size_t i = 0; i < op.list.size(); ++i) {
    const Doubts::Read* read = warp.doubts.find(warp, op.list[i], lane);
    if (read == nullptr) continue;
    if (window_of(address) != Window::global) {
      warp.block.checker->mark(warp.thread(lane), address + i * element_bytes, element_bytes,
                               false);
    } else if (!copies_padding(warp, op, lane, *read->op, op.list[i])) {
      Doubts::report(warp, lane, *read, &op);
    }
  }
}

template <std::unsigned_integral T>
void store(Warp& warp, const Op& op, Mask lanes) {
  const auto bytes = static_cast<unsigned>(op.list.size() * sizeof(T));
  if (op.list.size() == 1 && op.ordering.strength == Strength::weak && !warp.block.checker) {
    const Lanes& values = warp.read(op.list[0]);
    return for_places(
        warp, op, lanes, sizeof(T), Use::write, [&](unsigned lane, std::byte* place, Word) {
          reinterpret_cast<Unaligned<T>*>(place)->value = static_cast<T>(values[lane]);
        });
  }
  for_places(
      warp, op, lanes, bytes, Use::write, [&](unsigned lane, std::byte* place, Word address) {
        const auto lock = op.ordering.strength != Strength::weak ? lock_for(warp.block.run, address)
                                                                 : std::unique_lock<std::mutex>();
        auto* elements = reinterpret_cast<Unaligned<T>*>(place);
        const auto value = [&](std::size_t i) {
          return static_cast<T>(warp.read(op.list[i])[lane]);
        };
        if (warp.block.checker) {
          bool is_silent = true;
          for (std::size_t i = 0; i < op.list.size(); ++i)
            is_silent = is_silent && elements[i].value == value(i);
          warp.block.checker->observe(warp.thread(lane), op, address, bytes, Use::write, is_silent);
          if (!warp.doubts.empty()) store_doubts(warp, op, lane, address, sizeof(T));
        }
        for (std::size_t i = 0; i < op.list.size(); ++i) elements[i].value = value(i);
      });
}

std::size_t size_number(Scalar type) {
  return static_cast<std::size_t>(std::countr_zero(std::min(type.bytes(), 8U)));
}

void take_access(Decoder& decoder, const Expression& address) {
  Op& op = decoder.op;
  if (op.type.bytes() == 0) throw Unsupported();
  ignore_cache_hints(decoder.modifiers);
  op.ordering = decoder.modifiers.take_ordering({});
  const std::optional<Space> space = decoder.modifiers.take_space();
  decoder.take_address(address, space);
  const unsigned length = take_vector_length(decoder.modifiers);
  if (op.list.size() != length * (op.type.bytes() > 8 ? 2 : 1)) throw Unsupported();
}

void decode_load(Decoder& decoder) {
  constexpr std::array<Handler, 4> as_unsigned = {load<std::uint8_t>, load<std::uint16_t>,
                                                  load<std::uint32_t>, load<Word>};
  constexpr std::array<Handler, 4> as_signed = {load<std::int8_t>, load<std::int16_t>,
                                                load<std::int32_t>, load<Word>};
  Op& op = decoder.op;
  op.list = decoder.targets(decoder.operand(0));
  take_access(decoder, decoder.operand(1));
  op.run = (op.type.is_signed ? as_signed : as_unsigned).at(size_number(op.type));
}

void decode_store(Decoder& decoder) {
  constexpr std::array<Handler, 4> stores = {store<std::uint8_t>, store<std::uint16_t>,
                                             store<std::uint32_t>, store<Word>};
  Op& op = decoder.op;
  op.list = decoder.sources(decoder.operand(1), op.type);
  take_access(decoder, decoder.operand(0));
  op.run = stores.at(size_number(op.type));
}

}  // namespace

std::byte* locate(Warp& warp, const Op& op, unsigned lane, Word address, unsigned bytes, Use use) {
  std::byte* place = find(warp, lane, window_in(op, address), address, bytes, use);
  if (place == nullptr || (address & (bytes - 1)) != 0)
    return find_remote(warp, op, lane, address, bytes, use);
  return place;
}

void read_memory(Warp& warp, const Op& op, unsigned lane, Word address,
                 std::span<std::byte> value) {
  const auto bytes = static_cast<unsigned>(value.size());
  std::memcpy(value.data(), locate(warp, op, lane, address, bytes, Use::read), bytes);
  if (warp.block.checker)
    warp.block.checker->observe(warp.thread(lane), op, address, bytes, Use::read);
}

void write_memory(Warp& warp, const Op& op, unsigned lane, Word address,
                  std::span<const std::byte> value) {
  const auto bytes = static_cast<unsigned>(value.size());
  std::byte* place = locate(warp, op, lane, address, bytes, Use::write);
  if (warp.block.checker) {
    warp.block.checker->observe(warp.thread(lane), op, address, bytes, Use::write,
                                std::memcmp(place, value.data(), bytes) == 0);
  }
  std::memcpy(place, value.data(), bytes);
}

std::byte* locate_for(const Agent& agent, Warp& warp, const Op& op, unsigned lane, Word address,
                      unsigned bytes, Use use, const std::byte* value) {
  std::byte* place = locate(warp, op, lane, address, bytes, use);
  if (warp.block.checker) {
    warp.block.checker->observe(agent, warp.thread(lane), op, address, bytes, use,
                                value != nullptr && std::memcmp(place, value, bytes) == 0);
  }
  return place;
}

std::unique_lock<std::mutex> lock_for(const Run& run, Word address) {
  static std::array<std::mutex, 64> locks;
  if (run.launch.check || window_of(address) != Window::global) return {};
  return std::unique_lock(locks[address / 32 % locks.size()]);
}

void ignore_cache_hints(Modifiers& modifiers) {
  modifiers.ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc", "L1::", "L2::"});
}

unsigned take_vector_length(Modifiers& modifiers) {
  return 1U << modifiers.take_one({"", "v2", "v4", "v8"}).value_or(0);
}

void add_accesses(InstructionTable& table) {
  table["ld"] = table["ldu"] = decode_load;
  table["st"] = decode_store;
}

}  // namespace tessel::ptx::emulator
