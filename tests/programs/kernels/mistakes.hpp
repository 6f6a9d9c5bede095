// What hopper.cu can be asked to do wrong.
#pragma once

enum Mistake {
  none,
  skips_full_wait,
  skips_empty_wait,
  releases_early,
  releases_only_here,
  reads_sums_early,
  skips_proxy_fence,
  skips_store_wait,
  exits_early,
  expects_too_much
};
