// Functions that the harness refuses, in the form of misuse.cpp. Each must draw one error alone.
#include <tessel/testing.hpp>

using namespace tessel;

struct Unknown {
  Unknown() {}
  int state = 0;
};

struct HoldsPointer {
  int* address;
};

void run(const Device& device, std::vector<int>& values, const std::vector<int>& fixed) {
  harness(device, [](Slice<int> s) { s[0] = 1; }, values);
  [[maybe_unused]] int result = harness([](I32 x) { return x; }, 1);
#if NO_RESULT  // harness takes a function
  harness(device, [](Slice<const int>) {}, values);
#endif
#if POINTER  // harness takes a function
  result = harness(device, [](int*) { return I32(); }, values.data());
#endif
#if POINTER_IN_STRUCT  // harness takes a function
  result = harness([](HoldsPointer) { return I32(); }, HoldsPointer{});
#endif
#if UNKNOWN_ARGUMENT  // harness takes a function
  result = harness(device, [](Unknown) { return I32(); }, Unknown());
#endif
#if UNKNOWN_RESULT  // harness takes a function
  harness_map(device, [](I32 x) { return std::tuple(x, Unknown()); }, values);
#endif
#if CAPTURE  // harness takes a function
  result = harness(device, [result] { return I32(result); });
#endif
#if CONST_RANGE_WRITTEN  // its range cannot be const
  harness(device, [](Slice<int> s) { s[0] = 1; }, fixed);
#endif
#if RANGE_FOR_ONE_VALUE  // use harness_map
  harness(device, [](I32 x) { return x; }, fixed);
#endif
}
