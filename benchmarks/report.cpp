#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

constexpr std::string_view columns = "{:<21}{:>12}{:>12}{:>10}  {}\n";

std::string duration(double seconds) {
  if (seconds < 1e-4) return fmt::format("{:.3f} us", seconds * 1e6);
  return fmt::format("{:.3f} ms", seconds * 1e3);
}

void print_mean(std::string_view what, const std::vector<Figure>& ratios, std::size_t most) {
  if (ratios.empty()) return;
  double logarithms = 0;
  for (const Figure& ratio : ratios) logarithms += std::log(ratio.value);
  const Figure& worst = *std::ranges::min_element(ratios, {}, &Figure::value);
  fmt::print(
      "Speed against {}: geometric mean {:.3f}x over {} of {} kernels, lowest {:.3f}x ({})\n", what,
      std::exp(logarithms / static_cast<double>(ratios.size())), ratios.size(), most, worst.value,
      worst.name);
}

}  // namespace

const Figure* Row::fastest_peer() const {
  return peers.empty() ? nullptr : &*std::ranges::min_element(peers, {}, &Figure::value);
}

void unless_unavailable(std::string_view what, const std::function<void()>& measure) {
  try {
    measure();
  } catch (const Unavailable& reason) {
    fmt::print(stderr, "skipped {}: {}\n", what, reason.what());
  }
}

void print_heading(std::string_view device, std::string_view description) {
  fmt::print("{}: {}\nMedians; a speed above 1 means that Tessel is faster.\n\n", device,
             description);
  fmt::print(columns, "case", "Tessel", "peer", "speed", "");
  std::fflush(stdout);
}

void print_row(const Row& row) {
  std::vector<Figure> peers = row.peers;
  std::ranges::sort(peers, {}, &Figure::value);
  if (peers.empty()) fmt::print(columns, row.name, duration(row.seconds), "-", "-", "no peer");
  for (const Figure& peer : peers) {
    const bool first = &peer == &peers.front();
    fmt::print(columns, first ? row.name : "", first ? duration(row.seconds) : "",
               duration(peer.value), fmt::format("{:.2f}x", peer.value / row.seconds), peer.name);
  }
  for (const Figure& detail : row.details) fmt::print("  {} = {:.4g}\n", detail.name, detail.value);
  std::fflush(stdout);
}

void print_means(std::span<const Row> rows, std::size_t most) {
  std::vector<Figure> against_peer;
  std::vector<Figure> against_unchecked;
  for (const Row& row : rows) {
    const auto unchecked = std::ranges::find(row.details, unchecked_seconds, &Figure::name);
    if (unchecked == row.details.end()) continue;
    against_unchecked.push_back({row.name, unchecked->value / row.seconds});
    if (const Figure* peer = row.fastest_peer()) {
      against_peer.push_back({row.name, peer->value / row.seconds});
    }
  }
  if (!against_unchecked.empty()) fmt::print("\n");
  print_mean("the fastest peer", against_peer, most);
  print_mean("Bounds::unchecked", against_unchecked, most);
}

void print_json(std::string_view suite, std::string_view device, std::span<const Row> rows) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Row& row : rows) {
    const Figure* fastest = row.fastest_peer();
    Json item = {{"suite", suite},
                 {"case", row.name},
                 {"device", device},
                 {"seconds", row.seconds},
                 {"peer", fastest ? Json(fastest->name) : Json()},
                 {"peer_seconds", fastest ? Json(fastest->value) : Json()},
                 {"peers", Json::object()}};
    for (const Figure& peer : row.peers) item["peers"][peer.name] = peer.value;
    for (const Figure& detail : row.details) item[detail.name] = detail.value;
    list.push_back(item);
  }
  fmt::print("{}\n", list.dump(2));
}

}  // namespace bench
