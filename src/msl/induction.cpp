#include "msl/induction.hpp"

#include <fmt/core.h>

#include "msl/constants.hpp"
#include "msl/types.hpp"

namespace tessel::msl {
namespace {

[[noreturn]] void refuse_write(const Node& mention) {
  refuse(mention,
         fmt::format("'{}' is written again here, so a pointer cannot follow it", mention.text));
}

void refuse_if_escaped(const History& history) {
  if (history.escape == nullptr) return;
  refuse(*history.escape, fmt::format("'{}' may be written again through the address or reference "
                                      "that is taken here",
                                      history.escape->text));
}

/// The mention of a variable that comes `distance` places after another, or null.
const Node* neighbour(const Node& mention, std::ptrdiff_t distance) {
  const std::vector<const Node*>& all = mention.symbol->mentions;
  const std::ptrdiff_t place =
      std::ranges::lower_bound(all, mention.first, {}, &Node::first) - all.begin() + distance;
  return place >= 0 && place < std::ssize(all) ? all[static_cast<std::size_t>(place)] : nullptr;
}

/// Whether one write always runs before another, in the same trip of any loop.
bool precedes(const Node& earlier, const Node& later) {
  const Node* statement = statement_of(earlier);
  return statement != nullptr && statement->parent != nullptr &&
         statement->parent->contains(later) &&
         enclosing(earlier, Kind::loop) == enclosing(later, Kind::loop);
}

[[noreturn]] void refuse_step(const Symbol& variable, const Node& step) {
  refuse(step, fmt::format("the step of '{}' is not a plain literal: {}", variable.name->text,
                           quote(step)));
}

std::int64_t literal_step(const Symbol& variable, const Node& amount, bool subtracts) {
  const std::optional<std::int64_t> value = plain_literal(amount);
  if (!value) refuse_step(variable, amount);
  return subtracts ? -*value : *value;
}

}  // namespace

Induction::Induction(const Node& loop, Uses& uses) : loop_(loop), uses_(uses) {
  if (loop.text == "do") refuse(loop, "the trip count of a 'do' loop is unknown");
  if (loop.parent->kind != Kind::block || body().kind != Kind::block ||
      enclosing(loop, Kind::selection) != nullptr) {
    refuse(loop, "a matrix loop must have braces, stand in braces, and be outside any 'switch'");
  }
}

std::optional<Step> Induction::step_of(const Symbol& variable) {
  const auto found = steps_.find(&variable);
  return found != steps_.end() ? found->second : steps_[&variable] = find_step(variable);
}

const Node& Induction::definition_of(const Symbol& temporary) const {
  const History& history = uses_.of(temporary);
  refuse_if_escaped(history);
  if (!history.writes.empty()) refuse_write(*history.writes.front());
  if (temporary.initializer() == nullptr || temporary.type.is_static) {
    refuse(*temporary.name, fmt::format("'{}' is not set in each trip", temporary.name->text));
  }
  return *temporary.initializer();
}

std::optional<Step> Induction::find_step(const Symbol& variable) const {
  const History& history = uses_.of(variable);
  refuse_if_escaped(history);
  const std::span writes = history.writes_between(loop_[0].last + 1, loop_.last);
  if (writes.empty()) return {};
  if (!is_wide_integer(variable.type) || variable.type.is_static) {
    refuse(*writes[0],
           fmt::format("the loop changes '{}', which is not a local integer of 32 or 64 bits",
                       variable.name->text));
  }
  const Node& update = only_update(variable, writes);
  return Step{amount_of(variable, update), &update, seed_of(variable)};
}

const Node& Induction::only_update(const Symbol& variable,
                                   std::span<const Node* const> writes) const {
  const auto runs_each_trip = [&](const Node* mention) {
    const Node* statement = statement_of(user_of(*mention));
    return statement != nullptr && (statement->parent == &body() || statement == &loop_[2]);
  };
  // Of several writes, the one to blame is not the one that looks most like Slang's.
  const Node* step = *std::ranges::max_element(writes, {}, [&](const Node* mention) {
    const Node& effect = user_of(*mention);
    const bool assigns = effect.is(Kind::assignment, "=");
    return std::tuple(runs_each_trip(mention), assigns && variable_of(effect[1]) != nullptr,
                      assigns);
  });
  if (writes.size() > 1) refuse_write(*writes[writes[0] == step ? 1 : 0]);
  if (!runs_each_trip(step)) {
    refuse(*step, fmt::format("'{}' is written here, but not by a step that runs once in each trip",
                              variable.name->text));
  }
  return user_of(*step);
}

std::int64_t Induction::amount_of(const Symbol& variable, const Node& update) const {
  if (update.text == "++" || update.text == "--") return update.text == "++" ? 1 : -1;
  if (update.text == "+=" || update.text == "-=") {
    return literal_step(variable, update[1], update.text == "-=");
  }
  if (update.text != "=") refuse_step(variable, update);
  const Node* sum = &bare(update[1]);
  const Symbol* temporary = variable_of(*sum);
  if (temporary != nullptr && body().contains(*temporary->declaration)) {
    sum = &bare(definition_of(*temporary));
    // A temporary of another type could cut the sum short.
    if (!is_scalar(temporary->type) || temporary->type.name != variable.type.name) {
      refuse(*temporary->name, fmt::format("the step temporary '{}' is not of the type of '{}'",
                                           temporary->name->text, variable.name->text));
    }
  }
  const bool adds = sum->is(Kind::binary, "+");
  if ((adds || sum->is(Kind::binary, "-")) && variable_of((*sum)[0]) == &variable) {
    return literal_step(variable, (*sum)[1], !adds);
  }
  if (!adds || variable_of((*sum)[1]) != &variable) refuse_step(variable, *sum);
  return literal_step(variable, (*sum)[0], false);
}

const Node* Induction::seed_of(const Symbol& variable) const {
  const Node* declared = variable.initializer() != nullptr ? variable.declaration : nullptr;
  const std::span before = uses_.of(variable).writes_between(variable.name, loop_[0].last);
  if (before.empty()) return declared;
  const Node& mention = *before.back();
  const Node& seed = user_of(mention);
  const Node* next = neighbour(mention, 1);
  if (!seed.is(Kind::assignment, "=") || (next != nullptr && seed.contains(*next))) {
    refuse_write(mention);
  }
  // Slang reuses a variable for unrelated values, but reads each before it writes the next.
  const Node* previous = neighbour(mention, -1);
  const bool follows_write = before.size() > 1 && previous == before[before.size() - 2];
  const Node* unread = previous == nullptr ? declared
                       : follows_write     ? &user_of(*previous)
                                           : nullptr;
  if (unread != nullptr && precedes(*unread, seed)) refuse_write(mention);
  return &seed;
}

}  // namespace tessel::msl
