// What a failed check does. A check costs one branch where it stands: the rest follows the kernel.
#pragma once

#include "targets/ptx/emitter.hpp"

namespace tessel::nvptx {

class Checks {
 public:
  explicit Checks(Emitter& out) : out_(out) {}

  void write(const ir::Node& check);
  /// The code that fills in the Report, which no thread may run into from above.
  void write_failures();

 private:
  void write_report(const std::string& site, const Names& details);

  struct Failure {
    std::string label;
    const ir::Node* check;
  };

  Emitter& out_;
  std::vector<Failure> failures_;
};

}  // namespace tessel::nvptx
