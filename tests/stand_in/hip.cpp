#include "stand_in/hip.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stand_in/program.hpp"
#include "stand_in/tokens.hpp"

namespace tessel::stand_in {
namespace {

using Kind = Finding::Kind;

constexpr unsigned most_threads = 1024;
constexpr std::size_t most_shared_bytes = 65536;

struct Signature {
  int line;
  unsigned max_threads;
  bool takes_struct;
  std::vector<std::string> names;
};

Signature signature_of(Tokens tokens, std::string_view entry) {
  bool is_kernel = false;
  unsigned max_threads = most_threads;
  for (; tokens.size() > 2; tokens = tokens.subspan(1)) {
    if (tokens[0] == ";" || tokens[0] == "{") {
      is_kernel = false;
      max_threads = most_threads;
    }
    is_kernel |= tokens[0] == "__global__";
    if (tokens[0] == "__launch_bounds__" && tokens[2].is_number())
      max_threads =
          std::min(most_threads, static_cast<unsigned>(std::stoul(std::string(tokens[2].text))));
    if (!is_kernel || tokens[0] != entry || tokens[1] != "(") continue;

    const std::vector<Tokens> parameters = items_of(bracketed(tokens.subspan(1)));
    const bool takes_struct =
        !parameters.empty() && std::ranges::count(parameters[0], "*", &Token::text) == 0;
    Signature signature{tokens[0].line, max_threads, takes_struct, {}};
    for (const Tokens parameter : parameters) signature.names.emplace_back(parameter.back().text);
    return signature;
  }
  throw Finding(Kind::compile, 0, fmt::format("there is no kernel named `{}`", entry));
}

/// The function that the host calls.
std::string entry_point(std::string_view entry, const Signature& signature) {
  std::string arguments;
  for (std::size_t i = 0; i < signature.names.size(); ++i) {
    arguments += fmt::format("{}{}{{{}}}", i == 0 ? "" : ",",
                             i == 0 && signature.takes_struct ? "__Struct" : "__Pointer", i);
  }
  return fmt::format("\n#line {}\nextern \"C\" void {}() {{ {}({}); }}\n", signature.line,
                     entry_name, entry, arguments);
}

}  // namespace

struct HipKernel::Compiled {
  Signature signature;
  unsigned warp_size;
  std::unique_ptr<Program> program;
};

HipKernel::HipKernel(std::string_view source, std::string_view entry, unsigned warp_size) {
  if (warp_size != 32 && warp_size != 64)
    throw std::invalid_argument(fmt::format("a warp has 32 or 64 lanes, not {}", warp_size));
  const std::vector<Token> tokens = tokenize(source);
  Respelling respelling(source);
  for (const Token& token : tokens) respelling.drop_if_line_marker(token);
  const Signature signature = signature_of(tokens, entry);
  compiled_ = std::make_shared<Compiled>(
      Compiled{signature, warp_size,
               build_program(warp_size == 32 ? Language::hip_32 : Language::hip_64,
                             respelling.text() + entry_point(entry, signature))});
}

void HipKernel::run(std::array<unsigned, 3> blocks, unsigned threads_x,
                    std::span<const std::byte> first_parameter,
                    const std::vector<std::span<std::byte>>& buffers) const {
  const Signature& signature = compiled_->signature;
  const std::size_t pointers = signature.names.size() - (signature.takes_struct ? 1 : 0);
  if (signature.takes_struct == first_parameter.empty() || pointers != buffers.size())
    throw Finding(
        Kind::binding, signature.line,
        fmt::format("the kernel takes {} struct and {} pointers, not {} bytes and {} buffers",
                    signature.takes_struct ? "a" : "no", pointers, first_parameter.size(),
                    buffers.size()));
  Launch launch{.groups = blocks,
                .threads = {threads_x, 1, 1},
                .warp_size = compiled_->warp_size,
                .most_threads = signature.max_threads,
                .most_threadgroup_bytes = most_shared_bytes,
                .check_races = true,
                .iteration_limit = std::uint64_t{1} << 30};
  // The copy is aligned as any allocation is.
  std::vector<std::byte> copy(first_parameter.begin(), first_parameter.end());
  if (signature.takes_struct) launch.regions.push_back({signature.names[0], Space::constant, copy});
  for (const std::span<std::byte> buffer : buffers)
    launch.regions.push_back({signature.names[launch.regions.size()], Space::device, buffer});
  compiled_->program->run(launch);
}

}  // namespace tessel::stand_in
