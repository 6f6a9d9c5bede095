// Takes the place of engine/ in a build without LLVM, or for a processor other than x86-64.
#include "stand_in/finding.hpp"
#include "stand_in/program.hpp"

namespace tessel::stand_in {

bool has_compiler() { return false; }

std::unique_ptr<Program> build_program(Language, const std::string&) {
  throw std::logic_error("this build cannot run shaders; skip the test unless has_compiler()");
}

}  // namespace tessel::stand_in
