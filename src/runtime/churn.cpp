#include "runtime/churn.hpp"

#include <algorithm>

#include "support/failure.hpp"

namespace tessel::runtime {
namespace {

constexpr unsigned suspicious_traces = 32;

/// The type in "... [with P = type]".
std::string_view parameter_type(std::string_view signature) {
  signature.remove_prefix(std::min(signature.find("P = ") + 4, signature.size()));
  return signature.substr(0, signature.rfind(']'));
}

}  // namespace

std::optional<std::string> ChurnWatch::note(const Arguments& arguments) {
  const std::vector<KeyPart>& parts = arguments.parts;
  History& history = kernels_[arguments.key.substr(0, parts[0].end)];
  if (history.traces == suspicious_traces) return std::nullopt;
  history.values.resize(std::max(history.values.size(), parts.size() - 1));
  for (std::size_t i = 1; i < parts.size(); ++i) {
    history.values[i - 1].insert(
        arguments.key.substr(parts[i - 1].end, parts[i].end - parts[i - 1].end));
  }
  if (++history.traces < suspicious_traces) return std::nullopt;

  const auto most = std::ranges::max_element(history.values, {}, &std::set<std::string>::size);
  const auto position = static_cast<std::size_t>(most - history.values.begin());
  const std::string cause =
      position == 0 ? fmt::format("its block has had {} shapes; keep to a few", most->size())
                    : fmt::format(
                          "argument {} ({}) has had {} trace-time values; pass what changes as a "
                          "device value, such as U32 or F32",
                          position, parameter_type(parts[position + 1].signature), most->size());
  history.values.clear();
  return located(arguments.where,
                 fmt::format("warning: this kernel has been compiled {} times, because {}",
                             suspicious_traces, cause));
}

}  // namespace tessel::runtime
