#include "runtime/storage/tuning_export.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "support/failure.hpp"

namespace tessel::storage {
namespace {

using Json = nlohmann::json;
/// Only for writing: it searches its keys one by one, and copies its values as it grows.
using OrderedJson = nlohmann::ordered_json;
using Outcome = TuningResult::Outcome;

constexpr std::string_view format_name = "tessel-tuning";
// A later version goes on reading this one, of which tests/samples has a sample.
constexpr std::uint64_t version = 1;

bool is_bucket(std::string_view text) {
  std::uint64_t size = 0;
  std::from_chars(text.begin(), text.end(), size);
  return text == std::to_string(size) && std::popcount(size) <= 1;
}

bool is_shape(std::string_view text) {
  return std::ranges::all_of(std::views::split(text, 'x'), [](const auto& part) {
    return is_bucket({part.begin(), part.end()});
  });
}

/// An object of the file, and the words that tell where it is.
class Entry {
 public:
  Entry(const Json& object, std::string place) : object_(object), place_(std::move(place)) {
    if (!object.is_object()) refuse(fmt::format("a JSON {} is no object", object.type_name()));
  }

  [[noreturn]] void refuse(std::string_view fact) const {
    throw Error(fmt::format("{}: {}; nothing was imported", place_, fact));
  }

  template <std::predicate<const Json&> Test>
  const Json& field(const char* key, std::string_view wanted, const Test& is_sound) const {
    const auto found = object_.find(key);
    if (found == object_.end())
      refuse(fmt::format("\"{}\" is missing, and must be {}", key, wanted));
    if (!std::invoke(is_sound, *found)) {
      const std::string shown = found->is_primitive() ? found->dump(-1, ' ', true)
                                                      : fmt::format("an {}", found->type_name());
      refuse(fmt::format("\"{}\" is {:.60}, but must be {}", key, shown, wanted));
    }
    return *found;
  }

  std::string text(const char* key) const { return field(key, "a string", &Json::is_string); }

  template <std::predicate<const std::string&> Test>
  std::string text(const char* key, std::string_view wanted, const Test& is_sound) const {
    return field(key, wanted, [&](const Json& value) {
      return value.is_string() && is_sound(value.get<std::string>());
    });
  }

  std::string name(const char* key) const {
    return text(key, "a name", [](const std::string& value) { return !value.empty(); });
  }

 private:
  const Json& object_;
  std::string place_;
};

TuningRow row_of(const Entry& entry) {
  TuningRow row{entry.name("tuner"),
                entry.name("device"),
                entry.text("shape", "powers of two, as in \"1024x64\"", is_shape),
                entry.text("tag"),
                {entry.name("candidate")}};
  row.result.outcome = *outcome_named(
      entry.text("outcome", R"("timed", "failed" or "disagreed")",
                 [](const std::string& name) { return outcome_named(name).has_value(); }));
  if (row.result.outcome == Outcome::timed) {
    row.result.seconds = entry.field("seconds", "a number from 0 on", [](const Json& value) {
      return value.is_number() && value.get<double>() >= 0;
    });
  } else {
    row.result.note = entry.text("note");
  }
  return row;
}

/// Goes through a text before its tree is built, which may take 40 times its size.
class Measure : public nlohmann::json_sax<Json> {
 public:
  explicit Measure(std::string_view name) : name_(name) {}

  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(std::int64_t /*value*/) override { return count(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return count(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return count(); }
  bool string(std::string& /*value*/) override { return count(); }
  bool binary(Json::binary_t& /*value*/) override { return count(); }
  bool start_object(std::size_t /*size*/) override { return count(); }
  bool start_array(std::size_t /*size*/) override { return count(); }
  bool key(std::string& /*name*/) override { return true; }
  bool end_object() override { return true; }
  bool end_array() override { return true; }
  /// Building the tree reports it.
  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

 private:
  bool count() {
    constexpr std::size_t most_values = std::size_t{1} << 22;
    if (++values_ <= most_values) return true;
    throw Error(fmt::format("{}: it exceeds the limit of {} JSON values; nothing was imported",
                            name_, grouped(most_values)));
  }

  std::string_view name_;
  std::size_t values_ = 0;
};

Json parsed(std::string_view text, std::string_view name) {
  Measure measure(name);
  Json::sax_parse(text, &measure);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // The message begins with a code in brackets, and ends with bytes that may be no text.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    throw Error(fmt::format(
        "{}: this is not JSON in UTF-8, as `tessel cache export` writes it ({:.200}); nothing was "
        "imported",
        name, cause.substr(0, cause.find("; last read"))));
  }
}

}  // namespace

std::string export_text(std::span<const TuningRow> rows) {
  OrderedJson results = OrderedJson::array();
  for (const auto& [tuner, device, shape, tag, result] : rows) {
    OrderedJson& entry = results.emplace_back(OrderedJson{{"tuner", tuner},
                                                          {"device", device},
                                                          {"shape", shape},
                                                          {"tag", tag},
                                                          {"candidate", result.candidate},
                                                          {"outcome", name_of(result.outcome)}});
    if (result.outcome == Outcome::timed) {
      entry["seconds"] = result.seconds;
    } else {
      entry["note"] = result.note;
    }
  }
  const OrderedJson whole = {
      {"format", format_name}, {"version", version}, {"results", std::move(results)}};
  // A note is an exception's message, in any encoding.
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<TuningRow> import_text(std::string_view text, std::string_view name) {
  const Json whole = parsed(text, name);
  const Entry file(whole, std::string(name));
  file.text("format", fmt::format("\"{}\"", format_name),
            [](const std::string& value) { return value == format_name; });
  const std::uint64_t found = file.field("version", "a whole number from 1 on", [](const Json& v) {
    return v.is_number_unsigned() && v != 0;
  });
  if (found > version) {
    file.refuse(fmt::format(
        "it has format version {}, from a newer Tessel than this one, which reads up to version {}",
        found, version));
  }
  std::vector<TuningRow> rows;
  std::map<std::array<std::string, 5>, std::size_t> numbers;
  for (const Json& object : file.field("results", "an array", &Json::is_array)) {
    const Entry entry(object, fmt::format("{}: result {}", name, rows.size() + 1));
    const auto& [tuner, device, shape, tag, result] = rows.emplace_back(row_of(entry));
    const auto [first, is_new] =
        numbers.try_emplace({tuner, device, shape, tag, result.candidate}, rows.size());
    if (!is_new) {
      entry.refuse(fmt::format("result {} is for the same candidate and problem", first->second));
    }
  }
  return rows;
}

bool is_exportable(const std::string& text) {
  const Json value = text;
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) ==
         value.dump(-1, ' ', false, Json::error_handler_t::ignore);
}

}  // namespace tessel::storage
