#include "api/description.hpp"

#include <fmt/core.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "ir/bindings.hpp"
#include "lang/values.hpp"

namespace tessel::api {
namespace {

using Json = nlohmann::ordered_json;
using Form = lang::Parameter::Form;
using Source = ir::Word::Source;

constexpr int format_version = 1;

/// By slot, what it holds.
std::vector<Json> describe_slots(const Prepared& shader, bool is_bound) {
  const char* place = is_bound ? "offset" : "address";
  std::vector<Json> slots = {{{"is", place}, {"of", "report"}}, {{"is", "kernel"}}};
  for (int axis = 0; axis < 3; ++axis) slots.push_back({{"is", "cover"}, {"axis", axis}});
  for (std::size_t argument = 0; argument < shader.parameters.size(); ++argument) {
    const lang::Parameter& parameter = shader.parameters[argument];
    const auto add = [&](const char* what) -> Json& {
      return slots.emplace_back(Json{{"is", what}, {"argument", argument}});
    };
    add(parameter.form == Form::scalar ? "value" : place);
    if (parameter.form == Form::slice) add("size");
    for (unsigned dimension = 0; dimension < parameter.rank; ++dimension) {
      add("shape")["dimension"] = dimension;
      add("stride")["dimension"] = dimension;
    }
  }
  const ir::Interface& interface = shader.function.interface;
  slots.resize(interface.slot_count, {{"is", place}, {"of", "tables"}});
  if (interface.launch_slot) slots[*interface.launch_slot] = {{"is", "launch"}};
  if (interface.scratch) slots[interface.scratch->slot]["of"] = "scratch";
  return slots;
}

Json describe_word(ir::Word word, const std::vector<Json>& slots) {
  if (word.source == Source::first_block) return {{"is", "first_block"}, {"axis", word.index}};
  if (word.source == Source::block_count) return {{"is", "block_count"}, {"axis", word.index}};
  Json described = slots[word.index];
  if (word.source == Source::slot_high) described["high"] = true;
  return described;
}

Json describe_argument(const lang::Parameter& parameter, const ir::Memory* memory) {
  constexpr const char* forms[] = {"value", "slice", "tensor"};
  Json argument = {
      {"form", forms[static_cast<int>(parameter.form)]},
      {"type", parameter.type.is_number ? lang::name_of(parameter.type.kind) : "struct"}};
  if (memory == nullptr) return argument;
  argument["element_bytes"] = parameter.type.bytes;
  argument["alignment"] = memory->alignment;
  if (parameter.form == Form::tensor) argument["strides"] = Json::array();
  for (const std::uint8_t stride : std::span(parameter.strides).first(parameter.rank)) {
    argument["strides"].push_back(stride != 0 ? Json(stride) : Json());
  }
  return argument;
}

Json describe_buffer(const ir::Binding& binding, const ir::Memory& memory, Json slot) {
  slot.erase("is");
  slot["access"] = binding.is_written ? "read_write" : "read";
  if (slot.value("of", "") == "scratch") slot["bytes"] = memory.bytes;
  if (binding.memory == ir::report_memory) slot["bytes"] = ir::report_bytes;
  if (memory.contents == nullptr) return slot;
  std::vector<std::uint32_t> words(memory.contents->size() / 4);
  std::memcpy(words.data(), memory.contents->data(), memory.contents->size());
  slot["contents"] = words;
  return slot;
}

}  // namespace

std::vector<std::string> slot_names(const Prepared& shader) {
  std::vector<std::string> names;
  for (const Json& slot : describe_slots(shader, true)) {
    std::string name = slot["is"];
    // The bare word is Metal's.
    if (name == "kernel") name += "_number";
    if (slot.contains("argument"))
      name = fmt::format("argument{}_{}", slot["argument"].dump(), name);
    if (slot.contains("dimension")) name += slot["dimension"].dump();
    if (slot.contains("axis")) name = fmt::format("{}_{}", name, "xyz"[slot["axis"].get<int>()]);
    names.push_back(name);
  }
  return names;
}

std::string describe(const Prepared& shader, const Convention& convention) {
  const auto& [language, entry, words_in, is_bound] = convention;
  const ir::Interface& interface = shader.function.interface;
  const std::vector<Json> slots = describe_slots(shader, is_bound);
  Json json = {{"version", format_version},
               {"language", language},
               {"entry", entry},
               {"block", shader.block},
               {"covers", shader.covers},
               {"workgroup_size", interface.block[0]}};
  if (shader.function.body().summary.has_warp_operation)
    json["subgroup_size"] = interface.warp_size;
  json["shared_bytes"] = ir::SharedLayout(shader.function).bytes;
  if (interface.scratch) json["max_dispatch"] = {interface.scratch->blocks, 1, 1};
  json["words_in"] = words_in;
  for (const char* list : {"arguments", "words", "buffers", "sites"}) json[list] = Json::array();
  const ir::Memory* buffer_memory = interface.memories.data() + ir::report_memory + 1;
  for (const lang::Parameter& parameter : shader.parameters) {
    const ir::Memory* memory = parameter.form != Form::scalar ? buffer_memory++ : nullptr;
    json["arguments"].push_back(describe_argument(parameter, memory));
  }
  for (const ir::Word word : interface.words) json["words"].push_back(describe_word(word, slots));
  for (const ir::Binding& binding : ir::bindings_of(shader.function)) {
    Json buffer = describe_buffer(binding, interface.memories[binding.memory], slots[binding.slot]);
    if (is_bound) buffer["binding"] = json["buffers"].size() + 1;
    json["buffers"].push_back(buffer);
  }
  for (const lang::Site& site : shader.sites) {
    Json types = Json::array();
    for (const lang::Kind kind : site.kinds) types.push_back(lang::name_of(kind));
    json["sites"].push_back(
        {{"place", to_string(site.where)}, {"format", site.format}, {"types", types}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace tessel::api
