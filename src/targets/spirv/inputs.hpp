// What a shader is given: its words and its position. A failed check reports both.
#pragma once

#include "ir/function.hpp"
#include "targets/spirv/module.hpp"

namespace tessel::spirv {

class Inputs {
 public:
  /// Reads them all, in the entry point's first block.
  Inputs(Module& out, const ir::Function& kernel, bool pushes_words);

  Id leaf(const ir::Node& node);
  void report(std::uint64_t site, Words details);

 private:
  void write_report_function();
  void load_words(bool pushes_words);
  Id built_in(spv::BuiltIn which, ir::Type type);
  Id word(ir::Word::Source source, std::uint32_t index) const;
  Id address_in(std::uint32_t slot);
  Id block_id(std::uint64_t axis);

  Module& out_;
  const ir::Function& kernel_;
  Id report_function_ = 0;
  Words words_;
  Id thread_ = 0;
  Id block_ = 0;
};

}  // namespace tessel::spirv
