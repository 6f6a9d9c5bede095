#include "stand_in/engine/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {
namespace {

using Kind = Finding::Kind;
using Bytes = std::span<const std::byte>;

std::uintptr_t address_of(Bytes bytes) { return reinterpret_cast<std::uintptr_t>(bytes.data()); }

std::size_t offset_in(const Region& region, Bytes bytes) {
  return address_of(bytes) - address_of(region.bytes);
}

bool holds(const Region& region, Bytes bytes) {
  return bytes.size() <= region.bytes.size() &&
         offset_in(region, bytes) <= region.bytes.size() - bytes.size();
}

std::string describe(const Site& site, const Region& region, Bytes bytes) {
  return fmt::format("a {} of {} bytes at offset {} of {}", site.writes ? "write" : "read",
                     bytes.size(), static_cast<std::ptrdiff_t>(offset_in(region, bytes)),
                     region.name);
}

[[noreturn]] void refuse(Kind kind, const Site& site, const Region& region, Bytes bytes,
                         const std::string& reason) {
  throw Finding(kind, site.line, describe(site, region, bytes) + " " + reason);
}

}  // namespace

Memory::Memory(const Code& code, const Launch& launch, unsigned threads)
    : bound_count_(launch.regions.size()),
      races_{Races(threads, launch.warp_size), Races(threads, launch.warp_size)} {
  std::array<std::uint64_t, 3> words{};
  std::size_t threadgroup_bytes = 0;
  for (const std::vector<Region>* regions : {&launch.regions, &code.variables}) {
    for (const Region& region : *regions) {
      std::uint64_t& next_word = words[static_cast<std::size_t>(region.space)];
      regions_.push_back({region, next_word, false});
      next_word += (region.bytes.size() + 3) / 4;
      if (region.space == Space::threadgroup) threadgroup_bytes += region.bytes.size();
    }
  }
  if (threadgroup_bytes > launch.most_threadgroup_bytes)
    throw Finding(Kind::binding, 0,
                  fmt::format("{} bytes of threadgroup memory exceed the {} that there are",
                              threadgroup_bytes, launch.most_threadgroup_bytes));
  for (const Site& site : code.sites) {
    if (!site.writes || !launch.check_races) continue;
    const Checked* target = region_of(site.origin);
    for (Checked& region : regions_)
      region.may_race |=
          region.space != Space::constant && (target == nullptr || target == &region);
  }
}

void Memory::begin_threadgroup() {
  barrier(~0u);
  for (const Checked& region : regions_) {
    if (region.space != Space::threadgroup) continue;
    for (std::span<std::byte> rest = region.bytes; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), sizeof poison);
      std::memcpy(rest.data(), &poison, count);
      rest = rest.subspan(count);
    }
  }
}

void Memory::barrier(unsigned spaces) {
  for (unsigned i = 0; i < races_.size(); ++i) races_[i].barrier((spaces >> i & 1) != 0);
}

void Memory::warp_barrier(unsigned thread, unsigned spaces) {
  for (unsigned i = 0; i < races_.size(); ++i)
    races_[i].warp_barrier(thread, (spaces >> i & 1) != 0);
}

void Memory::fence(unsigned thread, unsigned spaces, bool beyond_warp) {
  for (unsigned i = 0; i < races_.size(); ++i)
    if ((spaces >> i & 1) != 0) races_[i].fence(thread, beyond_warp);
}

Memory::Checked* Memory::region_of(const Origin& origin) {
  if (origin.kind == Origin::unknown) return nullptr;
  return &regions_[origin.index + (origin.kind == Origin::variable ? bound_count_ : 0)];
}

const Memory::Checked& Memory::region_holding(const Site& site, Bytes bytes) {
  if (const Checked* region = region_of(site.origin)) {
    if (holds(*region, bytes)) return *region;
    refuse(Kind::bounds, site, *region, bytes,
           fmt::format("is outside its {} bytes", region->bytes.size()));
  }
  for (const Checked& region : regions_)
    if (holds(region, bytes)) return region;
  throw Finding(Kind::bounds, site.line,
                fmt::format("a {} of {} bytes is outside all of the kernel's memory",
                            site.writes ? "write" : "read", bytes.size()));
}

void Memory::access(const Site& site, unsigned thread, Bytes bytes, const std::byte* written) {
  const Checked& region = region_holding(site, bytes);
  if ((address_of(bytes) & (site.alignment - 1)) != 0)
    refuse(Kind::alignment, site, region, bytes,
           fmt::format("is not aligned to {}", site.alignment));
  if (site.writes && region.space == Space::constant)
    refuse(Kind::bounds, site, region, bytes, "is to a constant");
  if (region.may_race) check_races(site, thread, region, bytes, written);
}

void Memory::check_races(const Site& site, unsigned thread, const Checked& region, Bytes bytes,
                         const std::byte* written) {
  Races& races = races_[static_cast<std::size_t>(region.space)];
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t offset = offset_in(region, bytes) + done;
    const std::size_t count = std::min(4 - offset % 4, bytes.size() - done);
    Races::Access access{
        .line = site.line, .thread = static_cast<std::uint16_t>(thread), .atomic = site.atomic};
    access.bytes = ((1u << count) - 1) << offset % 4 & 15;
    if (site.writes) {
      const bool same = written != nullptr && std::memcmp(&bytes[done], written + done, count) == 0;
      access.effect = same ? Races::Effect::repeat : Races::Effect::write;
    }
    if (const auto conflict = races.access(region.first_word + offset / 4, access)) {
      const Races::Access& earlier = conflict->earlier;
      refuse(conflict->across_barrier ? Kind::barrier_flags : Kind::race, site, region, bytes,
             fmt::format("races with thread {}'s {} on line {}{}", earlier.thread,
                         earlier.effect == Races::Effect::read ? "read" : "write", earlier.line,
                         conflict->across_barrier
                             ? ", as the barrier between does not order that memory"
                             : ""));
    }
    done += count;
  }
}

}  // namespace tessel::stand_in
