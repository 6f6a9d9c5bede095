#include "runtime/profiling/kernel_name.hpp"

#include <gtest/gtest.h>

namespace tessel::profiling {
namespace {

void unexported() { std::puts("unlike any other function"); }

TEST(KernelName, IsTheFunctionAndItsPlace) {
  const std::string name = kernel_name(unexported, {"/home/a b/x\ny.cpp", 7});
  if (TESSEL_IS_STRIPPED) GTEST_SKIP() << "the program is stripped";
  EXPECT_EQ(name, "unexported (x?y.cpp:7)");
}

TEST(KernelName, LeavesOutScopesTypesAndWhatACompilerMakesUp) {
  EXPECT_EQ(plain_name("(anonymous namespace)::blur(tessel::Slice<float const>, bool)"), "blur");
  EXPECT_EQ(plain_name("void a::B<std::pair<int, int> >::sum<4u>(int) [clone .cold]"), "sum");
  EXPECT_EQ(plain_name("solve[abi:cxx11](int)::{lambda(Val<float>)#2}::_FUN(Val<float>)"), "solve");
  EXPECT_EQ(plain_name("Mesh::step() const::$_0::__invoke(int)"), "step");
}

}  // namespace
}  // namespace tessel::profiling
