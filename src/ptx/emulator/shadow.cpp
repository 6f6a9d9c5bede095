#include "ptx/emulator/shadow.hpp"

#include <algorithm>

namespace tessel::ptx::emulator {

void Shadow::clear() {
  for (Page& page : pages_) std::ranges::fill(page.cells, Cell());
}

void Shadow::refine(std::size_t number, unsigned bytes) {
  if (number >= pages_.size()) pages_.resize(number + 1);
  Page& page = pages_[number];
  const unsigned grain = std::min(bytes, 4U);
  std::vector<Cell> cells(page_bytes / grain);
  for (std::size_t i = 0; !page.cells.empty() && i < cells.size(); ++i)
    cells[i] = page.cells[i * grain / page.grain];
  page = {std::move(cells), grain};
}

}  // namespace tessel::ptx::emulator
