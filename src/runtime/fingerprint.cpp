// A field that is left out would let a kernel run another's code. So each struct is taken apart by
// a structured binding, which stops compiling when the struct gains a field.
#include "runtime/fingerprint.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace tessel::runtime {

using namespace ir;

#define TESSEL_ADD_FIELDS(Struct, ...)         \
  void Fingerprint::add(const Struct& whole) { \
    const auto& [__VA_ARGS__] = whole;         \
    add(__VA_ARGS__);                          \
  }
TESSEL_ADD_FIELDS(Type, a, b, c)
TESSEL_ADD_FIELDS(Divisor, a, b, c)
TESSEL_ADD_FIELDS(Word, a, b)
TESSEL_ADD_FIELDS(Scratch, a, b)
TESSEL_ADD_FIELDS(Fragment, a, b, c, d)
TESSEL_ADD_FIELDS(MatrixUnit, a, b, c)
TESSEL_ADD_FIELDS(Assembly, a, b)
TESSEL_ADD_FIELDS(ShaderProfile, a, b, c, d, e, f, g, h, i)
TESSEL_ADD_FIELDS(Features, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x,
                  y, z)
#undef TESSEL_ADD_FIELDS

void Fingerprint::add(const Memory& memory) {
  const auto& [a, b, c, d, e, contents, f, g, h] = memory;
  add(a, b, c, d, e, f, g, h);
  add_if_any(contents);
}

// The user's lines are only for messages, which take them from this process's trace.
void Fingerprint::add(const TensorMap& map) {
  const auto& [a, b, c, d, e, f, g, where] = map;
  add(a, b, c, d, e, f, g);
}

void Fingerprint::add(const Interface& interface) {
  const auto& [a, b, c, d, e, f, g, lines, launch_slot, h, scratch, i, j, k, l, m, name] =
      interface;
  add(a, b, c, d, e, f, g, h, i, j, k, l, m, std::string_view(name));
  // A kernel has lines only for the emulator's reports, or for a profiler.
  add(lines.size());
  for (const auto& [file, line] : lines) add(std::string_view(file), line);
  add_if_any(launch_slot);
  add_if_any(scratch);
}

// What `has` says follows from the back end's own part of the key.
void Fingerprint::add(const Profile& profile) {
  const auto& [a, has, b, c, d, e, f, g, shader, h, i, j, k, l, m, n, o, p, q, r] = profile;
  add(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
  add_if_any(shader);
}

void Fingerprint::add_definition(const Node& node) {
  const auto& [op, zero_bits, line, id, type, attribute, maximum, operands, region, inside] = node;
  add(op, zero_bits, line, id, type, attribute, maximum, operands, inside != nullptr);
  if (inside == nullptr) return;
  const auto& [regions, results, carried, index, label] = *inside;
  add(regions, results.size(), carried.size(), index != nullptr, label);
  for (const Node* result : results) add_definition(*result);
  for (const Node* value : carried) add_definition(*value);
  if (index != nullptr) add_definition(*index);
}

// A summary follows from the nodes.
void Fingerprint::add(const Region& region) {
  const auto& [nodes, yields, summary, level] = region;
  add(nodes.size(), yields);
  for (const Node* node : nodes) add_definition(*node);
}

void Fingerprint::add(const Function& function) {
  add(function.interface, function.leaves().size());
  for (const Node* leaf : function.leaves()) add_definition(*leaf);
  add(function.body());
}

std::string Fingerprint::digest() const {
  const XXH128_hash_t hash = XXH3_128bits(bytes_.data(), bytes_.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace tessel::runtime
