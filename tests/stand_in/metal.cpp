#include "stand_in/metal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stand_in/metal_source.hpp"
#include "stand_in/program.hpp"
#include "stand_in/tokens.hpp"

namespace tessel::stand_in {
namespace {

using Kind = Finding::Kind;

constexpr unsigned simdgroup_size = 32;
constexpr std::size_t most_threadgroup_bytes = 32768;

struct alignas(16) Line {
  std::byte bytes[16];
};

/// The kernel that the host calls. Each argument is made on the line of its parameter.
std::string entry_point(const MetalKernel& kernel) {
  std::string arguments;
  int regions = 0;
  for (const MetalParameter& parameter : kernel.parameters) {
    if (!arguments.empty()) arguments += ',';
    arguments += fmt::format("\n#line {}\n__Argument<{}>::__{}({})", parameter.line, parameter.type,
                             parameter.attribute, parameter.slot ? std::to_string(regions++) : "");
  }
  return fmt::format("\n#line {}\nkernel void {}() {{ {}({}); }}\n", kernel.line, entry_name,
                     kernel.name, arguments);
}

Region region_for(const MetalParameter& parameter, const Dispatch& dispatch,
                  std::span<std::byte> scratch) {
  const std::string name = fmt::format("{}({})", parameter.attribute, *parameter.slot);
  if (parameter.attribute == "threadgroup") {
    if (parameter.slot == 0u && !scratch.empty()) return {name, Space::threadgroup, scratch};
  } else if (const auto bound = dispatch.buffers.find(*parameter.slot);
             bound != dispatch.buffers.end()) {
    return {name, Space::device, bound->second};
  }
  throw Finding(Kind::binding, parameter.line, "nothing is bound to " + name);
}

/// Finds barriers of which none can order the threadgroup memory that the shader has.
std::optional<Finding> lint_barriers(std::string_view source) {
  const std::vector<Token> tokens = tokenize(source);
  const auto find = [&](std::string_view word) {
    return std::ranges::find(tokens, word, &Token::text);
  };
  const auto barrier = find("threadgroup_barrier");
  if (barrier == tokens.end() || find("threadgroup") == tokens.end() ||
      find("mem_threadgroup") != tokens.end())
    return std::nullopt;
  return Finding(Kind::barrier_flags, barrier->line,
                 "the shader has threadgroup memory, and no barrier with mem_threadgroup");
}

}  // namespace

struct MetalShader::Compiled {
  MetalKernel kernel;
  std::unique_ptr<Program> program;
};

MetalShader::MetalShader(std::string_view source, std::string_view entry) {
  const MetalSource read = read_metal(source);
  if (!read.findings.empty()) throw Finding(read.findings.front());
  const auto kernel = std::ranges::find(read.kernels, entry, &MetalKernel::name);
  if (kernel == read.kernels.end())
    throw Finding(Kind::compile, 0, fmt::format("there is no kernel named `{}`", entry));
  compiled_ = std::make_shared<Compiled>(
      Compiled{*kernel, build_program(Language::metal, read.text + entry_point(*kernel))});
}

void MetalShader::run(const Dispatch& dispatch) const {
  if (dispatch.threadgroup_bytes % sizeof(Line) != 0)
    throw Finding(Kind::binding, 0,
                  fmt::format("a threadgroup length of {} bytes is not a multiple of 16",
                              dispatch.threadgroup_bytes));
  std::vector<Line> scratch(dispatch.threadgroup_bytes / sizeof(Line));
  Launch launch{.groups = dispatch.threadgroups,
                .threads = dispatch.threads_per_threadgroup,
                .warp_size = simdgroup_size,
                .most_threads = compiled_->kernel.max_threads,
                .most_threadgroup_bytes = most_threadgroup_bytes,
                .check_races = dispatch.check_races,
                .iteration_limit = dispatch.iteration_limit};
  for (const MetalParameter& parameter : compiled_->kernel.parameters) {
    if (parameter.slot)
      launch.regions.push_back(
          region_for(parameter, dispatch, std::as_writable_bytes(std::span(scratch))));
  }
  compiled_->program->run(launch);
}

std::vector<Finding> lint(std::string_view source) {
  std::vector<Finding> findings = read_metal(source).findings;
  if (const std::optional<Finding> finding = lint_barriers(source)) findings.push_back(*finding);
  return findings;
}

}  // namespace tessel::stand_in
