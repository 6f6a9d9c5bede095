// Unit tests for device functions, with any test framework. Production code need not include this.
#pragma once

#include <tessel/tessel.hpp>
#include <tessel/testing/compare.hpp>
#include <tessel/testing/harness.hpp>
