// The fixture of the stress tests, which open each kind of device for themselves.
#pragma once

#include "support/fixture.hpp"

namespace tessel::test {

/// The parameter is a kind of device. The test is skipped if this machine has none.
class Stress : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  static Device open() { return Device::open(GetParam()); }
};

/// Whether TESSEL_TEST_THOROUGH asks for the whole of what is otherwise sampled.
bool is_thorough();

}  // namespace tessel::test
