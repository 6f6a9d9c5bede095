#include "msl/loads.hpp"

#include <fmt/core.h>

#include "msl/refusal.hpp"
#include "msl/types.hpp"

namespace tessel::msl {
namespace {

/// How a function loads matrices.
struct Loader {
  enum class Source : std::uint8_t {
    /// One load, straight from a parameter.
    parameter,
    device,
    /// An address that it works out itself.
    hidden,
  };

  Source source = Source::hidden;
  std::size_t position = 0;

  bool operator==(const Loader&) const = default;
};

struct Load {
  const Node* call = nullptr;
  /// Null unless the callee loads from a parameter.
  const Node* address = nullptr;
  bool reads_device = false;
};

bool points_to_device(const Node& address) {
  const Node& node = bare(address);
  if (node.is(Kind::binary, "+")) return points_to_device(node[0]) || points_to_device(node[1]);
  if (node.is(Kind::prefix, "&") && bare(node[0]).kind == Kind::subscript) {
    return points_to_device(bare(node[0])[0]);
  }
  const Symbol* variable = variable_of(node);
  const Type* type = variable != nullptr ? &variable->type : node.type;
  return type != nullptr && type->pointers > 0 && type->space == Space::device;
}

class Loaders {
 public:
  /// Callees must have been added.
  std::vector<Load> loads_of(const Function& function) const {
    std::vector<Load> loads;
    for_each_node(*function.body, [&](const Node& node) {
      if (const std::optional<Loader> loader = named_by(node)) loads.push_back(load(node, *loader));
    });
    return loads;
  }

  void add(const Function& function) {
    const std::vector<Load> loads = loads_of(function);
    if (loads.empty()) return;
    const Loader loader = summarize(function, loads);
    Loader& merged = loaders_.try_emplace(function.symbol, loader).first->second;
    if (merged != loader) merged = {};
  }

 private:
  std::optional<Loader> named_by(const Node& node) const {
    if (node.is(Kind::name, "simdgroup_load") && node.symbol == nullptr) {
      return Loader{Loader::Source::parameter, 1};
    }
    const auto found = loaders_.find(node.symbol);
    return found == loaders_.end() ? std::nullopt : std::optional(found->second);
  }

  static Load load(const Node& name, Loader loader) {
    const Node& call = user_of(name);
    const bool has_address = loader.source == Loader::Source::parameter;
    if (call.kind != Kind::call || &bare(call[0]) != &name ||
        (has_address && call.children.size() < loader.position + 2)) {
      refuse(name, fmt::format("'{}' loads a matrix, but is not plainly called here", name.text));
    }
    if (!has_address) return {&call, nullptr, loader.source == Loader::Source::device};
    const Node& address = call[loader.position + 1];
    return {&call, &address, points_to_device(address)};
  }

  static Loader summarize(const Function& function, const std::vector<Load>& loads) {
    const Load& only = loads.front();
    const Symbol* source = only.address != nullptr ? variable_of(*only.address) : nullptr;
    const auto parameter = std::ranges::find(function.parameters, source);
    if (loads.size() == 1 && parameter != function.parameters.end() &&
        source->mentions.size() == 1 && !may_be_reference(source->type) &&
        enclosing(*only.call, Kind::loop) == nullptr) {
      return {Loader::Source::parameter,
              static_cast<std::size_t>(parameter - function.parameters.begin())};
    }
    return std::ranges::all_of(loads, &Load::reads_device) ? Loader{Loader::Source::device}
                                                           : Loader{};
  }

  std::unordered_map<const Symbol*, Loader> loaders_;
};

std::vector<MatrixLoop> group_by_loop(const std::vector<Load>& loads) {
  std::vector<MatrixLoop> loops;
  std::unordered_map<const Node*, std::size_t> places;
  for (const Load& load : loads) {
    if (load.reads_device) continue;
    if (load.address == nullptr) {
      refuse(*load.call, fmt::format("{} works out the address of a matrix load itself; mark it "
                                     "[ForceInline] in the Slang source",
                                     quote((*load.call)[0])));
    }
    const Node* loop = enclosing(*load.call, Kind::loop);
    if (loop == nullptr) continue;
    const auto [place, is_new] = places.try_emplace(loop, loops.size());
    if (is_new) loops.push_back({loop, {}});
    loops[place->second].addresses.push_back(load.address);
  }
  for (const Load& load : loads) {
    if (load.reads_device && places.contains(enclosing(*load.call, Kind::loop))) {
      refuse(*load.call, "this matrix load reads device memory, in a loop that reads the scratch");
    }
  }
  return loops;
}

}  // namespace

MatrixKernel find_matrix_kernel(const Shader& shader) {
  Loaders loaders;
  MatrixKernel found;
  const Function* first_kernel = nullptr;
  for (const Function& function : shader.functions) {
    if (!function.is_kernel) {
      loaders.add(function);
      continue;
    }
    if (first_kernel == nullptr) first_kernel = &function;
    std::vector<MatrixLoop> loops = group_by_loop(loaders.loads_of(function));
    if (loops.empty()) continue;
    if (found.function != nullptr) {
      refuse(*function.name,
             "ambiguous: a second kernel has a matrix loop; compile each entry "
             "point to a file of its own");
    }
    found = {&function, std::move(loops)};
  }
  if (first_kernel == nullptr) throw Refusal(0, "there is no kernel, and so no matrix load");
  if (found.function == nullptr) {
    refuse(*first_kernel->name, "there is no matrix load from threadgroup memory in a loop");
  }
  const Symbol& kernel = *found.function->symbol;
  if (found.function->is_template || !kernel.mentions.empty() || kernel.overloads.size() > 1) {
    refuse(*found.function->name,
           "ambiguous: the kernel is a template, is called or is overloaded");
  }
  return found;
}

}  // namespace tessel::msl
