// Everything needed to write kernels and to run them.
#pragma once

#include <tessel/api/emit.hpp>
#include <tessel/lang/language.hpp>
#include <tessel/runtime/device.hpp>
