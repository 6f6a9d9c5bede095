// A control: with TESSEL_NO_SHORT_MACROS, the short names are free for a user's own code.
#define TESSEL_NO_SHORT_MACROS
#include <tessel/tessel.hpp>

int If (int), For (int), While (int), Unroll (int);

void kernel(tessel::Slice<int> s) {
  TESSEL_FOR (i, 0, If (1)) {
    TESSEL_IF (s[i] > For (1)) s[i] = While (1) + Unroll (1);
  }
}
