#include "passes/flow.hpp"

namespace tessel::passes {

void Flow::lift(const ir::Node& node, Level level) {
  if (level <= values_[node.id].level) return;
  values_[node.id].level = level;
  risen_.push_back(node.id);
}

void Flow::raise(const ir::Node& node, Level least) {
  lift(node, least);
  while (!risen_.empty()) {
    const Value from = values_[risen_.back()];
    risen_.pop_back();
    for (std::uint32_t place = from.first_link; place != 0; place = links_[place - 1].next) {
      lift(*links_[place - 1].to, passed(links_[place - 1], from.level));
    }
  }
}

void Flow::link(const ir::Node& from, const ir::Node& to, Level most) {
  Value& source = values_[from.id];
  const Link made = links_.emplace_back(Link{&to, most, source.first_link});
  source.first_link = static_cast<std::uint32_t>(links_.size());
  raise(to, passed(made, source.level));
}

}  // namespace tessel::passes
