// Reading the header of an .npy file.
#include "tessel/npy.hpp"

#include <optional>

#include "fuzz/targets.hpp"

namespace tessel::fuzz {
namespace {

/// Nothing if it is refused.
std::optional<std::string> elements_of(std::string_view file) {
  try {
    return std::string(file.substr(commands::npy_header_size(file)));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string file_of(char version, std::string_view fields, std::string_view elements) {
  std::string file = std::string("\x93NUMPY") + version + '\0';
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte)
    file += static_cast<char>(fields.size() >> 8 * byte);
  return file.append(fields).append(elements);
}

std::size_t start_of_fields(std::string_view file) { return file[6] == 1 ? 10 : 12; }

bool check(std::string_view input) {
  const std::optional<std::string> elements = elements_of(input);
  if (!elements) return false;
  require(!elements_of(input.substr(0, input.size() - 1)), "a file that lacks a byte is refused");
  require(!elements_of(std::string(input) + '\0'), "a file with a spare byte is refused");
  const std::string_view fields =
      input.substr(0, input.size() - elements->size()).substr(start_of_fields(input));
  const auto next_version = static_cast<char>(input[6] % 3 + 1);
  require(elements_of(file_of(next_version, fields, *elements)) == elements,
          "another version gives the same elements");
  return true;
}

std::vector<std::string> seeds() {
  const std::string elements(24, '\1');
  return {commands::npy_header("<f4", 6) + elements,
          file_of(2, "{'descr': '<c8', 'fortran_order': True, 'shape': (1, 3), }\n", elements),
          file_of(3, R"({"shape":(2L,3L,4L),"fortran_order":False,"descr":">u1"})", elements),
          file_of(1, "{'descr': '|V24', 'fortran_order': False, 'shape': ()}", elements),
          file_of(1, "{'descr': '=i2', 'fortran_order': False, 'shape': (7, 0)}", "")};
}

/// The length of the header follows a change of its text.
void mutate(std::string& input, Random& random) {
  const std::size_t end = input.rfind('}');
  if (end == input.npos || end < 12 || below(4, random) == 0) return mutate_bytes(input, random);
  std::string fields = input.substr(0, end + 1).substr(start_of_fields(input));
  mutate_text(fields, random);
  const std::size_t elements = std::min(input.find_first_not_of(" \n", end + 1), input.size());
  input = file_of(input[6], fields, input.substr(elements));
}

}  // namespace

const Target npy = {check, seeds, mutate};

}  // namespace tessel::fuzz
