// Compares each access with those that its memory has had.
#include <algorithm>

#include "ptx/emulator/block.hpp"
#include "support/failure.hpp"

namespace tessel::ptx::emulator {
namespace {

bool are_both_atomic(const Record& a, const Record& b) {
  const auto weaker = static_cast<Strength>(std::min<unsigned>(a.strength, b.strength));
  return weaker == Strength::device || (weaker == Strength::block && a.block == b.block);
}

/// Whether whatever races with `earlier` races with `access` too, given that it is ordered after
/// it.
bool is_as_strict(const Record& access, const Record& earlier) {
  return access.is_write >= earlier.is_write && access.strength <= earlier.strength;
}

/// How much could race with it.
int rank_of(const Record& record) {
  return record.time == 0 ? 0 : 1 + record.is_write + (record.strength == 0 ? 2 : 0);
}

int distance(const Record& a, const Record& b) {
  return a.block != b.block                             ? 3
         : a.thread / warp_size != b.thread / warp_size ? 2
         : a.thread != b.thread                         ? 1
                                                        : 0;
}

/// Of three alike, the two that are furthest apart stay: no later access is near to both.
void keep_beside_write(Cell& cell, const Record& record) {
  Record& weakest = rank_of(cell[1]) < rank_of(cell[2]) ? cell[1] : cell[2];
  const Record& other = &weakest == &cell[1] ? cell[2] : cell[1];
  const int gain = rank_of(record) - rank_of(weakest);
  if (gain > 0 || (gain == 0 && distance(record, other) > distance(weakest, other)))
    weakest = record;
}

const char* name_of(const Record& record) {
  constexpr std::array names = {"read", "write", "atomic read", "atomic write"};
  return names.at(record.is_write + (record.strength != 0 ? 2U : 0U));
}

}  // namespace

bool Checker::is_ordered(const Record& earlier, unsigned thread) const {
  const Knowledge& known = *threads_[thread].known;
  if (earlier.block == number_)
    return earlier.thread == thread || known.own.covers(earlier.thread, earlier.time);
  const View* view = known.others.of(earlier.block);
  return view != nullptr && view->covers(earlier.thread, earlier.time);
}

/// Threads that write the same value do not race with each other, nor with a read of that value.
void Checker::check_cell(Cell& cell, Record access, std::uint64_t address, bool is_silent) {
  const bool repeats = is_silent && cell[0].time != 0 &&
                       (cell[0].is_redundant != 0 || !is_ordered(cell[0], access.thread));
  access.is_redundant = repeats;
  for (Record& earlier : cell) {
    if (earlier.time == 0) continue;
    if (is_ordered(earlier, access.thread)) {
      if (is_as_strict(access, earlier)) earlier.time = 0;
      continue;
    }
    const bool is_harmless =
        access.is_write != 0 ? repeats : earlier.is_write == 0 || cell[0].is_redundant != 0;
    if (!is_harmless && !are_both_atomic(access, earlier)) report_race(access, earlier, address);
  }
  if (access.is_write != 0) std::swap(cell[0], access);
  keep_beside_write(cell, access);
}

void Checker::report_race(const Record& access, const Record& earlier,
                          std::uint64_t address) const {
  const std::vector<Op>& code = block_.run.program.code;
  const Actor other{earlier.thread, &code[earlier.op], earlier.block,
                    fmt::format("made the earlier {}", name_of(earlier))};
  block_.fault(Fault::Kind::race, {access.thread, &code[access.op]},
               fmt::format("data race on {}: nothing orders this {} after another thread's {}",
                           block_.describe(address), name_of(access), name_of(earlier)),
               {&other, 1}, address);
}

std::uint8_t* Checker::written_at(unsigned thread, std::uint64_t address) {
  const auto offset = static_cast<std::uint32_t>(address);
  if (window_of(address) == Window::shared) return &written_[offset];
  return block_.warps[thread / warp_size].local_written(thread % warp_size) + offset;
}

void Checker::mark(unsigned thread, std::uint64_t address, unsigned bytes, bool is_written) {
  std::fill_n(written_at(thread, address), bytes, is_written);
}

/// Compilers copy padding with its struct, so one written byte is enough for an element.
void Checker::check_written(unsigned thread, const Op& op, std::uint64_t address, unsigned bytes) {
  const std::uint8_t* written = written_at(thread, address);
  const unsigned element = std::clamp(op.type.bytes(), 1U, bytes);
  for (unsigned first = 0; first < bytes; first += element) {
    if (written[first] != 0 || std::count(written + first, written + first + element, 0) < element)
      continue;
    Warp& warp = block_.warps[thread / warp_size];
    const Doubts::Read read{&op, address + first};
    if (!block_.run.program.flow_of(op).is_tentative)
      Doubts::report(warp, thread % warp_size, read);
    warp.doubts.raise(warp, op.list.at(first * op.list.size() / bytes), thread % warp_size, read);
  }
}

void Checker::observe(unsigned thread, const Op& op, std::uint64_t address, unsigned bytes, Use use,
                      bool is_silent) {
  const Window window = window_of(address);
  if (window == Window::constant || window == Window::parameter) return;
  if (window != Window::global) {
    if (use != Use::write) check_written(thread, op, address, bytes);
    if (use == Use::write) is_silent = is_silent && *written_at(thread, address) != 0;
    if (use != Use::read) mark(thread, address, bytes, true);
    if (window == Window::local) return;
  }
  std::vector<Shadow>& shadows = block_.run.shadows;
  if (address >> window_shift >= shadows.size()) shadows.resize((address >> window_shift) + 1);
  const std::span<Cell> cells =
      window == Window::shared
          ? shadow_.cells(static_cast<std::uint32_t>(address), bytes)
          : shadows[address >> window_shift].cells(GlobalMemory::offset_of(address), bytes);
  const auto position = static_cast<std::uint32_t>(&op - block_.run.program.code.data());
  const Record access{number_,
                      thread & 0x3ffU,
                      position & 0x3fffffU,
                      now_ & 0xfffffffU,
                      static_cast<unsigned>(op.ordering.strength) & 3U,
                      use != Use::read};
  const bool is_atomic = op.ordering.strength != Strength::weak;
  if (is_atomic && use != Use::write)
    exchange_knowledge(thread, op.ordering, address, Use::read, use == Use::update);
  for (Cell& cell : cells) check_cell(cell, access, address, is_silent);
  if (is_atomic && use != Use::read)
    exchange_knowledge(thread, op.ordering, address, Use::write, use == Use::update);
  if (use != Use::read) threads_[thread].last_store = &op;
  is_ahead_[thread / warp_size] = true;
}

}  // namespace tessel::ptx::emulator
