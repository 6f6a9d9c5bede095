#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>

#include <tessel/msl/optimize.hpp>
#include <tessel/ptx/source.hpp>

#include "commands.hpp"

namespace commands {
namespace {

namespace fs = std::filesystem;
namespace msl = tessel::msl;

constexpr int declined = 3;

struct Arguments {
  std::string input;
  std::string output;
  msl::Options options;
};

/// `name` is what a message calls it.
void write_file(const fs::path& path, std::string_view text, const fs::path& name) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + name.string());
}

/// The file keeps its old bytes until all of the new ones are written.
void save(const fs::path& path, std::string_view text) {
  const fs::file_status status = fs::status(path);
  // A device or a pipe cannot be replaced, and a folder is refused here.
  if (fs::exists(status) && !fs::is_regular_file(status)) return write_file(path, text, path);
  const fs::path target = fs::weakly_canonical(path);
  const fs::path draft = fs::path(target).replace_filename(".tessel-" + std::to_string(getpid()));
  try {
    write_file(draft, text, path);
    if (fs::exists(status)) fs::permissions(draft, status.permissions());
    fs::rename(draft, target);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void print_decline(const msl::Result& result, const std::string& path) {
  const auto offset = static_cast<std::uint32_t>(result.decline.offset);
  const tessel::ptx::Diagnostic diagnostic{{offset, offset}, "declined: " + result.decline.reason};
  std::cerr << to_string({&diagnostic, 1}, tessel::ptx::Source(result.text, path));
}

void optimize(const Arguments& arguments) {
  const msl::Result result = msl::optimize(program::read_file(arguments.input), arguments.options);
  const bool is_rewritten = result.outcome == msl::Outcome::rewritten;
  std::error_code absent;
  if (is_rewritten || !fs::equivalent(arguments.input, arguments.output, absent)) {
    save(arguments.output, result.text);
  }
  if (result.outcome == msl::Outcome::declined) {
    print_decline(result, arguments.input);
    throw CLI::RuntimeError(declined);
  }
  std::cout << result.kernel << (is_rewritten ? ": rewritten" : ": already optimised") << "; bind "
            << result.scratch_bytes << " bytes of scratch at [[threadgroup(0)]]\n";
}

}  // namespace

void add_msl(CLI::App& app) {
  CLI::App* group = app.add_subcommand("msl", "Work with Metal shaders");
  group->require_subcommand(0, 1);
  group->callback([group] {
    if (group->get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  });

  CLI::App* command = group->add_subcommand(
      "optimize", "Rewrite Slang's Metal so that Apple's compiler folds its matrix addresses");
  command->footer("A decline copies IN to OUT unchanged, and ends with status 3.");
  const auto arguments = std::make_shared<Arguments>();
  command->add_option("IN", arguments->input, "Metal, as slangc writes it")->required();
  command->add_option("-o,--output", arguments->output, "Where the shader goes; it may be IN")
      ->type_name("OUT")
      ->required();
  command
      ->add_option("--scratch-bytes", arguments->options.max_scratch_bytes,
                   "The most threadgroup memory that the host will bind")
      ->check(CLI::Range(0, 1 << 30))
      ->capture_default_str();
  command->callback([arguments] { optimize(*arguments); });
}

}  // namespace commands
