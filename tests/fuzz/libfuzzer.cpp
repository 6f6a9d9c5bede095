// What libFuzzer calls, for the target that TESSEL_FUZZ_TARGET names.
#include <filesystem>
#include <fstream>

#include "fuzz/targets.hpp"

namespace {

const tessel::fuzz::Target& target = tessel::fuzz::TESSEL_FUZZ_TARGET;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer and ASan look for these names.
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

/// A module may ask `calloc` for any amount, and must then be refused. A `new` of as much is a
/// finding.
const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256:malloc_context_size=0:"
         "quarantine_size_mb=32";
}

/// Puts the seeds into the corpus, unless the first argument is an option or an input to try.
int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  if (*count < 2 || (*arguments)[1][0] == '-') return 0;
  const std::filesystem::path corpus = (*arguments)[1];
  if (is_regular_file(corpus)) return 0;
  create_directories(corpus);
  int number = 0;
  for (const std::string& seed : target.seeds())
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                    unsigned seed) {
  tessel::fuzz::Random random(seed);
  if (tessel::fuzz::below(3, random) == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::string input(data, size);
  target.mutate(input, random);
  return input.copy(data, max_size);
}

int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target.check({data, size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
