// Runs a few lines of PTX as a kernel.
#pragma once

#include <gmock/gmock.h>

#include <tessel/ptx/emulator.hpp>

namespace tessel::test {

using Words = std::vector<std::uint32_t>;
using Kind = ptx::Fault::Kind;

/// `body` starts on line 10. It has `out`; `tid`, `bid` and `own`, which is the address of the word
/// of `out` for this thread of the grid; `r0` to `r15`, `a0` to `a3` and `p0` to `p3`; and 4 KiB of
/// shared memory in `tile`, where `mine` is the thread's word.
struct Snippet {
  std::string body;
  unsigned threads = 32;
  unsigned blocks = 1;
  /// What stands between the module's header and the kernel, on one line.
  std::string before = {};
  bool check = true;
  std::size_t words = std::size_t{threads} * blocks;
  /// Those of the kernel, such as `.maxntid`.
  std::string directives = {};

  std::string text() const {
    return ".version 8.7\n.target sm_90a\n.address_size 64\n" + before +
           "\n.entry k(.param .u64 base) " + directives +
           " {\n"
           ".shared .align 1024 .b8 tile[4096]; .reg .b32 r<16>, tid, bid, mine; .reg .b64 a<4>, "
           "out, own; .reg .pred p<4>;\n"
           "ld.param.u64 out, [base]; mov.u32 tid, %tid.x; mov.u32 bid, %ctaid.x; mov.u32 r0, "
           "%ntid.x;\n"
           "mad.lo.u32 r0, r0, bid, tid; mad.wide.u32 own, r0, 4, out;\n"
           "mov.u32 mine, tile; mad.lo.u32 mine, tid, 4, mine;\n" +
           body + "\n}\n";
  }

  Words run(ptx::Launch launch = {}) const {
    Words out(words);
    launch.grid = {blocks};
    launch.block = {threads};
    launch.check = check;
    ptx::Emulator(ptx::load(text(), "k.ptx")).run("k", launch, {out});
    return out;
  }

  /// It must fault in this way, with a message that has these texts.
  ptx::Fault fault(Kind kind, std::initializer_list<std::string> texts = {},
                   const ptx::Launch& launch = {}) const {
    try {
      run(launch);
    } catch (const ptx::Fault& found) {
      EXPECT_EQ(found.kind, kind) << found.what();
      for (const std::string& part : texts) EXPECT_THAT(found.what(), testing::HasSubstr(part));
      return found;
    }
    throw std::runtime_error("there was no fault in: " + body);
  }
};

template <class Function>
Words words_from(unsigned count, const Function& function) {
  Words words(count);
  for (unsigned i = 0; i < count; ++i) words[i] = static_cast<std::uint32_t>(function(i));
  return words;
}

}  // namespace tessel::test
