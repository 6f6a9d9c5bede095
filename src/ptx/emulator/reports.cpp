// The words of a fault.
#include <algorithm>
#include <map>

#include "ptx/emulator/cluster.hpp"
#include "support/failure.hpp"

namespace tessel::ptx::emulator {
namespace {

std::string to_text(Dim3 position) {
  return fmt::format("({}, {}, {})", position.x, position.y, position.z);
}

Witness witness_of(const ThreadBlock& block, const Actor& actor) {
  const Run& run = block.run;
  const Origin& origin = run.program.origin_of(*actor.op);
  const Source* source = run.module.tree().source.get();
  return {run.block_id(actor.block.value_or(block.number)),
          position_in(run.launch.block, actor.thread),
          source != nullptr && origin.offset != 0 ? source->position(origin.offset).line : 0,
          std::string(run.module.file(origin.outermost.file)), origin.outermost.line};
}

/// "file:line:column: error: ", and after the text the instruction with a caret.
std::string paragraph(const ThreadBlock& block, const Actor& actor, std::string_view text,
                      bool is_first) {
  const Run& run = block.run;
  const Origin& origin = run.program.origin_of(*actor.op);
  const Witness witness = witness_of(block, actor);
  std::string words = fmt::format(
      fmt::runtime(is_first ? "{0}, in thread {1} of block {2}" : "thread {1} of block {2} {0}"),
      text, to_text(witness.thread), to_text(witness.block));
  std::string lead;
  if (witness.line != 0 && run.module.leads_with_origin) {
    lead = fmt::format("{}:{}: ", witness.file, witness.line);
  } else if (witness.line != 0) {
    words += fmt::format(", at {}:{}", witness.file, witness.line);
  }
  if (origin.point.line != witness.line || origin.point.file != origin.outermost.file) {
    words +=
        fmt::format(" (inlined from {}:{})", run.module.file(origin.point.file), origin.point.line);
  }
  if (witness.ptx_line == 0) return lead + words + "\n";
  const Diagnostic diagnostic{{origin.offset, origin.offset + 1}, words};
  std::string lines = to_string({&diagnostic, 1}, *run.module.tree().source);
  const std::string_view severity = ": error: ";
  if (!is_first)
    lines.replace(lines.find(severity, run.module.tree().source->name().size()), severity.size(),
                  ": note: ");
  return lead + lines + (lines.ends_with('\n') ? "" : "\n");
}

std::string byte_of(std::int64_t offset, std::string_view name, std::uint64_t size) {
  return fmt::format("byte {} of {}, which has {}", offset, name, size);
}

std::string awaited(const ThreadBlock& block, const Wait& wait) {
  const auto found = wait.barrier ? block.mbarriers.find(*wait.barrier) : block.mbarriers.end();
  if (found == block.mbarriers.end()) return {};
  const Mbarrier& barrier = found->second;
  return fmt::format(" for the mbarrier at {}, whose phase {} lacks {} arrivals and {} bytes",
                     block.describe(start_of(Window::shared) + found->first), barrier.phase,
                     barrier.pending, barrier.bytes);
}

}  // namespace

void ThreadBlock::fault(Fault::Kind kind, const Actor& actor, std::string_view text,
                        std::span<const Actor> others, std::optional<std::uint64_t> address) const {
  std::string message = paragraph(*this, actor, text, true);
  for (const Actor& other : others) message += paragraph(*this, other, other.role, false);
  message.pop_back();
  Fault found(kind, message);
  found.address = address;
  found.witnesses.push_back(witness_of(*this, actor));
  for (const Actor& other : others) found.witnesses.push_back(witness_of(*this, other));
  throw Fault(std::move(found));
}

std::string ThreadBlock::describe(std::uint64_t address) const {
  auto offset = static_cast<std::uint32_t>(address);
  std::string owner;
  if (const std::uint32_t tag = offset >> rank_shift;
      window_of(address) == Window::shared && tag != 0 && tag <= cluster.blocks.size()) {
    offset = shared_offset(address);
    owner = " of block " + to_text(cluster.blocks[tag - 1]->id);
  }
  const auto within = [&](const char* space, const Layout& layout) {
    const Layout::Variable* variable = layout.nearest(offset);
    return fmt::format("{} address {:#x} ({})", space, offset,
                       variable != nullptr
                           ? byte_of(static_cast<std::int32_t>(offset - variable->offset),
                                     variable->name, variable->size)
                           : "in no variable");
  };
  switch (window_of(address)) {
    case Window::shared: return within("shared", run.shared) + owner;
    case Window::constant: return within("constant", run.module.constant_layout);
    case Window::local: return fmt::format("local address {:#x}", offset);
    case Window::parameter: return byte_of(offset, "the parameters", run.parameters.size());
    default: break;
  }
  const Allocation& allocation = run.module.memory().around(address);
  const auto distance = static_cast<std::int64_t>(GlobalMemory::offset_of(address));
  return fmt::format("global address {:#x} ({})", address,
                     allocation.name.empty() ? "in no buffer"
                                             : byte_of(distance, allocation.name, allocation.size));
}

void ThreadBlock::report_deadlock() const { report_deadlock(std::array{this}); }

void ThreadBlock::report_deadlock(std::span<const ThreadBlock* const> blocks) const {
  constexpr std::size_t max_places = 8;
  using Place = std::pair<const Op*, std::optional<std::uint32_t>>;
  std::vector<Actor> actors;
  std::vector<Place> places;
  std::map<Place, unsigned> counts;
  for (const ThreadBlock* block : blocks) {
    for (const Warp& warp : block->warps) {
      for_lanes(warp.living, [&](unsigned lane) {
        const bool spins = !has_lane(warp.gathering | warp.held, lane) && warp.unmet[lane].op;
        const Wait wait = spins ? warp.unmet[lane] : Wait{&warp.op_of(lane)};
        if (counts[{wait.op, wait.barrier}]++ != 0 || actors.size() == max_places) return;
        places.emplace_back(wait.op, wait.barrier);
        actors.push_back({warp.thread(lane), wait.op, block->number, awaited(*block, wait)});
      });
    }
  }
  const std::string first = actors.at(0).role;
  for (std::size_t i = 0; i < actors.size(); ++i)
    actors[i].role =
        fmt::format("is one of {} that wait here{}", counts[places[i]], actors[i].role);
  fault(Fault::Kind::deadlock, actors[0],
        fmt::format("deadlock: each living thread of the {} waits for one that will not come, "
                    "and {} wait here{}",
                    blocks.size() > 1 ? "cluster" : "block", counts[places[0]], first),
        std::span(actors).subspan(1));
}

void ThreadBlock::report_step_limit() const {
  const auto running = std::ranges::find_if(warps, &Warp::can_run);
  if (running == warps.end()) report_deadlock();
  const unsigned lane = first_lane(running->living & ~running->gathering & ~running->held);
  fault(
      Fault::Kind::step_limit, {running->thread(lane), &run.program.code[running->pcs[lane]]},
      fmt::format("the step limit of {} was reached; {}", grouped(run.launch.step_limit),
                  cluster.is_waiting()
                      ? "it may be a deadlock, since the block waits on memory that does not change"
                      : "raise it, if the kernel does end"));
}

}  // namespace tessel::ptx::emulator
